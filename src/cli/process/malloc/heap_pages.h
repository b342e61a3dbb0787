// Reads a heap through pointers that may be stale or corrupt, and counts its free bytes by page.
//
// Only resident anonymous pages are read, so that no pointer faults a page in or touches a device.
#pragma once

#include "cli/process/procfs/target.h"

typedef struct {
  uint64_t free_bytes;
  uint64_t resident_bytes;  // The part of `free_bytes` in resident pages.
  uint64_t free_page_bytes; // The part of that in pages that are entirely free.
} FreeSpace;

typedef struct HeapPages HeapPages;

HeapPages *heap_pages_new(const Target *target);
void heap_pages_free(HeapPages *pages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapPages, heap_pages_free)

// Discards the cached page states and contents, and the free space that was counted.
void heap_pages_reset(HeapPages *pages);

// Reads `size` bytes as they are now. Returns false unless all are resident.
[[nodiscard]] bool heap_pages_read(HeapPages *pages, uint64_t address, void *buffer, size_t size);

// Returns the two words at `address`, a multiple of 16, or NULL. If they are not cached, it caches
// the block of `block_bytes` around them: a power of two from 16 to HEAP_MAX_BLOCK_BYTES.
enum { HEAP_MAX_BLOCK_BYTES = 64 << 10 };
const uint64_t *heap_pages_get_words(HeapPages *pages, uint64_t address, size_t block_bytes);

void heap_pages_add_free(HeapPages *pages, uint64_t address, uint64_t size_bytes);
FreeSpace heap_pages_get_free_space(const HeapPages *pages);
