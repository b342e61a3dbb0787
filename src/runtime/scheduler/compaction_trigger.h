// Asks the policy whether to compact, with an estimate of the gain. Guarded by the heap lock.
#pragma once

#include "collector/pause.h"

// In the pause of a major collection that has been recorded. With `is_requested`, it compacts all
// that it can, whatever that costs.
void compaction_trigger_run(struct pause *pause, bool is_requested);

// After a concurrent cycle: whether a major collection in one pause should follow, and compact.
// `is_quiet` says that the program is not going to fill the holes by allocating.
bool compaction_trigger_follows_cycle(bool is_quiet);

// Whether a periodic collection would compact.
bool compaction_trigger_is_fragmented(void);
