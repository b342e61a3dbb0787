#include "heap/span.h"

#include <string.h>

#include "heap/dirty_pages.h"
#include "heap/sparse_buffers.h"
#include "platform/memory.h"

static void set_block_count(size_t span, size_t block_count) {
  struct span *state = &heap.spans[span];
  if (state->pool->type->tracking == TRACK_NEVER)
    heap.untrackable_bytes += (block_count - state->block_count) * BLOCK_BYTES;
  state->block_count = (uint32_t)block_count;
}

static void describe_blocks(size_t span, size_t block_count, struct block_info info) {
  set_block_count(span, block_count);
  size_t end = span + block_count;
  for (size_t block = span; block < end; block++) {
    struct block_info *target = &heap.infos[block];
    STORE_RELAXED(target->reciprocal, info.reciprocal);
    STORE_RELAXED(target->slot_bytes, info.slot_bytes);
    STORE_RELAXED(target->pointer_map, info.pointer_map);
    STORE_RELEASE(target->start, span << BLOCK_SHIFT);
  }
  enum write_tracking tracking = span_get_type(span)->tracking;
  if (tracking == TRACK_PAGES || tracking == TRACK_NEVER)
    bits_assign(heap.blocks[BLOCKS_UNBARRIERED], span, end, true);
  if (tracking == TRACK_BARRIER) bits_assign(heap.blocks[BLOCKS_BARRIERED], span, end, true);
  if (tracking == TRACK_NEVER) bits_assign(heap.blocks[BLOCKS_TRACKED], span, end, false);
}

static void begin_span(size_t span, struct pool *pool, size_t block_count, struct block_info info) {
  uint16_t slot_count =
      info.reciprocal ? (uint16_t)(block_count * BLOCK_BYTES / info.slot_bytes) : 1;
  heap.spans[span] = (struct span){.pool = pool,
                                   .fork_epoch = heap.fork_epoch,
                                   .slot_count = slot_count,
                                   .free_slots = slot_count,
                                   .has_old = pool->type->permanent};
  bit_set(heap.blocks[BLOCKS_SPAN_START], span);
  describe_blocks(span, block_count, info);
}

size_t span_create(struct pool *pool) {
  size_t span = blocks_take(pool->span_blocks).first;
  uint64_t reciprocal = divide_up((uint64_t)1 << RECIPROCAL_SHIFT, pool->slot_bytes);
  if (!span) return 0;
  begin_span(span, pool, pool->span_blocks,
             (struct block_info){0, reciprocal, pool->slot_bytes, pool->pointer_map});
  return span;
}

// The unused end of the last block is neither zeroed nor traced.
static struct block_info describe_large_object(const struct object_type *type, size_t size_bytes) {
  size_t slot_bytes = round_up(size_bytes, GRANULE_BYTES);
  return (struct block_info){.slot_bytes = slot_bytes,
                             .pointer_map = type_get_pointer_map(type, slot_bytes)};
}

static void add_permanent_bytes(size_t span, size_t change_bytes) {
  if (span_get_type(span)->permanent) heap.permanent_bytes += change_bytes;
}

struct block_run span_create_large(const struct object_type *type, size_t size_bytes) {
  size_t block_count = divide_up(size_bytes, BLOCK_BYTES);
  struct block_run run = blocks_take(block_count);
  if (!run.first) return run;
  if (!type->zeroed && sparse_buffers_are_expected())
    blocks_avoid_huge_pages(run.first, run.first + block_count);
  struct block_info info = describe_large_object(type, size_bytes);
  begin_span(run.first, type_get_pool(type, size_bytes), block_count, info);
  span_record_taken(run.first);
  dirty_pages_expect_writes(run.first, block_count);
  dirty_pages_apply_expected();
  heap.spans[run.first].free_slots = 0;
  add_permanent_bytes(run.first, info.slot_bytes);
  if (!type->permanent) STORE_RELAXED(*span_get_bitmap(BITMAP_YOUNG, run.first), 1);
  STORE_RELEASE(*span_get_bitmap(BITMAP_ALLOCATED, run.first), 1);
  run.dirty.end = min_size(run.dirty.end, block_get_address(run.first) + info.slot_bytes);
  return run;
}

struct block_run span_extend_large(size_t span, size_t size_bytes) {
  struct span *state = &heap.spans[span];
  size_t end = span + state->block_count, block_count = divide_up(size_bytes, BLOCK_BYTES);
  struct block_run run = {.first = span};
  if (block_count > state->block_count) run = blocks_take_at(end, block_count - state->block_count);
  if (!run.first) return run;
  struct object old = object_from_slot(span, 0);
  struct block_info info = describe_large_object(span_get_type(span), size_bytes);
  describe_blocks(span, block_count, info);
  add_permanent_bytes(span, info.slot_bytes - old.size_bytes);
  uintptr_t dirty_end = max_size(run.dirty.end, block_get_address(end));
  run.dirty = (struct range){old.address + old.size_bytes,
                             min_size(dirty_end, old.address + info.slot_bytes)};
  return run;
}

static void destroy(size_t span) {
  ASSERT(heap.spans[span].state == SPAN_PARKED && !heap.marker_running);
  ASSERT_SLOW(bits_count(span_get_bitmap(BITMAP_ALLOCATED, span), 0, MAX_SLOTS) == 0);
  size_t block_count = heap.spans[span].block_count;
  if (!heap.spans[span].pool->slot_bytes && !span_get_type(span)->zeroed)
    sparse_buffers_record_death(object_from_slot(span, 0));
  memset(&heap.infos[span], 0, block_count * sizeof(struct block_info));
  set_block_count(span, 0);
  heap.spans[span] = (struct span){0};
  bit_clear(heap.blocks[BLOCKS_SPAN_START], span);
  bit_clear(heap.blocks[BLOCKS_YOUNG_SPAN], span);
  bits_assign(heap.blocks[BLOCKS_UNBARRIERED], span, span + block_count, false);
  bits_assign(heap.blocks[BLOCKS_BARRIERED], span, span + block_count, false);
  blocks_give(span, block_count);
}

static size_t free_bytes(const struct span *state) {
  return state->free_slots * state->pool->slot_bytes;
}

void span_list(size_t span) {
  struct span *state = &heap.spans[span];
  ASSERT_HEAP_LOCKED();
  ASSERT(state->state == SPAN_PARKED && state->free_slots);
  state->state = SPAN_LISTED;
  state->previous = 0;
  state->next = state->pool->listed;
  if (state->next) heap.spans[state->next].previous = (uint32_t)span;
  state->pool->listed = (uint32_t)span;
  heap.used_bytes = checked_subtract(heap.used_bytes, free_bytes(state));
}

void span_unlist(size_t span) {
  struct span *state = &heap.spans[span];
  if (state->state != SPAN_LISTED) return;
  state->state = SPAN_PARKED;
  *(state->previous ? &heap.spans[state->previous].next : &state->pool->listed) = state->next;
  if (state->next) heap.spans[state->next].previous = state->previous;
  heap.used_bytes += free_bytes(state);
}

void span_record_taken(size_t span) {
  struct span *state = &heap.spans[span];
  state->taken_at = heap.collection_count;
  if (state->has_decommitted_pages) blocks_reuse_pages(span, state->block_count);
  state->has_decommitted_pages = false;
  if (!state->pool->type->permanent) bit_set(heap.blocks[BLOCKS_YOUNG_SPAN], span);
}

void span_set_free_slots(size_t span, size_t free_slots) {
  if (free_slots == heap.spans[span].free_slots) return;
  span_unlist(span);
  heap.spans[span].free_slots = (uint16_t)free_slots;
}

void span_count_free_slots(size_t span) {
  size_t slot_count = heap.spans[span].slot_count;
  span_set_free_slots(span, slot_count -
                                bits_count(span_get_bitmap(BITMAP_ALLOCATED, span), 0, slot_count));
}

// Filling holes means rescanning the old objects around them, and in a shared span copying pages.
static bool is_profitable_to_fill(size_t span) {
  const struct span *state = &heap.spans[span];
  size_t free_slots = state->free_slots, slot_count = state->slot_count;
  if (!free_slots || heap.fill_any_hole) return free_slots;
  if (span_is_inherited(span)) return false;
  if (span_is_cow_shared(span)) return 4 * free_slots >= 3 * slot_count;
  return free_slots * (state->pool->pointer_map ? 4 : 8) >= slot_count;
}

void span_settle(size_t span) {
  const struct span *state = &heap.spans[span];
  if (state->state == SPAN_OWNED || state->tails) return;
  span_unlist(span);
  if (state->free_slots == state->slot_count && !heap.marker_running)
    destroy(span);
  else if (state->pool->slot_bytes && is_profitable_to_fill(span))
    span_list(span);
}

void spans_settle_all(void) {
  // Downward, so that each pool's list starts with its lowest span.
  EACH_BLOCK_DOWNWARD_IN(BLOCKS_SPAN_START, span) span_settle(span);
}

static inline void clear_slot_bits(struct slot_group group, enum side_bitmap bitmap) {
  uint64_t *word = &span_get_bitmap(bitmap, group.span)[group.word];
  if (!(LOAD_RELAXED(*word) & group.slots)) return;
  if (bitmap == BITMAP_OLD_UNMARKED) // The concurrent marker clears other bits of the word.
    __atomic_fetch_and(word, ~group.slots, __ATOMIC_RELAXED);
  else
    STORE_RELAXED(*word, *word & ~group.slots);
}

void span_free_slots(struct slot_group group) {
  clear_slot_bits(group, BITMAP_ALLOCATED);
  clear_slot_bits(group, BITMAP_YOUNG);
  clear_slot_bits(group, BITMAP_OLD_UNMARKED);
  for (unsigned bitmap = 0; bitmap < heap.age_bitmaps; bitmap++)
    clear_slot_bits(group, BITMAP_AGE + bitmap);
  unsigned count = count_bits(group.slots);
  add_permanent_bytes(group.span, -(count * heap.infos[group.span].slot_bytes));
  span_unlist(group.span);
  heap.spans[group.span].free_slots += (uint16_t)count;
  span_settle(group.span);
}

void span_decommit_free_pages(size_t span) {
  struct span *state = &heap.spans[span];
  size_t page_bytes = mapping_get_page_bytes(), pages_per_block = BLOCK_BYTES / page_bytes;
  size_t slot_bytes = heap.infos[span].slot_bytes;
  if (state->state == SPAN_OWNED ||
      state->block_count * (size_t)BLOCK_BYTES - span_get_object_bytes(span) < page_bytes)
    return;
  const uint64_t *allocated = span_get_bitmap(BITMAP_ALLOCATED, span);
  // Only the last block of a large object can have a free page.
  size_t first_block = state->pool->slot_bytes ? 0 : state->block_count - 1;
  for (size_t block = first_block; block < state->block_count; block++) {
    unsigned free_pages = 0;
    for (size_t page = 0; page < pages_per_block; page++) {
      size_t offset = block * BLOCK_BYTES + page * page_bytes;
      size_t end = min_size(divide_up(offset + page_bytes, slot_bytes), state->slot_count);
      if (bits_find(allocated, min_size(offset / slot_bytes, end), end, true) == end)
        free_pages |= 1U << page;
    }
    blocks_decommit_pages(span + block, free_pages);
    state->has_decommitted_pages |= free_pages != 0;
  }
}

bool spans_match_accounting(void) {
  size_t span_bytes = 0, listed_free_bytes = 0, permanent_bytes = 0;
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span) {
    const struct span *state = &heap.spans[span];
    span_bytes += state->block_count * (size_t)BLOCK_BYTES;
    if (state->state == SPAN_LISTED) listed_free_bytes += free_bytes(state);
    if (state->pool->type->permanent) permanent_bytes += span_get_object_bytes(span);
  }
  return heap.span_bytes == span_bytes && heap.used_bytes == span_bytes - listed_free_bytes &&
         heap.permanent_bytes == permanent_bytes &&
         heap.idle_bytes ==
             bits_count(heap.blocks[BLOCKS_IDLE], 0, heap.block_count) * BLOCK_BYTES &&
         heap.resident_bytes >= heap.idle_bytes &&
         heap.resident_bytes <= span_bytes + heap.idle_bytes;
}
