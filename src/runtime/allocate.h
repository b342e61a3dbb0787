// Allocation and explicit freeing, beyond bumping a cursor. None of it needs the heap lock.
#pragma once

#include "mutator/world.h"

// A front end's way to allocate an untyped object when the calling thread has none at hand.
typedef void *(*allocate_slowly_fn)(enum builtin_type type, size_t size_bytes);

void *allocate_untyped_nearby(enum builtin_type type, size_t size_bytes, size_t cursor_offset,
                              allocate_slowly_fn slowly);

// `padding_bytes` is 0 or 1. The thread need not be attached.
ALWAYS_INLINE void *allocate_untyped(enum builtin_type type, size_t size_bytes,
                                     size_t padding_bytes, allocate_slowly_fn slowly) {
  if (UNLIKELY(size_bytes >= MAX_FINE_BYTES)) return slowly(type, size_bytes);
  size_t granules = divide_up(size_bytes + padding_bytes, GRANULE_BYTES);
  size_t cursor_offset = (type * SIZE_CLASS_COUNT + granules) * sizeof(struct allocator);
  void *object;
  if (tine_bump_(cursor_offset, granules * GRANULE_BYTES, &object)) return object;
  return allocate_untyped_nearby(type, size_bytes, cursor_offset, slowly);
}

// Collects if that is due. null if memory has run out, without asking the front end's handler.
void *allocate(const struct object_type *type, size_t size_bytes);

// Records the error for a failed allocation, and dumps the heap if the options ask for that.
void allocate_record_failure(size_t size_bytes);

// What an allocation that has failed should return. It records the error and asks the handler.
void *allocate_failed(size_t size_bytes);

// Stores in `*list` some kilobytes of objects, linked by their first words, or null and returns
// false if memory has run out. No collection sees the list unfinished, and one that is already
// starting comes before the store: a client may reset `*list` in each collection.
bool allocate_list(const struct object_type *type, size_t size_bytes, void **list);

// Lengthens a large object where it lies, if the blocks after it are free.
bool allocate_extend_large(struct object object, size_t size_bytes);

// The object with room for `padded_bytes`, keeping the first `size_bytes`: itself, or a copy that
// replaces it. null, with the object untouched, if memory has run out.
void *allocate_resized(struct object object, size_t size_bytes, size_t padded_bytes);

// False if no allocated object starts there.
bool allocate_free(uintptr_t start);

// memmove into an object whose type has the write barrier.
void copy_with_barrier(void *destination, const void *source, size_t size_bytes);
