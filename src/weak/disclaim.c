#include "weak/disclaim.h"

#include <stdlib.h>

#include "heap/span.h"
#include "trace/marking.h"
#include "weak/side_table.h"

static const struct disclaim_callbacks *disclaim_callbacks;
// Of struct slot_group. A pause that finishes a concurrent cycle enqueues twice, so there may be
// two runs, each in address order.
static struct vector pending_groups;
static size_t second_run_index;

void disclaim_set_callbacks(const struct disclaim_callbacks *callbacks) {
  if (disclaim_callbacks) return;
  disclaim_callbacks = callbacks;
}

bool disclaim_is_enabled(void) {
  return disclaim_callbacks;
}

static void each_dead_group(struct trace *trace, enum disclaim_order minimum_order,
                            void (*visit)(struct trace *, struct slot_group)) {
  EACH_BLOCK_IN(trace->is_young ? BLOCKS_YOUNG_SPAN : BLOCKS_SPAN_START, span) {
    if (disclaim_callbacks->get_order(span_get_type(span)) < minimum_order) continue;
    for (size_t word = 0; word < span_count_bitmap_words(span); word++) {
      struct slot_group dead = slot_group_from_bitmap(trace->unmarked, span, word);
      if (dead.slots) visit(trace, dead);
    }
  }
}

// The members of `group` for which the is_root callback is true.
static struct slot_group select_roots(struct slot_group group) {
  bool has_roots = disclaim_callbacks->get_order(span_get_type(group.span)) == DISCLAIM_ORDERED;
  uint64_t candidates = has_roots ? group.slots : 0;
  for (group.slots = 0; candidates; candidates &= candidates - 1) {
    size_t bit = find_lowest_bit(candidates);
    if (disclaim_callbacks->is_root(object_from_slot(group.span, group.word * 64U + bit)))
      group.slots |= (uint64_t)1 << bit;
  }
  return group;
}

static void mark_from_roots(struct trace *trace, struct slot_group group) {
  slot_group_visit_references(select_roots(group), marking_get_visitor(trace));
}

void disclaim_mark_from_dead_roots(struct trace *trace) {
  if (!disclaim_callbacks) return;
  each_dead_group(trace, DISCLAIM_ORDERED, mark_from_roots);
  marking_drain_reported(trace);
}

// Without memory to list them, the objects are freed without a callback.
static void enqueue_group(struct trace *trace, struct slot_group group) {
  struct slot_group *listed = VECTOR_ADD(&pending_groups, struct slot_group);
  if (!listed) return;
  *listed = group;
  heap.spans[group.span].is_being_disclaimed = true;
  span_get_bitmap(trace->unmarked, group.span)[group.word] = 0;
}

void disclaim_enqueue_dead(struct trace *trace) {
  if (!disclaim_callbacks) return;
  second_run_index = pending_groups.count;
  each_dead_group(trace, DISCLAIM_UNORDERED, enqueue_group);
  VECTOR_EACH(struct slot_group, group, &pending_groups) {
    struct slot_group others = *group;
    others.slots &= ~select_roots(*group).slots;
    slot_group_visit_references(others, marking_get_visitor(trace));
  }
  marking_drain_reported(trace);
}

static int compare_groups(const void *left, const void *right) {
  const struct slot_group *first = left, *second = right;
  if (first->span != second->span) return first->span < second->span ? -1 : 1;
  return (int)first->word - (int)second->word;
}

static uint64_t find_slots(const struct slot_group *key, size_t first, size_t end) {
  const struct slot_group *found = bsearch(key, (struct slot_group *)pending_groups.items + first,
                                           end - first, sizeof *key, compare_groups);
  return found ? found->slots : 0;
}

uint64_t disclaim_get_dead_slots(size_t span, size_t word) {
  if (LIKELY(!heap.spans[span].is_being_disclaimed)) return 0;
  struct slot_group key = {.span = (uint32_t)span, .word = (uint32_t)word};
  return find_slots(&key, 0, second_run_index) |
         find_slots(&key, second_run_index, pending_groups.count);
}

bool disclaim_is_pending(void) {
  return pending_groups.count;
}

void disclaim_visit_roots(tine_visitor *visitor) {
  VECTOR_EACH(struct slot_group, group, &pending_groups)
    slot_group_visit_references(*group, visitor);
}

static void run_callback(struct object object, void *group) {
  if (disclaim_callbacks->should_retain(object))
    ((struct slot_group *)group)->slots &= ~slot_group_from_object(object).slots;
  else if (side_table.remove_freed)
    side_table.remove_freed(object.address);
}

size_t disclaim_run_callbacks(void) {
  if (!pending_groups.count) return 0;
  // None is freed until all have been seen, since one may refer to another.
  VECTOR_EACH(struct slot_group, group, &pending_groups)
    slot_group_each(*group, run_callback, group);
  size_t freed_bytes = 0;
  VECTOR_EACH(struct slot_group, group, &pending_groups) {
    STORE_RELAXED(heap.spans[group->span].is_being_disclaimed, false);
    freed_bytes += count_bits(group->slots) * heap.infos[group->span].slot_bytes;
    if (group->slots) span_free_slots(*group);
  }
  pending_groups.count = 0;
  vector_trim(&pending_groups, sizeof(struct slot_group));
  return freed_bytes;
}
