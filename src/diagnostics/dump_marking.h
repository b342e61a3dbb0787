// Which objects a heap dump holds: those that the roots reach. For use in a pause.
//
// Finding them frees nothing and writes to no object, so a dump leaves the program as it was.
#pragma once

#include "trace/roots.h"

// Sets their bits in BITMAP_SCRATCH, which the caller clears. False if memory has run out.
bool dump_mark_reachable(void);

// The slot that a word refers to under this rule. It may lie past the span's last, where no bitmap
// has a bit set.
ALWAYS_INLINE struct object dump_find_slot(uintptr_t word, const struct interior_rule *interior) {
  const struct block_info *info =
      heap_contains(word) ? &heap.infos[block_from_address(word)] : nullptr;
  if (!info || !info->start) return (struct object){0};
  size_t offset = word - heap.base - info->start, slot = slot_from_offset(info, offset);
  offset -= slot * info->slot_bytes;
  if (offset >= info->slot_bytes || !interior_is_valid(interior, offset)) return (struct object){0};
  return (struct object){word - offset, info->slot_bytes, info->start >> BLOCK_SHIFT, slot};
}

// As object_visit_references, with the visitor's function inlined for the common pointer maps.
ALWAYS_INLINE void dump_visit(struct object object, tine_visitor *visitor,
                              void (*reference)(tine_visitor *, uintptr_t, uintptr_t *)) {
  pointer_map_bits pointer_map = heap.infos[object.span].pointer_map;
  if (pointer_map < 0 && pointer_map & POINTER_MAP_BY_TYPE)
    return object_visit_references(object, visitor);
  const uintptr_t *words = (const uintptr_t *)object.address;
  size_t count = pointer_map < 0 ? pointer_map_words(pointer_map)
                 : pointer_map   ? find_highest_bit((uint64_t)pointer_map) + 1
                                 : 0;
  for (size_t i = 0; i < count; i++) {
    if ((pointer_map > 0 && !(pointer_map >> i & 1)) || !heap_contains(words[i])) continue;
    visitor->source = (uintptr_t)&words[i];
    reference(visitor, words[i], nullptr);
  }
}
