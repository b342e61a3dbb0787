#include "heap/sparse_buffers.h"

#include "platform/tools.h"

static bool was_last_sparse;

// Tests a cache line at each quarter of the buffer for zeros.
READS_ANY_MEMORY static bool is_sparse(struct object buffer) {
  uintptr_t bits = 0;
  for (size_t quarter = 1; quarter < 4; quarter++)
    for (size_t i = 0; i < CACHE_LINE_BYTES / WORD_BYTES; i++)
      bits |= ((const uintptr_t *)buffer.address)[buffer.size_bytes / WORD_BYTES / 4 * quarter + i];
  return !bits;
}

void sparse_buffers_record_death(struct object buffer) {
  was_last_sparse = !tools_has_valgrind && is_sparse(buffer);
}

bool sparse_buffers_are_expected(void) {
  return was_last_sparse;
}
