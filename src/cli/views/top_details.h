// The deepest screen of tine top: one process's memory by kind of region, and its malloc heap.
#pragma once

#include <glib.h>
#include <sys/types.h>

// Reads the process, and returns escaped lines. They give the reason for whatever is unreadable.
GPtrArray *top_details_format(pid_t pid, size_t max_width);
