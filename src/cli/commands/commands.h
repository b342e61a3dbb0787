// The entry point of each subcommand; main.c holds the table that names them.
//
// argv[0] is the subcommand's name, and argv ends with NULL. The result is the exit status, unless
// the subcommand sets `error`: main then reports that, and the status is 2 for a usage error and 1
// for any other.
#pragma once

#include <glib.h>

typedef int CommandMain(char **argv, GError **error);

CommandMain run_main;
CommandMain ps_main;
CommandMain top_main;
CommandMain map_main;
CommandMain malloc_main;
CommandMain where_main;
CommandMain find_main;
CommandMain workers_main;
CommandMain stat_main;
CommandMain dump_main;
CommandMain heap_main;
CommandMain watch_main;
CommandMain trend_main;
CommandMain compare_main;
CommandMain report_main;
CommandMain metrics_main;
