#include "support/arena.h"

#include "support/mapping.h"

#include <string.h>

constexpr size_t CHUNK_BYTES = 128 * KIB;

static char *next;
static size_t remaining_bytes;

void *arena_allocate(size_t size_bytes) {
  size_bytes = round_up(max_size(size_bytes, 1), CACHE_LINE_BYTES);
  if (size_bytes > CHUNK_BYTES / 4) return mapping_create(size_bytes);
  if (size_bytes > remaining_bytes) {
    char *chunk = mapping_create(CHUNK_BYTES);
    if (!chunk) return nullptr;
    mapping_add_leak_roots(chunk, CHUNK_BYTES);
    next = chunk;
    remaining_bytes = CHUNK_BYTES;
  }
  next += size_bytes;
  remaining_bytes -= size_bytes;
  return next - size_bytes;
}

void *arena_copy(const void *source, size_t size_bytes) {
  void *copy = arena_allocate(size_bytes);
  return copy ? memcpy(copy, source, size_bytes) : nullptr;
}
