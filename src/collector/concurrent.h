// A concurrent cycle: collecting the old generation beside the program, by incremental update.
//
// Minor collections go on, and hand it every card that they find dirty, so whatever the program
// stores is traced again. Promoted objects count as marked, and their cards are dirty. Marking ends
// in a pause that leaves no young object, and finds no work after visiting the roots.
//
// The program's threads prepare, mark and sweep in slices, and the background marker helps where it
// may run. Objects with trace functions are scanned only in pauses. Guarded by the heap lock.
#pragma once

#include "collector/major.h"

enum concurrent_phase concurrent_get_phase(void);

static inline bool concurrent_is_tracing(void) {
  return concurrent_get_phase() == CYCLE_PREPARING || concurrent_get_phase() == CYCLE_MARKING;
}

void concurrent_start(const struct collection_plan *plan, enum collection_cause cause);

// Prepares, marks or sweeps for about this long. Returns whether that ended the cycle.
bool concurrent_run_slice(uint64_t budget_ns);

// Of the cycle that has just ended.
const struct collection_result *concurrent_get_result(void);
const struct event *concurrent_get_event(void);

// Whether marking cannot go on, or end, without a pause.
bool concurrent_needs_pause(void);

// If not, marking advances only in slices.
bool concurrent_is_marking_in_background(void);

// The CPU time of all marking outside pauses so far.
uint64_t concurrent_get_cpu_ns(void);

// Of marking in the current or last cycle, its part of the pauses included.
uint64_t concurrent_get_cycle_cpu_ns(void);

// At the end of a minor collection that left no young object. Returns whether it could have
// finished the marking with a larger budget.
bool concurrent_mark_in_pause(struct pause *pause, uint64_t budget_ns);

// Discards the marking of a cycle that is not sweeping yet.
void concurrent_abandon(void);
