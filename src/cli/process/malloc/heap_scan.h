// Finds the free chunks of one glibc heap by following the chunks' sizes in address order.
#pragma once

#include "cli/process/malloc/heap_pages.h"

// Adds to `pages` the free chunks from `start` up to the chunk at `last_chunk`. Chunks in fast bins
// and thread caches look allocated. After an invalid header it continues at the next free chunk,
// and then returns false.
bool heap_scan(HeapPages *pages, uint64_t start, uint64_t last_chunk);
