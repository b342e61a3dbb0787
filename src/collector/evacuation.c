#include "collector/evacuation.h"

#include <string.h>

#include "heap/mixed_spans.h"
#include "support/settings.h"
#include "support/vector.h"
#include "weak/identity_hash.h"

enum { FULLNESS_RANKS = 8, RANK_COUNT = FULLNESS_RANKS + 2 };

// Indexed by a pool's allocator.
struct pool_plan {
  uint32_t first, last; // Its spans from best to worst destination, linked as in a pool's list.
  size_t source_count, source_objects, other_holes;
};
static struct vector plans;

// A vacating span's `next` is an index into this. There lies, for each word of its bitmap, the
// index of the new address of the first object that left that word; the others' follow in order.
static struct vector forwarding;

bool evacuation_has_movable_pool(void) {
  const struct pool *pool = types.used_pools;
  while (pool && !pool->type->movable) pool = pool->next_used;
  return pool;
}

static bool is_movable(size_t span) {
  const struct pool *pool = heap.spans[span].pool;
  return pool->type->movable && pool->slot_bytes && !span_is_cow_shared(span);
}

static bool can_evacuate(size_t span, struct evacuation_rule rule) {
  const struct span *state = &heap.spans[span];
  return is_movable(span) && (rule.extent == EVACUATE_EVERYTHING ||
                              (state->free_slots && !state->tails && state->state != SPAN_OWNED));
}

static bool may_vacate(size_t span, struct evacuation_rule rule) {
  const struct span *state = &heap.spans[span];
  return rule.extent != EVACUATE_SPARSE ||
         (2 * state->free_slots >= state->slot_count &&
          heap.collection_count - state->taken_at >= rule.unused_collections);
}

static struct pool_plan *plan_of(const struct pool *pool) {
  return (struct pool_plan *)plans.items + pool->allocator;
}

static bool start_plans(void) {
  if (!vector_reserve(&plans, types.allocator_count * sizeof(struct pool_plan))) return false;
  for (const struct pool *pool = types.used_pools; pool; pool = pool->next_used)
    *plan_of(pool) = (struct pool_plan){0};
  return true;
}

struct evacuation_estimate evacuation_estimate(struct evacuation_rule rule) {
  struct evacuation_estimate estimate = {0};
  if (!start_plans()) return estimate;
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span) {
    estimate.span_count++;
    if (!can_evacuate(span, rule)) continue;
    const struct span *state = &heap.spans[span];
    struct pool_plan *plan = plan_of(state->pool);
    bool is_source = may_vacate(span, rule);
    plan->source_count += is_source;
    plan->source_objects += is_source ? state->slot_count - state->free_slots : 0;
    plan->other_holes += is_source ? 0 : state->free_slots;
  }
  for (const struct pool *pool = types.used_pools; pool; pool = pool->next_used) {
    const struct pool_plan *plan = plan_of(pool);
    size_t span_bytes = (size_t)pool->span_blocks * BLOCK_BYTES;
    size_t needed_count = divide_up(saturating_subtract(plan->source_objects, plan->other_holes),
                                    span_bytes / pool->slot_bytes);
    if (needed_count >= plan->source_count) continue;
    estimate.freed_bytes += (plan->source_count - needed_count) * span_bytes;
    estimate.moved_bytes += plan->source_objects * pool->slot_bytes;
  }
  return estimate;
}

// Spans that stay in any case make the best destinations, and then the fullest.
static size_t get_rank(size_t span, struct evacuation_rule rule) {
  const struct span *state = &heap.spans[span];
  if (!may_vacate(span, rule)) return 0;
  if (bits_find(span_get_bitmap(BITMAP_SCRATCH, span), 0, state->slot_count, true) <
      state->slot_count)
    return 1;
  return 2 + (size_t)state->free_slots * FULLNESS_RANKS / (state->slot_count + 1U);
}

static void append(size_t span) {
  struct span *state = &heap.spans[span];
  struct pool_plan *plan = plan_of(state->pool);
  state->next = 0;
  state->previous = plan->last;
  *(plan->last ? &heap.spans[plan->last].next : &plan->first) = (uint32_t)span;
  plan->last = (uint32_t)span;
}

static void order_spans(struct evacuation_rule rule) {
  uint32_t by_rank[RANK_COUNT] = {0};
  EACH_BLOCK_DOWNWARD_IN(BLOCKS_SPAN_START, span) {
    if (!can_evacuate(span, rule)) continue;
    span_unlist(span);
    uint32_t *list = &by_rank[get_rank(span, rule)];
    heap.spans[span].next = *list;
    *list = (uint32_t)span;
  }
  for (size_t rank = 0; rank < RANK_COUNT; rank++) {
    for (size_t span = by_rank[rank], next; span; span = next) {
      next = heap.spans[span].next;
      append(span);
    }
  }
}

struct destination {
  struct pool *pool;
  bool makes_spans;
  size_t span, slot; // No slot before this one is free.
};

// Has no address if the scan has come to `source`.
static struct object find_hole(struct destination *to, size_t source) {
  for (;; to->slot = 0) {
    if (to->span == source) return (struct object){0};
    size_t slot_count = heap.spans[to->span].slot_count;
    to->slot = bits_find(span_get_bitmap(BITMAP_ALLOCATED, to->span), to->slot, slot_count, false);
    if (to->slot < slot_count) return object_from_slot(to->span, to->slot);
    to->span = to->makes_spans ? span_create(to->pool) : heap.spans[to->span].next;
    if (!to->span) to->span = source;
  }
}

static bool move_object(struct object from, struct object to) {
  if (!to.address || !identity_move(from, to)) return false;
  struct span *state = &heap.spans[to.span];
  if (state->has_decommitted_pages) span_record_taken(to.span);
  state->has_old = true;
  state->weakly_known |= heap.spans[from.span].weakly_known;
  memcpy((void *)to.address, (const void *)from.address, from.size_bytes);
  if (state->pool->type->is_host) {
    mixed_spans_set_type(to.address, span_get_slot_types(from.span)[from.slot]);
    mixed_spans_set_type(from.address, nullptr);
  }
  bit_set(span_get_bitmap(BITMAP_ALLOCATED, to.span), to.slot);
  bit_clear(span_get_bitmap(BITMAP_ALLOCATED, from.span), from.slot);
  bit_set(span_get_bitmap(BITMAP_SCRATCH, from.span), from.slot);
  ((uintptr_t *)forwarding.items)[forwarding.count++] = to.address;
  return true;
}

// Returns whether all that is not pinned has left.
static bool vacate(size_t span, struct destination *to, size_t *moved_bytes) {
  struct span *state = &heap.spans[span];
  size_t words = span_count_bitmap_words(span), first = forwarding.count;
  size_t most = first + words + state->slot_count;
  if (most > UINT32_MAX || !vector_reserve(&forwarding, most * sizeof(uintptr_t))) return false;
  state->next = (uint32_t)first;
  forwarding.count += words;
  bits_assign(heap.blocks[BLOCKS_VACATING], span, span + state->block_count, true);
  for (size_t word = 0; word < words; word++) {
    ((uintptr_t *)forwarding.items)[first + word] = forwarding.count;
    uint64_t slots = span_get_bitmap(BITMAP_ALLOCATED, span)[word] &
                     ~span_get_bitmap(BITMAP_SCRATCH, span)[word];
    for (; slots; slots &= slots - 1) {
      struct object from = object_from_slot(span, word * 64 + find_lowest_bit(slots));
      if (!move_object(from, find_hole(to, span))) return false;
      *moved_bytes += from.size_bytes;
    }
  }
  return true;
}

size_t evacuation_run(struct evacuation_rule rule) {
  size_t moved_bytes = 0;
  if (!start_plans()) return 0;
  order_spans(rule);
  for (struct pool *pool = types.used_pools; pool; pool = pool->next_used) {
    const struct pool_plan *plan = plan_of(pool);
    bool makes_spans = rule.extent == EVACUATE_EVERYTHING;
    // Block 0 has no slots, so the first scan makes a span.
    struct destination to = {pool, makes_spans, makes_spans ? 0 : plan->first, 0};
    for (size_t span = plan->last;
         span && span != to.span && may_vacate(span, rule) && vacate(span, &to, &moved_bytes);)
      span = heap.spans[span].previous;
  }
  return moved_bytes;
}

static uint64_t get_vacated_slots(size_t span, size_t word) {
  return span_get_bitmap(BITMAP_SCRATCH, span)[word] &
         ~span_get_bitmap(BITMAP_ALLOCATED, span)[word];
}

uintptr_t evacuation_forward(uintptr_t address) {
  struct object from = object_find_slot(address);
  uint64_t vacated = from.address ? get_vacated_slots(from.span, from.slot / 64) : 0;
  if (!(vacated >> from.slot % 64 & 1)) return address;
  const uintptr_t *records = forwarding.items;
  size_t first = records[heap.spans[from.span].next + from.slot / 64];
  return records[first + count_bits(vacated & make_low_mask(from.slot % 64))] +
         (address - from.address);
}

static void poison(struct object slot, void *unused) {
  (void)unused;
  if (object_has(slot, BITMAP_ALLOCATED)) return;
  for (size_t i = 0; i < slot.size_bytes / WORD_BYTES; i++)
    ((uintptr_t *)slot.address)[i] = VACATED_WORD;
}

void evacuation_finish(struct evacuation_rule rule) {
  EACH_BLOCK_DOWNWARD_IN(BLOCKS_SPAN_START, span) {
    if (!is_movable(span)) continue;
    bool poisons = settings.verify && bit_test(heap.blocks[BLOCKS_VACATING], span);
    if (poisons) span_each_object(span, BITMAP_SCRATCH, poison, nullptr);
    identity_clear_dead_bits(span);
    span_count_free_slots(span);
    // A stale pointer shows only while its slot is free, so that stays so until the next sweep.
    if (!poisons || rule.extent != EVACUATE_EVERYTHING) span_settle(span);
  }
  bits_assign(heap.blocks[BLOCKS_VACATING], 0, heap.block_count, false);
  heap_clear_bitmap(BITMAP_SCRATCH);
  vector_free(&forwarding);
}
