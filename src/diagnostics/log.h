// The GC log: a line for each collection, in HotSpot's unified format. Guarded by the heap lock.
//
// A regular file has one writer, which holds a lock on it. Any other process writes to FILE.PID.
#pragma once

#include "diagnostics/events.h"

// Follows the `log` option. On failure, report_get_last_error says why.
bool log_configure(void);

// Every event passes through here, so that collections keep their numbers.
void log_event(const struct event *event, size_t heap_bytes);
