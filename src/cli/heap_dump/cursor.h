// Reading a dump's numbers from bytes that cannot be trusted.
//
// After the first error every number reads as zero, which ends every list.
#pragma once

#include "format/dump.h"

typedef struct {
  const uint8_t *next, *end;
  const char *error_message; // What was wrong first, or NULL.
} Cursor;

// Returns the condition.
static inline bool cursor_require(Cursor *cursor, bool condition, const char *error_message) {
  if (condition) return true;
  if (!cursor->error_message) cursor->error_message = error_message;
  cursor->next = cursor->end;
  return false;
}

static inline size_t cursor_get_remaining(const Cursor *cursor) {
  return (size_t)(cursor->end - cursor->next);
}

static inline uint64_t cursor_read_number(Cursor *cursor) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && cursor->next < cursor->end; shift += 7) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): dump_check_frame has read these bytes.
    uint8_t byte = *cursor->next++;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  cursor_require(cursor, false, "a number does not end");
  return 0;
}

// A signed number, in two's complement.
static inline uint64_t cursor_read_signed(Cursor *cursor) {
  uint64_t value = cursor_read_number(cursor);
  return value >> 1 ^ -(value & 1);
}

// NULL if there are too few.
static inline const uint8_t *cursor_read_bytes(Cursor *cursor, uint64_t count) {
  if (!cursor_require(cursor, count <= cursor_get_remaining(cursor), "a length is too great"))
    return nullptr;
  cursor->next += count;
  return cursor->next - count;
}
