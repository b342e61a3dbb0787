// Arrays with an item for each object. Access to them is random, so huge pages save much time.
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/mman.h>

// Zeroed, and freed with g_free. Pages that are never used cost nothing.
static inline void *large_array_new(size_t count, size_t item_bytes) {
  enum { HUGE_PAGE_BYTES = 2 << 20 };
  char *array = g_malloc0_n(count, item_bytes);
  size_t skipped_bytes = -(uintptr_t)array % HUGE_PAGE_BYTES;
  if (count * item_bytes > skipped_bytes)
    madvise(array + skipped_bytes, count * item_bytes - skipped_bytes, MADV_HUGEPAGE);
  return array;
}
