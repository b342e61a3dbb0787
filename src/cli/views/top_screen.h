// The interactive screen of tine top, on ncurses: services, one service's processes, and one
// process's regions.
#pragma once

#include "cli/process/services.h"

// Samples `table` at the interval, until the user quits or the terminal closes.
[[nodiscard]] bool top_screen_run(ServiceTable *table, double interval_s, int sort_index,
                                  GError **error);
