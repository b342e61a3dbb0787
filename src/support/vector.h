// A growable array in memory of its own, which the collector never scans for pointers.
//
// It does not use malloc, so it may grow during a pause. A zeroed struct is an empty vector.
#pragma once

#include "support/basics.h"

struct vector {
  void *items;
  size_t count;
  size_t capacity_bytes;
};

// Makes room for `total_bytes`. Memory that was never used is zero. The items may move.
[[nodiscard]] bool vector_reserve(struct vector *vector, size_t total_bytes);

// Returns the part beyond `needed_bytes` to the kernel once that is most of a large vector.
void vector_trim_to(struct vector *vector, size_t needed_bytes);

static inline void vector_trim(struct vector *vector, size_t item_bytes) {
  vector_trim_to(vector, vector->count * item_bytes);
}

void vector_free(struct vector *vector);

// Adds `count` uninitialised items and returns the first, or null if memory has run out.
static inline void *vector_extend(struct vector *vector, size_t item_bytes, size_t count) {
  size_t used_bytes = vector->count * item_bytes, total_bytes = used_bytes + count * item_bytes;
  if (UNLIKELY(total_bytes > vector->capacity_bytes) && !vector_reserve(vector, total_bytes))
    return nullptr;
  vector->count += count;
  return (void *)((uintptr_t)vector->items + used_bytes); // `items` is null while it is empty.
}

#define VECTOR_ADD(vector, type) ((type *)vector_extend(vector, sizeof(type), 1))
#define VECTOR_EACH(type, item, vector)                                                            \
  for (typeof(type) *(item) = (vector)->items;                                                     \
       (item) && (item) < (typeof(type) *)(vector)->items + (vector)->count; (item)++)
