// The threads that mark the old generation beside a program that has threads of its own.
//
// They never take the heap lock, which guards these calls. While they run, heap.marker_running is
// set.
#pragma once

#include "support/basics.h"

// Whether the old trace has work that may be done outside pauses.
void background_marker_enable(bool is_enabled);

// Between these two, the threads read nothing. Both may be called at any time.
void background_marker_park(void);
void background_marker_resume(void);

// Whether they have run out of work since they were last resumed.
bool background_marker_is_out_of_work(void);

unsigned background_marker_count_threads(void);

// Over all cycles, as of when they last parked or ran out of work.
uint64_t background_marker_get_cpu_ns(void);

void background_marker_after_fork(void);
