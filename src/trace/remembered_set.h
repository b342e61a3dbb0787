// An object-granular remembered set, for runtimes whose write barrier names a parent and a child
// but no slot. The objects must be small, of types with trace functions, and never freed
// explicitly.
//
// Invariant: if an object that has survived a collection refers to a young object, or a marked one
// to an unmarked one, then the parent is remembered or unbarriered, or the child is retained.
// Objects are never promoted without being traced, since a trace function may arm its barrier.
//
// The mutators' functions take no heap lock. They must not run during a pause on another thread, so
// the runtime must stop its threads cooperatively.
#pragma once

#include "trace/trace.h"

// Under the heap lock, before any other use. False if memory has run out.
[[nodiscard]] bool remembered_set_start(void);
bool remembered_set_is_used(void);

// An object's index in every side bitmap. The address must be that of an object.
ALWAYS_INLINE size_t remembered_set_get_index(uintptr_t object) {
  uintptr_t offset = object - heap.base;
  const struct block_info *info = &heap.infos[offset >> BLOCK_SHIFT];
  return info->start / GRANULE_BYTES + slot_from_offset(info, offset - info->start);
}

// Whether the object was allocated since the last collection. Stores into it need no record.
ALWAYS_INLINE bool remembered_set_is_new(size_t index) {
  bool is_new = bit_test(heap.bitmaps[BITMAP_YOUNG], index);
  for (unsigned bitmap = 0; bitmap < heap.age_bitmaps; bitmap++)
    is_new &= !bit_test(heap.bitmaps[BITMAP_AGE + bitmap], index);
  return is_new;
}

// Returns an estimate of how many references an object holds.
typedef size_t (*count_references_fn)(uintptr_t object);

void remembered_set_record_store_slowly(uintptr_t parent, size_t parent_index, uintptr_t child,
                                        count_references_fn count_references);

// The write barrier, for a reference to `child` that is stored in `parent`. Either may lie outside
// the heap.
ALWAYS_INLINE void remembered_set_record_store(uintptr_t parent, uintptr_t child,
                                               count_references_fn count_references) {
  if (UNLIKELY(!heap_contains(parent))) return;
  size_t index = remembered_set_get_index(parent);
  if (remembered_set_is_new(index) || bit_test(heap.bitmaps[BITMAP_REMEMBERED], index)) return;
  remembered_set_record_store_slowly(parent, index, child, count_references);
}

// The barrier for any stores into `object` between now and the next time that it is traced.
void remembered_set_record_object(uintptr_t object);
bool remembered_set_is_remembered(uintptr_t object); // Since the last minor collection began.

// Stores into `object` have no barrier from now on, so every collection traces it.
void remembered_set_add_unbarriered(uintptr_t object);
bool remembered_set_is_unbarriered(uintptr_t object);
size_t remembered_set_count_unbarriered(void);

// While marking: a machine stack refers to `object`, so it may be under construction. Initialising
// stores then need no barrier until two more minor collections have passed.
void remembered_set_record_initializing(uintptr_t object);

// ---- For the collector, in a pause

// Before a major collection promotes all young objects.
void remembered_set_begin_major(void);

// Reports what the recorded objects refer to, as roots of the trace.
void remembered_set_visit(struct trace *trace, tine_visitor *visitor);

// With the trace complete and not yet swept.
void remembered_set_remove_dead(const struct trace *trace);

// After that, in a minor collection: drops the records that have expired. With `is_marking_old`,
// the concurrent cycle first receives them, and the young objects that survived.
void remembered_set_age(unsigned tenuring_threshold, bool is_marking_old);

// In a forked child, before it promotes all young objects.
void remembered_set_inherit(void);
