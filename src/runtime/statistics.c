#include "runtime/statistics.h"

#include "collector/compaction.h"
#include "diagnostics/events.h"
#include "heap/dirty_pages.h"
#include "mutator/thread.h"
#include "runtime/scheduler/scheduler.h"
#include "runtime/scheduler/snapshot.h"

tine_stats statistics_read(void) {
  if (!heap_has_started()) return (tine_stats){0};
  HOLD_HEAP_LOCK;
  struct scheduler_metrics metrics = scheduler_get_metrics();
  uint64_t allocated_bytes = threads_get_allocated_bytes();
  size_t permanent_bytes = heap.permanent_bytes;
  return (tine_stats){
      .young_collections = event_totals.young_collections,
      .full_collections = event_totals.full_collections,
      .concurrent_collections = event_totals.concurrent_collections,
      .pauses = event_totals.pauses,
      .pause_total_ns = event_totals.pause_total_ns,
      .pause_max_ns = event_totals.pause_max_ns,
      .allocated_bytes = allocated_bytes,
      .promoted_bytes = event_totals.promoted_bytes,
      .released_bytes = heap.decommitted_total_bytes,
      .live_bytes = metrics.live_bytes,
      .eden_bytes = min_size(saturating_subtract(allocated_bytes, metrics.allocated_at_pause_bytes),
                             heap.used_bytes),
      .survivor_bytes = metrics.survivor_bytes,
      .tenured_bytes = metrics.tenured_bytes,
      .permanent_bytes = permanent_bytes,
      .external_bytes = snapshot_get_external_bytes(),
      .block_bytes = heap.span_bytes,
      .resident_bytes = heap.resident_bytes,
      .peak_resident_bytes = heap.peak_resident_bytes,
      .mapped_bytes = heap.block_count * BLOCK_BYTES,
      .target_bytes = metrics.target_bytes,
      .tenuring_threshold = metrics.tenuring_threshold,
      .marker_threads = event_totals.most_marker_threads,
      .kernel_tracking = dirty_pages_is_tracking(),
      .compactions = compaction_totals.count,
      .moved_bytes = compaction_totals.moved_bytes,
  };
}
