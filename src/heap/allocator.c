#include "heap/allocator.h"

#include "heap/dirty_pages.h"

enum {
  FIRST_RUN_BYTES = 256,
  MAX_FREED_BYTES = 64 * KIB,
  MAX_FREED_COUNT = 1024,
  MAX_RECENT_USE_BYTES =
      1 * MIB, // An allocator owns spans worth up to a quarter of its recent use.
};

static uint64_t get_free_slots(size_t span, size_t word) {
  return ~span_get_bitmap(BITMAP_ALLOCATED, span)[word] &
         make_low_mask(heap.spans[span].slot_count - word * 64);
}

// The span must not be listed, here or in unclaim.
static inline void claim(size_t span, size_t word, uint64_t slots) {
  uint64_t *young = span_get_bitmap(BITMAP_YOUNG, span) + word;
  uint64_t *allocated = span_get_bitmap(BITMAP_ALLOCATED, span) + word;
  if (span_get_type(span)->permanent)
    heap.permanent_bytes += count_bits(slots) * heap.infos[span].slot_bytes;
  else
    STORE_RELAXED(*young, *young | slots);
  STORE_RELEASE(*allocated, *allocated | slots);
  heap.spans[span].free_slots -= (uint16_t)count_bits(slots);
}

static void unclaim(size_t span, size_t word, uint64_t slots) {
  uint64_t *young = span_get_bitmap(BITMAP_YOUNG, span) + word;
  uint64_t *allocated = span_get_bitmap(BITMAP_ALLOCATED, span) + word;
  if (span_get_type(span)->permanent)
    heap.permanent_bytes =
        checked_subtract(heap.permanent_bytes, count_bits(slots) * heap.infos[span].slot_bytes);
  STORE_RELAXED(*allocated, *allocated & ~slots);
  STORE_RELAXED(*young, *young & ~slots);
  heap.spans[span].free_slots += (uint16_t)count_bits(slots);
}

// The holes of a fragmented span are far apart and cold, which the CPU cannot foresee.
static void prefetch_slots(uintptr_t start, uint64_t slots, size_t slot_bytes) {
  for (slots &= ~(slots << 1); slots; slots &= slots - 1)
    __builtin_prefetch((void *)(start + find_lowest_bit(slots) * slot_bytes), 1);
}

// Whole words of unused slots make one run; otherwise the word goes into `claimed`.
static void use_word(struct allocator_set *set, struct allocator *allocator, size_t word) {
  uint64_t *unused = span_get_bitmap(BITMAP_UNUSED, allocator->span);
  size_t word_bytes = 64 * (size_t)allocator->slot_bytes, end = word;
  uintptr_t start = block_get_address(allocator->span) + word * word_bytes;
  for (; end < BITMAP_WORDS && unused[end] == UINT64_MAX &&
         (end + 1 - word) * word_bytes <= RUN_BYTES;
       end++)
    unused[end] = 0;
  allocator->word = (uint8_t)max_size(end, word + 1);
  if (end > word) return allocator_start_run(set, allocator, start, 64 * (end - word));
  allocator->claimed = unused[word];
  allocator->claimed_start = start;
  unused[word] = 0;
  if (word + 1 < BITMAP_WORDS)
    prefetch_slots(start + word_bytes, unused[word + 1], allocator->slot_bytes);
  allocator_next_run(set, allocator);
}

bool allocator_advance(struct allocator_set *set, struct allocator *allocator) {
  if (allocator->claimed) return allocator_next_run(set, allocator), true;
  for (; allocator->span; allocator->span = heap.spans[allocator->span].next, allocator->word = 0) {
    const uint64_t *unused = span_get_bitmap(BITMAP_UNUSED, allocator->span);
    for (size_t word = allocator->word, words = span_count_bitmap_words(allocator->span);
         word < words; word++)
      if (unused[word]) return use_word(set, allocator, word), true;
  }
  return false;
}

static void release_spans(struct allocator *allocator) {
  if (allocator->claimed) unclaim(allocator->span, allocator->word - 1U, allocator->claimed);
  for (size_t span = allocator->span; span; span = heap.spans[span].next) {
    uint64_t *unused = span_get_bitmap(BITMAP_UNUSED, span);
    for (size_t word = 0, words = span_count_bitmap_words(span); word < words; unused[word++] = 0)
      if (unused[word]) unclaim(span, word, unused[word]);
  }
  for (size_t span = allocator->first_span, next; span; span = next) {
    next = heap.spans[span].next;
    ASSERT(heap.spans[span].state == SPAN_OWNED);
    heap.spans[span].state = SPAN_PARKED;
    span_settle(span);
  }
  allocator->claimed = 0;
  allocator->first_span = allocator->span = allocator->word = 0;
}

static size_t take_span(struct pool *pool) {
  size_t span = pool->listed ? pool->listed : span_create(pool);
  if (!span) return 0;
  span_unlist(span);
  span_record_taken(span);
  return span;
}

static void record_use(struct allocator *allocator, size_t size_bytes) {
  allocator->recent_use_bytes =
      (uint32_t)min_size(allocator->recent_use_bytes + size_bytes, MAX_RECENT_USE_BYTES);
}

static void zero_unused_slots(size_t span) {
  for (size_t word = 0, words = span_count_bitmap_words(span); word < words; word++) {
    for (uint64_t slots = span_get_bitmap(BITMAP_UNUSED, span)[word]; slots;) {
      struct bit_run run = take_bit_run(&slots);
      struct object first = object_from_slot(span, word * 64 + run.first);
      memset((void *)first.address, 0, run.count * first.size_bytes);
    }
  }
}

static bool acquire_spans(struct allocator *allocator, struct pool *pool) {
  size_t requested_bytes = allocator->recent_use_bytes / 4, taken_bytes = 0;
  uint32_t *link = &allocator->first_span;
  for (size_t span; taken_bytes < requested_bytes && (span = take_span(pool));) {
    struct span *state = &heap.spans[span];
    ASSERT(state->state == SPAN_PARKED);
    state->state = SPAN_OWNED;
    *link = (uint32_t)span;
    link = &state->next;
    if (pool->type->tracking == TRACK_PAGES) heap.dirty_old_bytes += span_get_object_bytes(span);
    taken_bytes += state->free_slots * pool->slot_bytes;
    for (size_t word = 0, words = span_count_bitmap_words(span); word < words; word++)
      claim(span, word, span_get_bitmap(BITMAP_UNUSED, span)[word] = get_free_slots(span, word));
    dirty_pages_expect_writes(span, state->block_count);
  }
  dirty_pages_apply_expected();
  *link = 0;
  if (type_has_callbacks(pool->type))
    for (size_t span = allocator->first_span; span; span = heap.spans[span].next)
      zero_unused_slots(span);
  allocator->span = allocator->first_span;
  record_use(allocator, taken_bytes);
  return taken_bytes;
}

static bool take_shared_run(struct allocator_set *set, struct allocator *allocator,
                            struct pool *pool, size_t max_bytes) {
  size_t span = take_span(pool), word = 0;
  if (!span) return false;
  while (!get_free_slots(span, word)) word++;
  uint64_t slots = get_free_slots(span, word);
  struct bit_run run = take_limited_run(&slots, pool->slot_bytes, max_bytes);
  claim(span, word, make_low_mask(run.count) << run.first);
  if (heap.spans[span].free_slots) span_list(span);
  allocator_start_run(set, allocator, object_from_slot(span, word * 64 + run.first).address,
                      run.count);
  // A large slot warms no faster than a run of small ones, so one use does not make an owner.
  record_use(allocator, min_size(run.count * pool->slot_bytes, RUN_BYTES));
  return true;
}

static uint16_t get_free_list_limit(size_t slot_bytes) {
  return (uint16_t)min_size(divide_up(MAX_FREED_BYTES, slot_bytes), MAX_FREED_COUNT);
}

struct allocator *allocator_refill(struct allocator_set *set, struct pool *pool, size_t max_slots) {
  ASSERT_HEAP_LOCKED();
  if (pool->allocator >= set->allocators.count) {
    if (!vector_reserve(&set->allocators, types.allocator_count * sizeof(struct allocator)))
      return nullptr;
    set->allocators.count = set->allocators.capacity_bytes / sizeof(struct allocator);
  }
  struct allocator *allocator = allocator_get(set, pool->allocator);
  if (!allocator->slot_bytes) {
    *allocator = (struct allocator){.slot_bytes = (uint32_t)pool->slot_bytes,
                                    .next_active = set->first_active,
                                    .freed_room = get_free_list_limit(pool->slot_bytes),
                                    .zeroed = pool->type->zeroed};
    set->first_active = pool->allocator;
  }
  release_spans(allocator);
  bool refilled;
  if (max_slots == SIZE_MAX && allocator_is_busy(allocator) && !heap.fill_any_hole &&
      !pool->type->permanent) {
    allocator->zeroed = pool->type->zeroed && !type_has_callbacks(pool->type); // Or done up front.
    refilled = acquire_spans(allocator, pool) && allocator_advance(set, allocator);
  } else {
    allocator->zeroed = pool->type->zeroed;
    size_t max_bytes = clamp_size(allocator->recent_use_bytes, FIRST_RUN_BYTES, RUN_BYTES);
    refilled = take_shared_run(set, allocator, pool,
                               min_size(max_bytes, min_size(max_slots, 64) * pool->slot_bytes));
  }
  return refilled ? allocator : nullptr;
}

void allocator_flush_freed(struct allocator *allocator) {
  if (!allocator->freed) return;
  uint16_t limit = get_free_list_limit(allocator->slot_bytes);
  for (void *next = allocator->freed; allocator->freed_room != limit; allocator->freed_room++) {
    // The check stops a program that wrote to a freed object, or freed one twice, from doing worse.
    struct object object = object_find((uintptr_t)next);
    if (!object.address || object.address != (uintptr_t)next ||
        object.size_bytes != allocator->slot_bytes)
      break;
    next = *(void **)next;
    span_free_slots(slot_group_from_object(object));
  }
  allocator->freed = nullptr;
  allocator->freed_room = limit;
}

static size_t run_bytes(const struct allocator *allocator) {
  return (size_t)(allocator->cursor.limit - allocator->cursor.next);
}

// Applies `change` to the unused slots of the cursor's run, and returns their span.
static size_t change_run(const struct allocator *allocator,
                         void (*change)(size_t, size_t, uint64_t)) {
  struct object first = object_find_slot((uintptr_t)allocator->cursor.next);
  size_t end = first.slot + run_bytes(allocator) / allocator->slot_bytes;
  span_unlist(first.span);
  for (size_t word = first.slot / 64; word * 64 < end; word++)
    change(first.span, word, bits_get_word_mask(word, first.slot, end));
  return first.span;
}

static void withdraw(struct allocator_set *set, struct allocator *allocator, bool drop_run) {
  allocator_flush_freed(allocator);
  release_spans(allocator);
  if (run_bytes(allocator) && drop_run) {
    span_settle(change_run(allocator, unclaim));
    set->allocated_bytes = checked_subtract(set->allocated_bytes, run_bytes(allocator));
  } else if (run_bytes(allocator)) {
    heap.spans[change_run(allocator, unclaim)].tails++;
  }
  if (drop_run) allocator->cursor = (tine_cursor){0};
}

void allocators_withdraw(struct allocator_set *set, bool drop_runs) {
  for (uint32_t *link = &set->first_active; *link;) {
    struct allocator *allocator = allocator_get(set, *link);
    withdraw(set, allocator, drop_runs);
    allocator->recent_use_bytes /= 2;
    if (allocator->recent_use_bytes >= FIRST_RUN_BYTES || run_bytes(allocator)) {
      link = &allocator->next_active;
    } else {
      *link = allocator->next_active;
      allocator->slot_bytes = allocator->freed_room = 0;
    }
  }
}

static struct allocator *get_active_allocator(const struct allocator_set *set, size_t index) {
  return index ? allocator_get(set, index) : nullptr;
}

#define EACH_ACTIVE(each, set)                                                                     \
  for (struct allocator * (each) = get_active_allocator(set, (set)->first_active); (each);         \
       (each) = get_active_allocator(set, (each)->next_active))

void allocators_restore(struct allocator_set *set) {
  EACH_ACTIVE(allocator, set) {
    if (!run_bytes(allocator)) continue;
    size_t span = change_run(allocator, claim);
    span_record_taken(span);
    heap.spans[span].tails--;
    span_settle(span);
  }
}

void allocators_retire(struct allocator_set *set) {
  EACH_ACTIVE(allocator, set) allocator->recent_use_bytes = 0;
  allocators_withdraw(set, true);
}

// A running thread's cursor may be read halfway through a refill.
READS_ANY_MEMORY static size_t recent_run_bytes(const struct allocator *allocator) {
  size_t size_bytes = (size_t)(*(char *const volatile *)&allocator->cursor.limit -
                               *(char *const volatile *)&allocator->cursor.next);
  return size_bytes <= MAX_SLOT_BYTES ? size_bytes : 0;
}

uint64_t allocators_get_allocated_bytes(const struct allocator_set *set) {
  uint64_t size_bytes = LOAD_RELAXED(set->allocated_bytes);
  EACH_ACTIVE(allocator, set)
    size_bytes = saturating_subtract(size_bytes, recent_run_bytes(allocator));
  return size_bytes;
}
