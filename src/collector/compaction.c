#include "collector/compaction.h"

#include "collector/relocation.h"
#include "support/settings.h"

struct compaction_totals compaction_totals;

bool compaction_is_possible(void) {
  return settings.compaction && evacuation_has_movable_pool();
}

void compaction_run(struct pause *pause, struct evacuation_rule rule) {
  ASSERT_WORLD_STOPPED();
  if (!heap_map_bitmap(BITMAP_SCRATCH)) return;
  relocation_pin_ambiguous();
  size_t moved_bytes = evacuation_run(rule);
  if (moved_bytes) relocation_update_references();
  evacuation_finish(rule);
  compaction_totals.count++;
  compaction_totals.moved_bytes += moved_bytes;
  pause_end_phase(pause, PHASE_COMPACT);
}
