// Writing the bytes of a heap dump. It is safe in a pause, and guarded by the heap lock.
//
// After a failed write the rest is discarded, so only the end needs checking.
#pragma once

#include "format/dump.h"
#include "support/basics.h"

struct dump_stream {
  uint8_t *next, *limit; // There is room for one number past the limit.
  int descriptor;
  int error; // An errno.
  uint64_t checksum;
};

// Maps the buffer, which stays mapped. A dump then needs no memory that may have run out.
bool dump_stream_reserve(void);

// The buffer must be reserved.
void dump_stream_begin(struct dump_stream *stream, int descriptor, uint32_t version,
                       uint32_t flags);
void dump_stream_end(struct dump_stream *stream);

void dump_stream_flush(struct dump_stream *stream);

// Seven bits a byte, lowest first.
static inline void dump_number(struct dump_stream *stream, uint64_t value) {
  uint8_t *next = stream->next;
  for (; value >= 0x80; value >>= 7) *next++ = (uint8_t)(value | 0x80);
  *next++ = (uint8_t)value;
  stream->next = next;
  if (UNLIKELY(next >= stream->limit)) dump_stream_flush(stream);
}

static inline void dump_signed(struct dump_stream *stream, int64_t value) {
  dump_number(stream, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

void dump_raw(struct dump_stream *stream, const void *data, size_t size_bytes);

// Each with its length first.
void dump_bytes(struct dump_stream *stream, const void *data, size_t size_bytes);
void dump_text(struct dump_stream *stream, const char *text);
