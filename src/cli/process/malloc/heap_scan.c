#include "cli/process/malloc/heap_scan.h"

#include "cli/process/malloc/glibc_layout.h"

// Among chunks of this size, reading each header is cheaper than copying whole blocks.
enum { LARGE_CHUNK_BYTES = 4096, SMALL_BLOCK_BYTES = 512 };

// The size in a valid header at `address`, or 0. The fence that ends a heap has the minimum, 16.
static uint64_t get_valid_size(uint64_t size_word, uint64_t address, uint64_t last_chunk) {
  uint64_t size_bytes = chunk_get_size(size_word);
  bool is_valid = !(size_word & CHUNK_MMAPPED) && size_bytes % CHUNK_ALIGNMENT == 0 &&
                  size_bytes <= last_chunk - address;
  return is_valid ? size_bytes : 0;
}

// The free bytes before `header`, in a chunk that had `size_bytes` when its own header was read. A
// large free chunk may have been split since, which leaves its end free.
static uint64_t get_free_bytes_before(const uint64_t header[2], uint64_t size_bytes) {
  bool is_free = !(header[1] & CHUNK_PREVIOUS_IN_USE) && header[0] % CHUNK_ALIGNMENT == 0;
  return is_free ? MIN(header[0], size_bytes) : 0;
}

// A free chunk can be recognised anywhere, because the next header repeats its size.
static uint64_t find_free_chunk(HeapPages *pages, uint64_t address, uint64_t last_chunk) {
  for (; address < last_chunk; address += CHUNK_ALIGNMENT) {
    const uint64_t *header = heap_pages_get_words(pages, address, HEAP_MAX_BLOCK_BYTES);
    if (!header) {
      address = (address | (MIN_PAGE_BYTES - 1)) + 1 - CHUNK_ALIGNMENT;
      continue;
    }
    uint64_t size_bytes = get_valid_size(header[1], address, last_chunk), next[2];
    if ((header[1] & CHUNK_PREVIOUS_IN_USE) && size_bytes >= MIN_CHUNK_BYTES &&
        heap_pages_read(pages, address + size_bytes, next, sizeof next) && next[0] == size_bytes &&
        get_free_bytes_before(next, size_bytes) > 0)
      return address;
  }
  return last_chunk;
}

// Returns `last_chunk`, or else the address of the last chunk that looked valid.
static uint64_t follow_chunks(HeapPages *pages, uint64_t address, uint64_t last_chunk) {
  const uint64_t *header = heap_pages_get_words(pages, address, SMALL_BLOCK_BYTES);
  uint64_t small_run_bytes = 0;
  for (uint64_t previous = address; address < last_chunk;) {
    uint64_t size_bytes = header ? get_valid_size(header[1], address, last_chunk) : 0;
    if (size_bytes == 0) return previous;
    small_run_bytes = size_bytes < LARGE_CHUNK_BYTES ? small_run_bytes + size_bytes : 0;
    header = heap_pages_get_words(pages, address + size_bytes,
                                  small_run_bytes > LARGE_CHUNK_BYTES ? HEAP_MAX_BLOCK_BYTES
                                                                      : SMALL_BLOCK_BYTES);
    previous = address;
    uint64_t free_bytes = header ? get_free_bytes_before(header, size_bytes) : 0;
    if (free_bytes > 0) {
      heap_pages_add_free(pages, address + size_bytes - free_bytes, free_bytes);
      previous += size_bytes - CHUNK_ALIGNMENT;
    }
    address += size_bytes;
  }
  return last_chunk;
}

bool heap_scan(HeapPages *pages, uint64_t start, uint64_t last_chunk) {
  last_chunk &= -(uint64_t)CHUNK_ALIGNMENT;
  uint64_t address = (start + CHUNK_ALIGNMENT - 1) & -(uint64_t)CHUNK_ALIGNMENT;
  bool is_consistent = true;
  while ((address = follow_chunks(pages, address, last_chunk)) < last_chunk) {
    is_consistent = false;
    address = find_free_chunk(pages, address + CHUNK_ALIGNMENT, last_chunk);
  }
  return is_consistent;
}
