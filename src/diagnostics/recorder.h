// The writer of the flight recorder's ring. Guarded by the heap lock.
//
// The ring is a memfd, or under a seccomp filter an unnamed file, so only the process's owner can
// reach it and it ends with the process. It is not mapped in a forked child. If it cannot be made,
// nothing is recorded.
#pragma once

#include "diagnostics/events.h"
#include "format/ring.h"

// Makes a new, empty ring, unless this process has one.
void recorder_start(void);
void recorder_stop(void);

// In a forked child: drops the parent's ring.
void recorder_detach(void);

// Null if this process has none. Safe in a signal handler.
struct ring *recorder_get_ring(void);

// Records the counters, and the event unless it is null. It fills in the times and the histogram.
void recorder_write(const struct event *event, struct ring_counters *counters);

// Readers open the ring through its descriptor. This makes another if the program closed it.
void recorder_restore_descriptor(void);

// Why `tine stat` may not be able to read the ring, or null if it can.
const char *recorder_describe_limitation(void);
