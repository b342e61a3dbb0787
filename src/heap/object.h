// Finding the object behind an address, and the references inside an object.
//
// Without the lock, a lookup is only meaningful for an address inside a live object.
#pragma once

#include "heap/type.h"

// A slot of a span, allocated or not.
struct object {
  uintptr_t address; // Zero if there is no such slot.
  size_t size_bytes;
  size_t span;
  size_t slot;
};

ALWAYS_INLINE struct object object_from_slot(size_t span, size_t slot) {
  size_t size_bytes = LOAD_RELAXED(heap.infos[span].slot_bytes);
  return (struct object){block_get_address(span) + slot * size_bytes, size_bytes, span, slot};
}

static inline size_t slot_from_offset(const struct block_info *info, size_t offset_in_span) {
  return offset_in_span * LOAD_RELAXED(info->reciprocal) >> RECIPROCAL_SHIFT;
}

// The slot that covers `address`.
ALWAYS_INLINE struct object object_find_slot(uintptr_t address) {
  uintptr_t base = heap.base, offset = address - base;
  if (UNLIKELY(!heap_contains(address))) return (struct object){0};
  const struct block_info *info = &heap.infos[offset >> BLOCK_SHIFT];
  uintptr_t start = LOAD_ACQUIRE(info->start);
  size_t span = start >> BLOCK_SHIFT, slot = slot_from_offset(info, offset - start);
  // A free block leads to span 0, which has no slots.
  if (UNLIKELY(slot >= heap.spans[span].slot_count)) return (struct object){0};
  size_t size_bytes = LOAD_RELAXED(info->slot_bytes);
  address = base + start + slot * size_bytes;
  if (!address) __builtin_unreachable();
  return (struct object){address, size_bytes, span, slot};
}

// The span whose blocks cover `address`, or 0.
static inline size_t span_from_address(uintptr_t address) {
  return heap_contains(address) ? block_get_span(block_from_address(address)) : 0;
}

// The size of the slots in the block at `address`, or 0.
static inline size_t object_get_slot_bytes(uintptr_t address) {
  return heap_contains(address) ? LOAD_RELAXED(heap.infos[block_from_address(address)].slot_bytes)
                                : 0;
}

ALWAYS_INLINE bool object_has(struct object object, enum side_bitmap bitmap) {
  return bit_test(span_get_bitmap(bitmap, object.span), object.slot);
}

// The allocated object that covers `address`.
ALWAYS_INLINE struct object object_find(uintptr_t address) {
  struct object object = object_find_slot(address);
  return object.address && object_has(object, BITMAP_ALLOCATED) ? object : (struct object){0};
}

static inline const struct object_type *span_get_type(size_t span) {
  return heap.spans[span].pool->type;
}

// For the span of a host. A free slot has null.
static inline const struct object_type **span_get_slot_types(size_t span) {
  return heap.slot_types + span * MAX_SLOTS;
}

static inline const struct object_type *object_get_type(struct object object) {
  const struct object_type *type = span_get_type(object.span);
  if (LIKELY(!type->is_host)) return type;
  const struct object_type *slot_type = LOAD_RELAXED(span_get_slot_types(object.span)[object.slot]);
  return slot_type ? slot_type : type;
}

// True for an address outside the heap as well: no collection will free that.
static inline bool address_is_old(uintptr_t address) {
  struct object object = object_find_slot(address);
  return !object.address || !object_has(object, BITMAP_YOUNG);
}

enum { MAX_NAMED_OFFSET = 4095 };

// What a reference to the inside of an object means.
struct interior_rule {
  // Whether an offset from an object's start counts. The last entry stands for all larger ones.
  bool counts[MAX_NAMED_OFFSET + 2];
  bool counts_all;
};

// Stacks and registers always follow the first. All else follows the second, which by default is
// the same.
extern struct interior_rule any_interior, heap_interior;

static inline bool interior_is_valid(const struct interior_rule *rule, size_t offset) {
  return rule->counts[min_size(offset, MAX_NAMED_OFFSET + 1)];
}

void interior_allow_any(bool any);
// One that is past MAX_NAMED_OFFSET allows all such.
void interior_allow_offset(size_t offset);

struct tine_visitor {
  // `slot` holds the reference, perhaps tagged, and may be adjusted by the distance that the target
  // moves. It is null if that is not allowed.
  void (*reference)(tine_visitor *visitor, uintptr_t target, uintptr_t *slot);
  // Words that may be references. Unless this is set, each goes to `reference` without a slot.
  void (*words)(tine_visitor *visitor, struct range words);
  // Offers words that stay in place throughout the pause. Returns whether it will scan them later.
  bool (*defer_words)(tine_visitor *visitor, struct range words);
  // Where the reference being reported is stored, or zero if that is not known.
  uintptr_t source;
};

// While objects move: where an address now is. Any other word stays as it is.
typedef uintptr_t (*forward_fn)(uintptr_t address);

READS_ANY_MEMORY static inline void visit_ambiguous_word(tine_visitor *visitor, uintptr_t address) {
  uintptr_t word = *(const uintptr_t *)address;
  visitor->source = address;
  if (heap_contains(word)) visitor->reference(visitor, word, nullptr);
}

// Only aligned words count.
void visit_words(tine_visitor *visitor, struct range words);

// Reports every reference, one at a time. The marker has faster ways.
void object_visit_references(struct object object, tine_visitor *visitor);

// Some of the 64 slots that share a word of a span's bitmaps.
struct slot_group {
  uint32_t span, word;
  uint64_t slots;
};

static inline struct slot_group slot_group_from_bitmap(enum side_bitmap bitmap, size_t span,
                                                       size_t word) {
  return (struct slot_group){(uint32_t)span, (uint32_t)word, span_get_bitmap(bitmap, span)[word]};
}

static inline struct slot_group slot_group_from_object(struct object object) {
  return (struct slot_group){(uint32_t)object.span, (uint32_t)(object.slot / 64),
                             (uint64_t)1 << object.slot % 64};
}

ALWAYS_INLINE void slot_group_each(struct slot_group group, void (*visit)(struct object, void *),
                                   void *context) {
  for (; group.slots; group.slots &= group.slots - 1)
    visit(object_from_slot(group.span, group.word * 64U + find_lowest_bit(group.slots)), context);
}

// As object_visit_references for each, but neighbours that are all ambiguous words go as one range.
void slot_group_visit_references(struct slot_group group, tine_visitor *visitor);

// Calls `visit` for each slot of the span whose bit is set in the bitmap.
void span_each_object(size_t span, enum side_bitmap bitmap, void (*visit)(struct object, void *),
                      void *context);
