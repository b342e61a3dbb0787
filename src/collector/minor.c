#include "collector/minor.h"

#include "collector/block_loop.h"
#include "collector/concurrent.h"
#include "collector/major.h"
#include "heap/card_table.h"
#include "heap/dirty_pages.h"
#include "heap/sweep.h"
#include "heap/young_map.h"
#include "mutator/embedder_hooks.h"
#include "support/settings.h"
#include "trace/marking.h"
#include "trace/remembered_set.h"
#include "weak/disclaim.h"
#include "weak/finalizers.h"
#include "weak/references.h"

static size_t dirty_card_count, unbarriered_card_count; // Over old objects.

// Reading the cards ages them, so this one reading serves all who need them.
static void record_dirty_cards(size_t block, uint64_t cards) {
  if (heap.spans[block_get_span(block)].has_old) {
    trace_add_cards(&young_trace, block, cards);
    dirty_card_count += count_bits(cards);
    if (bit_test(heap.blocks[BLOCKS_UNBARRIERED], block))
      unbarriered_card_count += count_bits(cards);
  }
  if (concurrent_is_tracing()) trace_add_cards(&old_trace, block, cards);
  major_record_dirty_cards(block, cards);
}

// A cooperative runtime's trace functions have effects that promotion needs: CRuby's arm the write
// barrier of a closure's variables, and report which objects are under construction.
static bool should_trace(const struct collection_plan *plan) {
  if (embedder.is_cooperative) return true;
  return plan->tenuring_threshold != TENURE_UNTRACED &&
         (!plan->max_rescan_bytes || dirty_card_count * CARD_BYTES <= plan->max_rescan_bytes);
}

static void map_young_blocks(size_t first, size_t end, void *) {
  EACH_BLOCK_IN_RANGE(BLOCKS_YOUNG_SPAN, first, end, span) young_map_add_span(span);
}

struct shared_sweep {
  unsigned threshold;
  struct young_sweep totals;
};

static void sweep_blocks(size_t first, size_t end, void *context) {
  struct shared_sweep *sweep = context;
  struct young_sweep part = sweep_young_blocks(first, end, sweep->threshold), *sum = &sweep->totals;
  __atomic_add_fetch(&sum->new_survivor_bytes, part.new_survivor_bytes, __ATOMIC_RELAXED);
  __atomic_add_fetch(&sum->aged_survivor_bytes, part.aged_survivor_bytes, __ATOMIC_RELAXED);
  __atomic_add_fetch(&sum->promoted_bytes, part.promoted_bytes, __ATOMIC_RELAXED);
}

static struct young_sweep sweep_nursery(unsigned threshold) {
  young_map_clear();
  struct shared_sweep sweep = {.threshold = threshold};
  block_loop_run(BLOCKS_YOUNG_SPAN, sweep_blocks, &sweep);
  sweep_finish_young(threshold, &sweep.totals);
  return sweep.totals;
}

struct collection_result minor_collect(struct pause *pause, const struct collection_plan *plan) {
  unsigned threshold = sweep_allow_threshold((unsigned)max_size(plan->tenuring_threshold, 1));
  dirty_card_count = unbarriered_card_count = 0;
  card_table_consume(threshold, record_dirty_cards);
  struct collection_result result = {.kind = PLAN_MINOR,
                                     .is_traced = should_trace(plan),
                                     .dirty_old_bytes = pause->dirty_old_bytes};
  young_trace.skips_unmarked_old = concurrent_get_phase() == CYCLE_SWEEPING;
  trace_begin(&young_trace, result.is_traced ? sweep_prepare_young() : block_get_range(0, 0));
  if (!result.is_traced) {
    threshold = 1;
    trace_abandon(&young_trace);
  } else if (young_map_begin(unbarriered_card_count * CARD_BYTES)) {
    block_loop_run(BLOCKS_YOUNG_SPAN, map_young_blocks, nullptr);
  }
  result.page_fault_count = dirty_pages_get_fault_count();
  pause_end_phase(pause, PHASE_WRITES);

  if (result.is_traced) marking_reach_roots(&young_trace);
  marking_drain(&young_trace);
  result.rescanned_bytes = young_trace.rescanned_bytes;
  if (settings.verify) verifier_hooks.check_trace(&young_trace, COLLECTION_MINOR);
  pause_end_phase(pause, PHASE_MARK);

  size_t due_count = finalizers_count_due();
  references_process(&young_trace);
  result.has_finalizable_survivors = finalizers_count_due() > due_count || disclaim_is_pending();
  remembered_set_age(threshold, concurrent_is_tracing());
  pause_end_phase(pause, PHASE_REFERENCES);

  struct young_sweep swept = sweep_nursery(threshold);
  result.new_survivor_bytes = swept.new_survivor_bytes;
  result.aged_survivor_bytes = swept.aged_survivor_bytes;
  result.promoted_bytes = pause->event.promoted_bytes = swept.promoted_bytes;
  pause_end_phase(pause, PHASE_SWEEP);

  if (concurrent_get_phase() == CYCLE_MARKING) {
    ASSERT(threshold == 1);
    result.has_failed_remark = concurrent_mark_in_pause(pause, plan->mark_budget_ns);
  }
  return result;
}
