#include "heap/object.h"

#include <string.h>

#include "platform/tools.h"

struct interior_rule any_interior, heap_interior;
static uint64_t named_offsets[sizeof(struct interior_rule) / 64 + 1] = {1};

void interior_allow_any(bool any) {
  memset(any_interior.counts, 1, sizeof any_interior.counts);
  any_interior.counts_all = true;
  heap_interior.counts_all = any;
  memset(heap_interior.counts, any, sizeof heap_interior.counts);
  for (size_t offset = 0; !any && offset < sizeof heap_interior.counts; offset++)
    heap_interior.counts[offset] = bit_test(named_offsets, offset);
}

void interior_allow_offset(size_t offset) {
  offset = min_size(offset, MAX_NAMED_OFFSET + 1);
  bit_set(named_offsets, offset);
  heap_interior.counts[offset] = 1;
}

static void visit_aligned_words(tine_visitor *visitor, struct range words) {
  if (visitor->words) return visitor->words(visitor, words);
  for (uintptr_t address = words.start; address < words.end; address += WORD_BYTES)
    visit_ambiguous_word(visitor, address);
}

// The originals stay as they are, so that memcheck still finds the program's own mistakes.
static NOINLINE void visit_copies(tine_visitor *visitor, struct range words) {
  uintptr_t copies[128];
  for (size_t size_bytes; words.start < words.end; words.start += size_bytes) {
    size_bytes = min_size(words.end - words.start, sizeof copies);
    tools_copy_unchecked(copies, (const uintptr_t *)words.start, size_bytes / WORD_BYTES);
    visit_aligned_words(visitor, (struct range){(uintptr_t)copies, (uintptr_t)copies + size_bytes});
  }
  // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): read only during a visit.
  explicit_bzero(copies, sizeof copies);
}

void visit_words(tine_visitor *visitor, struct range words) {
  words = (struct range){round_up(words.start, WORD_BYTES), round_down(words.end, WORD_BYTES)};
  if (words.start >= words.end) return;
  if (UNLIKELY(tools_has_valgrind) && !heap_contains(words.start))
    visit_copies(visitor, words);
  else
    visit_aligned_words(visitor, words);
}

void object_visit_references(struct object object, tine_visitor *visitor) {
  const struct object_type *type = object_get_type(object);
  if (type->trace) return type->trace((void *)object.address, visitor, type->context);
  pointer_map_bits pointer_map = heap.infos[object.span].pointer_map;
  size_t words = pointer_map < 0 ? pointer_map_words(pointer_map)
                 : pointer_map   ? find_highest_bit((uint64_t)pointer_map) + 1
                                 : 0;
  for (size_t first = 0; first < words; first += POINTER_MAP_MASK_WORDS) {
    uint64_t mask =
        type_get_reference_mask(type, first, min_size(words - first, POINTER_MAP_MASK_WORDS));
    for (; mask; mask &= mask - 1) {
      uintptr_t *slot = (uintptr_t *)object.address + first + find_lowest_bit(mask);
      if (type->ambiguous) {
        visit_ambiguous_word(visitor, (uintptr_t)slot);
        continue;
      }
      uintptr_t target = type_untag(type, *slot);
      visitor->source = (uintptr_t)slot;
      if (target) visitor->reference(visitor, target, slot);
    }
  }
}

static void visit_references_of(struct object object, void *visitor) {
  object_visit_references(object, visitor);
}

void slot_group_visit_references(struct slot_group group, tine_visitor *visitor) {
  const struct block_info *info = &heap.infos[group.span];
  size_t slot_words = info->slot_bytes / WORD_BYTES;
  pointer_map_bits every_word = slot_words <= POINTER_MAP_MASK_WORDS
                                    ? (pointer_map_bits)make_low_mask(slot_words)
                                    : POINTER_MAP_RANGE | (pointer_map_bits)slot_words;
  if (info->pointer_map != every_word || !span_get_type(group.span)->ambiguous)
    return slot_group_each(group, visit_references_of, visitor);
  while (group.slots) {
    struct bit_run run = take_bit_run(&group.slots);
    uintptr_t start = object_from_slot(group.span, group.word * 64U + run.first).address;
    visit_words(visitor, (struct range){start, start + run.count * info->slot_bytes});
  }
}

void span_each_object(size_t span, enum side_bitmap bitmap, void (*visit)(struct object, void *),
                      void *context) {
  for (size_t word = 0; word < span_count_bitmap_words(span); word++)
    slot_group_each(slot_group_from_bitmap(bitmap, span, word), visit, context);
}

void tine_visit(tine_visitor *visitor, void *slot) {
  uintptr_t target;
  memcpy(&target, slot, sizeof target);
  visitor->source = (uintptr_t)slot;
  if (target) visitor->reference(visitor, target, slot);
}

void tine_visit_pinned(tine_visitor *visitor, const void *target) {
  visitor->source = 0;
  if (target) visitor->reference(visitor, (uintptr_t)target, nullptr);
}

void tine_visit_range(tine_visitor *visitor, const void *start, size_t size_bytes) {
  visit_words(visitor, (struct range){(uintptr_t)start, (uintptr_t)start + size_bytes});
}
