#include "collector/major.h"

#include "collector/block_loop.h"
#include "heap/card_table.h"
#include "heap/sweep.h"
#include "support/settings.h"
#include "trace/marking.h"
#include "trace/precleaning.h"
#include "trace/remembered_set.h"
#include "weak/references.h"
#include "weak/soft_references.h"

static bool is_in_scope(size_t span, enum collection_kind scope) {
  return scope == COLLECTION_FULL || !span_is_inherited(span);
}

void major_record_dirty_cards(size_t block, uint64_t cards) {
  uint64_t *since_fork = &heap.card_masks[MASKS_SINCE_FORK][block];
  if (span_is_inherited(block_get_span(block)) && cards & ~*since_fork) *since_fork |= cards;
}

// Objects that the trace takes to be alive are its roots.
static void add_root_cards(size_t span, enum collection_kind scope) {
  bool in_scope = is_in_scope(span, scope);
  if ((in_scope && !span_get_type(span)->permanent) || !heap.infos[span].pointer_map) return;
  for (size_t block = span; block < span + heap.spans[span].block_count; block++) {
    uint64_t cards = in_scope ? UINT64_MAX : heap.card_masks[MASKS_SINCE_FORK][block];
    if (cards) trace_add_cards(&old_trace, block, cards);
  }
}

static void prepare_bitmap(size_t span, enum collection_kind scope) {
  if (is_in_scope(span, scope)) sweep_prepare_old(span);
}

void major_prepare_span(size_t span, enum collection_kind scope) {
  prepare_bitmap(span, scope);
  add_root_cards(span, scope);
}

static void prepare_blocks(size_t first, size_t end, void *scope) {
  EACH_BLOCK_IN_RANGE(BLOCKS_SPAN_START, first, end, span)
    prepare_bitmap(span, *(enum collection_kind *)scope);
}

// Recording the result would make a worker's entries for inherited spans private.
static void sweep_blocks(size_t first, size_t end, void *) {
  EACH_BLOCK_IN_RANGE(BLOCKS_SPAN_START, first, end, span)
    if (!span_is_inherited(span)) sweep_old_in_advance(span);
}

struct range major_get_targets(enum collection_kind scope) {
  size_t first = block_set_next(BLOCKS_SPAN_START, 0);
  while (first && !is_in_scope(first, scope)) first = block_set_next(BLOCKS_SPAN_START, first);
  size_t end = blocks_used_end();
  return block_get_range(first, first ? end : 0);
}

void major_finish_marking(struct pause *pause, enum collection_kind scope) {
  if (settings.verify) verifier_hooks.check_trace(&old_trace, scope);
  references_process(&old_trace);
  pause_end_phase(pause, PHASE_REFERENCES);
}

void major_sweep_span(size_t span, enum collection_kind scope, struct collection_result *result) {
  bool inherited = span_is_inherited(span), traced = heap.infos[span].pointer_map != 0;
  size_t live_bytes = is_in_scope(span, scope) ? sweep_old(span) : span_get_object_bytes(span);
  *(inherited ? &result->inherited_bytes : &result->live_bytes) += live_bytes;
  if (traced && !inherited) result->traced_bytes += live_bytes;
}

struct collection_result major_collect(struct pause *pause) {
  enum collection_kind scope = pause->event.collection;
  soft_references_before_collection();
  remembered_set_begin_major();
  sweep_promote_all();
  card_table_consume(1, major_record_dirty_cards);
  trace_begin(&old_trace, major_get_targets(scope));
  old_trace.skips_old_entries = false;
  block_loop_run(BLOCKS_SPAN_START, prepare_blocks, &scope);
  if (scope != COLLECTION_FULL || heap.permanent_bytes)
    EACH_BLOCK_IN(BLOCKS_SPAN_START, span) add_root_cards(span, scope);
  pause_end_phase(pause, PHASE_WRITES);

  marking_reach_roots(&old_trace);
  marking_drain(&old_trace);
  pause_end_phase(pause, PHASE_MARK);
  old_trace.skips_old_entries = precleaning_run_in_parallel();
  major_finish_marking(pause, scope);

  block_loop_run(BLOCKS_SPAN_START, sweep_blocks, nullptr);
  struct collection_result result = {.kind = PLAN_MAJOR,
                                     .includes_inherited = scope == COLLECTION_FULL};
  EACH_BLOCK_DOWNWARD_IN(BLOCKS_SPAN_START, span) major_sweep_span(span, scope, &result);
  // The bitmap is zero again, and its pages would otherwise stay private in a worker.
  if (scope == COLLECTION_FULL && heap.inherited_below_epoch)
    heap_clear_bitmap(BITMAP_OLD_UNMARKED);
  pause_end_phase(pause, PHASE_SWEEP);
  return result;
}
