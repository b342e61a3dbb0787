#define CPU_WITH_VECTORS
#include "trace/marker.h"

#include <string.h>

#include "support/settings.h"

enum {
  // How far prefetching runs ahead of scanning, in entries.
  MIN_QUEUED = 30,             // Below this, the queue is refilled from the stack,
  REFILL_QUEUED = 50,          // up to this.
  MAX_QUEUED_FOR_TARGETS = 40, // Above this, new targets go to the stack instead.
  LONG_ENTRIES_PER_BATCH = 20,
  PREFETCH_BYTES = 128,                 // Of each object.
  CARD_PREFETCH_BYTES = 4 * CARD_BYTES, // How far ahead of the card that is being filtered.
  OBJECTS_PER_ADVANCE = 1024,
  NARROW_DEPTH = 4, // With no more entries than this, batches would be nearly empty.
  // For the queue's entries, a batch's targets, and the pieces of long entries.
  STACK_SLACK = REFILL_QUEUED + 2 * MARKER_BATCH_WORDS + 2 * LONG_ENTRIES_PER_BATCH,
};

enum claim_mode { CLAIM_ALONE, CLAIM_SHARED, CLAIM_OBSERVED };

// The constant arguments by which the loop is specialised.
struct variant {
  cpu_filter_fn filter;
  size_t step_words;
  enum claim_mode claim;
};

struct marker_code {
  void (*advance)(struct marker *marker);
  void (*flush)(struct marker *marker);
  void (*scan_words)(tine_visitor *visitor, struct range words);
  typeof(marker_filter_cards) *filter_cards;
};

// Copies of what the loop reads, which the compiler can keep in registers across its stores.
struct view {
  uintptr_t low, span, base;
  const struct block_info *infos;
  uint64_t *unmarked;
  const struct interior_rule *interior;
};

ALWAYS_INLINE struct view get_view(const struct marker *marker) {
  return (struct view){marker->targets.start,
                       marker->targets.end - marker->targets.start,
                       heap.base,
                       heap.infos,
                       heap.bitmaps[marker->trace->unmarked],
                       marker->interior};
}

struct target {
  struct mark_entry entry;
  size_t bit;
  size_t offset_in_object;
};

// A free block has start 0, which leads to block 0's bitmap, where no bit is ever set. The mask
// keeps it there even if the concurrent marker meets a span that is just being made.
ALWAYS_INLINE size_t find_bit(const struct view *view, uintptr_t offset) {
  const struct block_info *info = &view->infos[offset >> BLOCK_SHIFT];
  uintptr_t start = LOAD_ACQUIRE(info->start);
  return start / GRANULE_BYTES + (slot_from_offset(info, offset - start) & (MAX_SLOTS - 1));
}

ALWAYS_INLINE struct target resolve(const struct view *view, uintptr_t offset) {
  const struct block_info *info = &view->infos[offset >> BLOCK_SHIFT];
  size_t bit = find_bit(view, offset);
  uintptr_t object =
      (bit / MAX_SLOTS << BLOCK_SHIFT) + bit % MAX_SLOTS * LOAD_RELAXED(info->slot_bytes);
  return (struct target){
      {view->base + object, LOAD_RELAXED(info->pointer_map)}, bit, offset - object};
}

// Clears the bit, and returns whether this call cleared it.
ALWAYS_INLINE bool claim(struct marker *marker, const struct view *view, size_t bit,
                         uintptr_t object, enum claim_mode mode) {
  uint64_t *word = &view->unmarked[bit / 64], mask = (uint64_t)1 << bit % 64;
  if (mode == CLAIM_SHARED) return __atomic_fetch_and(word, ~mask, __ATOMIC_RELAXED) & mask;
  if (!(*word & mask)) return false;
  *word ^= mask;
  if (mode == CLAIM_OBSERVED) marker->trace->on_marked(object);
  return true;
}

void marker_give_away(struct marker *marker, size_t count) {
  lock_acquire(&marker->trace->lock);
  trace_store(marker->trace, marker->stack, count);
  lock_release(&marker->trace->lock);
  marker->depth -= count;
  memmove(marker->stack, marker->stack + count, marker->depth * sizeof *marker->stack);
}

ALWAYS_INLINE void ensure_stack_capacity(struct marker *marker) {
  if (UNLIKELY(marker->depth > MARKER_STACK_ENTRIES - STACK_SLACK))
    marker_give_away(marker, marker->depth / 2);
}

// Most references from old objects lead to blocks without young ones, and this small table says so
// without the cache misses of a lookup.
ALWAYS_INLINE uint64_t select_in_young_blocks(const struct view *view, const uintptr_t *offsets,
                                              uint64_t candidates) {
  const uint64_t *young_blocks = heap.blocks[BLOCKS_YOUNG_TARGET];
  uint64_t selected = 0;
  for (; candidates; candidates &= candidates - 1) {
    size_t index = find_lowest_bit(candidates);
    selected |=
        (uint64_t)bit_test(young_blocks, (offsets[index] + (view->low - view->base)) >> BLOCK_SHIFT)
        << index;
  }
  return selected;
}

ALWAYS_INLINE uint64_t select_valid_offsets(const struct view *view, const uintptr_t *offsets,
                                            uint64_t candidates) {
  uint64_t selected = 0;
  for (; candidates; candidates &= candidates - 1) {
    size_t index = find_lowest_bit(candidates);
    struct target target = resolve(view, offsets[index] + (view->low - view->base));
    selected |= (uint64_t)interior_is_valid(view->interior, target.offset_in_object) << index;
  }
  return selected;
}

// Replaces each candidate's offset with the index of its target's bit.
ALWAYS_INLINE uint64_t select_unmarked(const struct view *view, uintptr_t *offsets,
                                       uint64_t candidates) {
  uint64_t selected = 0;
  for (; candidates; candidates &= candidates - 1) {
    size_t index = find_lowest_bit(candidates);
    size_t bit = offsets[index] = find_bit(view, offsets[index] + (view->low - view->base));
    selected |= (uint64_t)bit_test(view->unmarked, bit) << index;
  }
  return selected;
}

// A cache line between these two comes with one of its neighbours.
ALWAYS_INLINE void prefetch_object(uintptr_t address, size_t last_offset) {
  __builtin_prefetch((char *)address);
  __builtin_prefetch((char *)address + min_size(last_offset, PREFETCH_BYTES - 1));
}

// Marks the candidates' targets, and stores from `end` on those that must be scanned.
ALWAYS_INLINE struct mark_entry *mark_candidates(struct marker *marker, const struct view *view,
                                                 uint64_t candidates, struct mark_entry *end,
                                                 struct variant variant) {
  uintptr_t *offsets = marker->offsets;
  if (marker->trace->is_young) candidates = select_in_young_blocks(view, offsets, candidates);
  if (!view->interior->counts_all) candidates = select_valid_offsets(view, offsets, candidates);
  candidates = select_unmarked(view, offsets, candidates);
  // Atomic claims would take their cache lines from the other CPUs one after another.
  for (uint64_t rest = variant.claim == CLAIM_SHARED ? candidates : 0; rest; rest &= rest - 1)
    __builtin_prefetch(&view->unmarked[offsets[find_lowest_bit(rest)] / 64], 1);
  for (; candidates; candidates &= candidates - 1) {
    size_t bit = offsets[find_lowest_bit(candidates)], span = bit / MAX_SLOTS;
    size_t size_bytes = LOAD_RELAXED(view->infos[span].slot_bytes);
    struct mark_entry entry = {view->base + (span << BLOCK_SHIFT) + bit % MAX_SLOTS * size_bytes,
                               LOAD_RELAXED(view->infos[span].pointer_map)};
    if (UNLIKELY(!claim(marker, view, bit, entry.address, variant.claim))) continue;
    if (!entry.pointer_map) continue;
    prefetch_object(entry.address, size_bytes - 1);
    *end++ = entry;
  }
  return end;
}

ALWAYS_INLINE void flush(struct marker *marker, struct variant variant) {
  ensure_stack_capacity(marker);
  const struct view view = get_view(marker);
  marker->depth = (size_t)(mark_candidates(marker, &view, marker->batch.candidates,
                                           marker->stack + marker->depth, variant) -
                           marker->stack);
  marker->batch = (struct batch){};
}

// Adds the words under `mask`, which is not zero, to a batch that has room for them.
ALWAYS_INLINE void read_words(struct marker *marker, const struct view *view, struct batch *batch,
                              const uintptr_t *words, uint64_t mask, struct variant variant) {
  size_t index = batch->word_count;
  batch->word_count += find_highest_bit(mask) + 1;
  do {
    batch->candidates |= variant.filter(words, mask, view->low, view->span, marker->offsets + index)
                         << index;
    words += variant.step_words;
    index += variant.step_words;
    mask >>= variant.step_words;
  } while (mask);
}

// Fills the whole batch, and returns its candidates. Unrolling makes each load a plain one.
ALWAYS_INLINE uint64_t read_full_batch(struct marker *marker, const struct view *view,
                                       const uintptr_t *words, struct variant variant) {
  uint64_t candidates = 0;
#pragma GCC unroll 16
  for (size_t index = 0; index < MARKER_BATCH_WORDS; index += variant.step_words)
    candidates |=
        variant.filter(words + index, UINT64_MAX, view->low, view->span, marker->offsets + index)
        << index;
  return candidates;
}

ALWAYS_INLINE void scan_words(struct marker *marker, struct range range, struct variant variant) {
  const uintptr_t *words = (const uintptr_t *)range.start;
  size_t count = (range.end - range.start) / WORD_BYTES;
  const struct view view = get_view(marker);
  for (size_t chunk; count; count -= chunk, words += chunk) {
    chunk = min_size(count, MARKER_BATCH_WORDS);
    if (marker->batch.word_count + chunk > MARKER_BATCH_WORDS) marker->code->flush(marker);
    struct batch batch = marker->batch;
    if (chunk == MARKER_BATCH_WORDS)
      batch = (struct batch){chunk, read_full_batch(marker, &view, words, variant)};
    else
      read_words(marker, &view, &batch, words, make_low_mask(chunk), variant);
    if (batch.candidates) marker->batch = batch;
  }
}

ALWAYS_INLINE bool points_into_map(const uint64_t *map, const uintptr_t *offsets,
                                   uint64_t candidates) {
  uint64_t hits = 0;
  for (; candidates; candidates &= candidates - 1)
    hits |= map[offsets[find_lowest_bit(candidates)] / CARD_BYTES] >>
            offsets[find_lowest_bit(candidates)] / WORD_BYTES % 64;
  return hits & 1;
}

ALWAYS_INLINE uint64_t filter_cards(struct marker *marker, size_t block, uint64_t cards,
                                    const uint64_t *young_map, struct variant variant) {
  static_assert(MARKER_BATCH_WORDS * WORD_BYTES == CARD_BYTES);
  const struct view view = get_view(marker);
  marker_flush(marker);
  uint64_t selected = 0;
  size_t word_count = 0;
  for (; cards; cards &= cards - 1) {
    size_t card = block * CARDS_PER_BLOCK + find_lowest_bit(cards);
    uint64_t tested = young_map ? ~young_map[card] : UINT64_MAX;
    if (!tested) continue;
    word_count += count_bits(tested);
    const char *start = (const char *)(view.base + card * CARD_BYTES);
#pragma GCC unroll 8
    for (size_t offset = 0; offset < CARD_BYTES; offset += CACHE_LINE_BYTES)
      __builtin_prefetch(start + CARD_PREFETCH_BYTES + offset);
    uint64_t candidates =
        read_full_batch(marker, &view, (const uintptr_t *)start, variant) & tested;
    if (young_map ? points_into_map(young_map + (view.low - view.base) / CARD_BYTES,
                                    marker->offsets, candidates)
                  : candidates)
      selected |= cards & -cards, word_count -= count_bits(tested);
  }
  marker->rescanned_bytes += word_count * WORD_BYTES;
  return selected;
}

// Entries wait here while their objects are fetched.
struct queue {
  struct mark_entry *head, *tail;
};

ALWAYS_INLINE size_t count_queued(const struct queue *queue) {
  return (size_t)(queue->tail - queue->head);
}

// Leaves room for a batch's targets.
ALWAYS_INLINE void fill_queue(struct marker *marker, struct queue *queue) {
  size_t count = count_queued(queue);
  if (UNLIKELY(queue->tail >
               marker->queue + MARKER_QUEUE_ENTRIES - REFILL_QUEUED - MARKER_BATCH_WORDS)) {
    queue->head = memmove(marker->queue, queue->head, count * sizeof *queue->head);
    queue->tail = queue->head + count;
  }
  if (count >= MIN_QUEUED) return;
  const struct mark_entry *top = marker->stack + marker->depth;
  count = min_size(marker->depth, REFILL_QUEUED - count);
  marker->depth -= count;
  while (count--) {
    struct mark_entry entry = *queue->tail++ = *--top;
    prefetch_object(entry.address, find_highest_bit((uint64_t)entry.pointer_map) * WORD_BYTES);
  }
}

ALWAYS_INLINE void empty_queue(struct marker *marker, struct queue *queue) {
  while (queue->tail > queue->head) marker->stack[marker->depth++] = *--queue->tail;
}

// For an entry without a mask. Returns a measure of the work done, in small objects.
ALWAYS_INLINE size_t scan_long_entry(struct marker *marker, struct mark_entry entry) {
  if (entry.pointer_map & POINTER_MAP_BY_TYPE)
    marker_scan_by_type(marker, entry);
  else
    marker->code->scan_words(
        &marker->visitor,
        (struct range){entry.address,
                       entry.address + marker_split_off_chunk(marker, entry) * WORD_BYTES});
  return 1 + min_size(pointer_map_words(entry.pointer_map), MARKER_CHUNK_WORDS) / 16;
}

// Returns a measure of the work done, in small objects.
ALWAYS_INLINE size_t scan_batch(struct marker *marker, struct queue *queue,
                                struct variant variant) {
  size_t work = 0;
  for (struct mark_entry *end = queue->head + min_size(count_queued(queue), LONG_ENTRIES_PER_BATCH);
       queue->head < end && queue->head->pointer_map < 0 && work < OBJECTS_PER_ADVANCE / 8;)
    work += scan_long_entry(marker, *queue->head++);
  const struct view view = get_view(marker);
  struct batch batch = marker->batch;
  struct mark_entry *entry = queue->head;
  for (; entry < queue->tail && entry->pointer_map > 0 &&
         batch.word_count + find_highest_bit((uint64_t)entry->pointer_map) < MARKER_BATCH_WORDS;
       entry++)
    read_words(marker, &view, &batch, (const uintptr_t *)entry->address,
               (uint64_t)entry->pointer_map, variant);
  work += (size_t)(entry - queue->head);
  queue->head = entry;
  marker->batch = (struct batch){};
  ensure_stack_capacity(marker);
  bool is_queue_short = count_queued(queue) <= MAX_QUEUED_FOR_TARGETS;
  struct mark_entry *end =
      mark_candidates(marker, &view, batch.candidates,
                      is_queue_short ? queue->tail : marker->stack + marker->depth, variant);
  if (is_queue_short)
    queue->tail = end;
  else
    marker->depth = (size_t)(end - marker->stack);
  return work;
}

READS_ANY_MEMORY static inline uintptr_t read_word(uintptr_t object, size_t index) {
  return LOAD_RELAXED(((const uintptr_t *)object)[index]);
}

// The top entry must have a mask for its pointer map.
ALWAYS_INLINE size_t follow_chain(struct marker *marker, struct variant variant) {
  const struct view view = get_view(marker);
  size_t depth = marker->depth, work = 0;
  struct mark_entry entry = marker->stack[--depth];
  while (entry.pointer_map > 0 && depth <= 2 * NARROW_DEPTH && work++ < OBJECTS_PER_ADVANCE) {
    struct mark_entry next = {0};
    for (uint64_t mask = (uint64_t)entry.pointer_map; mask; mask &= mask - 1) {
      uintptr_t word = read_word(entry.address, find_lowest_bit(mask));
      if (word - view.low >= view.span) continue;
      __builtin_prefetch((void *)word); // Which of its words to read is not known until the lookup.
      struct target target = resolve(&view, word - view.base);
      if (!bit_test(view.unmarked, target.bit)) continue;
      // As a branch, this lets the next object be read before the lookup has finished.
      if (UNLIKELY(target.offset_in_object)) {
        if (!interior_is_valid(view.interior, target.offset_in_object)) continue;
        word = target.entry.address;
      }
      if (!claim(marker, &view, target.bit, word, variant.claim) || !target.entry.pointer_map)
        continue;
      if (next.pointer_map) marker->stack[depth++] = next;
      next = (struct mark_entry){word, target.entry.pointer_map};
    }
    entry = next.pointer_map || !depth ? next : marker->stack[--depth];
  }
  if (entry.pointer_map) marker->stack[depth++] = entry;
  marker->depth = depth;
  return work;
}

ALWAYS_INLINE void advance(struct marker *marker, struct variant variant) {
  struct queue queue = {marker->queue, marker->queue};
  size_t work = 0;
  while (work < OBJECTS_PER_ADVANCE) {
    ensure_stack_capacity(marker);
    if (count_queued(&queue) + marker->depth <= NARROW_DEPTH) {
      empty_queue(marker, &queue);
      if (!marker->depth) break;
      if (marker->stack[marker->depth - 1].pointer_map > 0) {
        work += follow_chain(marker, variant);
        continue;
      }
    }
    fill_queue(marker, &queue);
    work += scan_batch(marker, &queue, variant);
    ASSERT(queue.tail <= marker->queue + MARKER_QUEUE_ENTRIES &&
           marker->depth <= MARKER_STACK_ENTRIES);
  }
  ensure_stack_capacity(marker);
  empty_queue(marker, &queue);
}

// NOLINTBEGIN(bugprone-macro-parentheses): an attribute cannot be put in parentheses.
#define DEFINE_CODE(name, attribute, filter, step_words, claim)                                    \
  attribute static void advance_##name(struct marker *marker) {                                    \
    advance(marker, (struct variant){filter, step_words, claim});                                  \
  }                                                                                                \
  attribute static void flush_##name(struct marker *marker) {                                      \
    flush(marker, (struct variant){filter, step_words, claim});                                    \
  }                                                                                                \
  attribute static void scan_words_##name(tine_visitor *visitor, struct range words) {             \
    scan_words((struct marker *)visitor, words, (struct variant){filter, step_words, claim});      \
  }                                                                                                \
  attribute static uint64_t filter_cards_##name(struct marker *marker, size_t block,               \
                                                uint64_t cards, const uint64_t *young_map) {       \
    return filter_cards(marker, block, cards, young_map,                                           \
                        (struct variant){filter, step_words, claim});                              \
  }                                                                                                \
  static const struct marker_code code_##name = {advance_##name, flush_##name, scan_words_##name,  \
                                                 filter_cards_##name};

#define DEFINE_VECTOR_SET(name, attribute, supported, step_words)                                  \
  DEFINE_CODE(name##_alone, attribute, cpu_filter_##name, step_words, CLAIM_ALONE)                 \
  DEFINE_CODE(name##_shared, attribute, cpu_filter_##name, step_words, CLAIM_SHARED)

CPU_EACH_VECTOR_SET(DEFINE_VECTOR_SET)
DEFINE_VECTOR_SET(scalar, , true, CPU_MAX_FILTER_WORDS)
DEFINE_CODE(observed, , cpu_filter_scalar, CPU_MAX_FILTER_WORDS, CLAIM_OBSERVED)
// NOLINTEND(bugprone-macro-parentheses)

static const struct marker_code *choose_code(const struct trace *trace, bool shared) {
  if (trace->on_marked) return &code_observed;
#define CHOOSE_IF_SUPPORTED(name, attribute, supported, step_words)                                \
  if (settings.vectors && (supported)) return shared ? &code_##name##_shared : &code_##name##_alone;
  CPU_EACH_VECTOR_SET(CHOOSE_IF_SUPPORTED)
  return shared ? &code_scalar_shared : &code_scalar_alone;
}

static void visit_reference(tine_visitor *visitor, uintptr_t target, uintptr_t *slot) {
  (void)slot;
  struct marker *marker = (struct marker *)visitor;
  struct range targets = marker->targets;
  if (!range_contains(targets, target)) return;
  if (marker->batch.word_count == MARKER_BATCH_WORDS) marker->code->flush(marker);
  marker->offsets[marker->batch.word_count] = target - targets.start;
  marker->batch.candidates |= (uint64_t)1 << marker->batch.word_count++;
}

void marker_join(struct marker *marker, struct trace *trace, enum marker_role role, bool shared) {
  marker->visitor =
      (tine_visitor){.reference = visit_reference, .words = choose_code(trace, shared)->scan_words};
  marker->trace = trace;
  marker->targets = trace_get_targets(trace);
  marker->code = choose_code(trace, shared);
  marker->interior = &heap_interior;
  marker->role = role;
}

void marker_advance(struct marker *marker) {
  marker->code->advance(marker);
  if (marker->deferred_count) marker_hand_over_deferred(marker);
}

uint64_t marker_filter_cards(struct marker *marker, size_t block, uint64_t cards,
                             const uint64_t *young_map) {
  return marker->code->filter_cards(marker, block, cards, young_map);
}

void marker_flush(struct marker *marker) {
  if (marker->batch.word_count) marker->code->flush(marker);
}
