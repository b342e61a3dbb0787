// Zeroed memory for the collector's records that last as long as the process.
//
// The collector never scans it for pointers. Guarded by the heap lock.
#pragma once

#include <stddef.h>

// Aligned to a cache line. Null if memory has run out.
[[nodiscard]] void *arena_allocate(size_t size_bytes);

[[nodiscard]] void *arena_copy(const void *source, size_t size_bytes);
