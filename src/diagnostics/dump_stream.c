#include "diagnostics/dump_stream.h"

#include <errno.h>

#include "platform/memory.h"
#include "platform/output.h"

constexpr uint64_t READER_TIMEOUT_NS = 5 * SECOND_NS;
constexpr size_t BUFFER_BYTES = 256 * KIB;
constexpr size_t SLACK_BYTES = 64;

static uint8_t *buffer;

bool dump_stream_reserve(void) {
  if (!buffer) buffer = mapping_create(BUFFER_BYTES);
  return buffer;
}

void dump_stream_begin(struct dump_stream *stream, int descriptor, uint32_t version,
                       uint32_t flags) {
  *stream = (struct dump_stream){buffer, buffer + BUFFER_BYTES - SLACK_BYTES, descriptor, 0,
                                 CHECKSUM_SEED};
  struct dump_header header = {.version = version, .flags = flags};
  memcpy(header.magic, DUMP_MAGIC, sizeof header.magic);
  dump_raw(stream, &header, sizeof header);
}

// The checksum takes whole words, so the last few bytes wait.
void dump_stream_flush(struct dump_stream *stream) {
  size_t buffered_bytes = (size_t)(stream->next - buffer);
  size_t whole_bytes = round_down(buffered_bytes, WORD_BYTES);
  if (!stream->error) {
    stream->checksum = checksum_add(stream->checksum, buffer, whole_bytes);
    if (output_write(stream->descriptor, buffer, whole_bytes, READER_TIMEOUT_NS) < whole_bytes)
      stream->error = errno;
  }
  memmove(buffer, buffer + whole_bytes, buffered_bytes - whole_bytes);
  stream->next -= whole_bytes;
}

void dump_stream_end(struct dump_stream *stream) {
  while ((size_t)(stream->next - buffer) % WORD_BYTES) dump_number(stream, 0);
  dump_stream_flush(stream);
  struct dump_trailer trailer = {.checksum = stream->checksum};
  memcpy(trailer.magic, DUMP_END_MAGIC, sizeof trailer.magic);
  dump_raw(stream, &trailer, sizeof trailer);
  dump_stream_flush(stream);
  memory_decommit((struct range){(uintptr_t)buffer, (uintptr_t)buffer + BUFFER_BYTES});
}

void dump_raw(struct dump_stream *stream, const void *data, size_t size_bytes) {
  for (size_t done = 0; done < size_bytes && !stream->error;) {
    size_t piece_bytes = min_size(size_bytes - done, (size_t)(stream->limit - stream->next));
    stream->next = mempcpy(stream->next, (const char *)data + done, piece_bytes);
    done += piece_bytes;
    if (stream->next >= stream->limit) dump_stream_flush(stream);
  }
}

void dump_bytes(struct dump_stream *stream, const void *data, size_t size_bytes) {
  dump_number(stream, size_bytes);
  dump_raw(stream, data, size_bytes);
}

void dump_text(struct dump_stream *stream, const char *text) {
  dump_bytes(stream, text, strlen(text));
}
