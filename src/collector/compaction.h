// Moving objects out of sparse spans. Guarded by the heap lock.
//
// It runs after the sweep of a major collection in one pause, when every object is old and alive.
// The phases are: pin (relocation.h), evacuate (evacuation.h), update (relocation.h).
#pragma once

#include "collector/evacuation.h"
#include "collector/pause.h"

bool compaction_is_possible(void);

void compaction_run(struct pause *pause, struct evacuation_rule rule);

struct compaction_totals {
  uint64_t count, moved_bytes;
};
extern struct compaction_totals compaction_totals;
