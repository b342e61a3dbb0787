// Work that elapsed time calls for: collecting a heap that has gone quiet, advancing a concurrent
// cycle, noticing that forked processes have gone, and decommitting memory.
//
// There is no timer. Allocating threads read the clock every few kilobytes. Unless a comment says
// otherwise, these need the heap lock and an attached thread.
#pragma once

#include "platform/clock.h"

extern uint64_t maintenance_due_ns;

// Needs no lock.
static inline bool maintenance_is_due(void) {
  return clock_read_coarse_ns() >= LOAD_RELAXED(maintenance_due_ns);
}

// An idle program can afford to finish what it starts.
void maintenance_run(bool is_idle);

// `hook` is called at the end of each run.
void maintenance_set_tick_hook(void (*hook)(void));

// After a collection that the program asked for: decommits all free memory, or any large surplus.
void maintenance_decommit_on_request(bool is_exhaustive);

void maintenance_start(void);
void maintenance_after_fork(void);
