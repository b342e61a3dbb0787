#include "cli/timeseries/import/text_stream.h"

#include "cli/support/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

constexpr size_t CHUNK_BYTES = 1 << 16;
constexpr size_t MAX_MEMORY_SPOOL_BYTES = 16 << 20;
// Text that is buffered beyond the current line, for text_stream_is_at_end.
constexpr size_t LOOKAHEAD_BYTES = 256;

struct TextStream {
  gzFile file;
  GIConv converter; // NULL for UTF-8.
  char input[CHUNK_BYTES];
  size_t pending_bytes; // An incomplete character at the start of `input`.
  GString *text;
  size_t position; // In `text`.
  size_t total_bytes, line_number;
  bool is_after_return, is_in_line, is_exhausted;
  GError *error;
};

static bool fail_too_large(GError **error) {
  return fail(error, "it is larger than the limit of 1 GiB; export a shorter period");
}

static bool fail_spooling(GError **error) {
  return fail(error, "cannot copy the pipe to a temporary file in %s: %s", g_get_tmp_dir(),
              g_strerror(errno));
}

static bool move_spool_to_disk(int *spool, size_t size_bytes, GError **error) {
  g_autofree char *path = nullptr;
  int file = g_file_open_tmp("tine-XXXXXX", &path, error);
  if (file < 0) return false;
  unlink(path);
  bool is_copied = sendfile(file, *spool, &(off_t){0}, size_bytes) == (ssize_t)size_bytes ||
                   fail_spooling(error);
  close(*spool);
  *spool = file;
  return is_copied;
}

// A pipe cannot be rewound, so it is copied: to memory, or to a temporary file if it is large.
static bool spool_pipe(int descriptor, int *spool, GError **error) {
  char buffer[CHUNK_BYTES];
  size_t total_bytes = 0;
  for (ssize_t count; (count = read(descriptor, buffer, sizeof buffer)) != 0;) {
    if (count < 0) return fail(error, "%s", g_strerror(errno));
    if (write(*spool, buffer, count) != count) return fail_spooling(error);
    bool was_in_memory = total_bytes <= MAX_MEMORY_SPOOL_BYTES;
    total_bytes += count;
    if (total_bytes > TEXT_MAX_BYTES) return fail_too_large(error);
    if (was_in_memory && total_bytes > MAX_MEMORY_SPOOL_BYTES &&
        !move_spool_to_disk(spool, total_bytes, error))
      return false;
  }
  return lseek(*spool, 0, SEEK_SET) == 0 || fail_spooling(error);
}

static int open_seekable(int descriptor, GError **error) {
  struct stat status;
  bool is_regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  if (is_regular && (size_t)status.st_size > TEXT_MAX_BYTES) {
    fail_too_large(error);
    return -1;
  }
  int seekable = is_regular ? dup(descriptor) : memfd_create("tine input", MFD_CLOEXEC);
  if (seekable < 0) fail(error, "%s", g_strerror(errno));
  if (seekable < 0 || is_regular || spool_pipe(descriptor, &seekable, error)) return seekable;
  close(seekable);
  return -1;
}

TextStream *text_stream_open(int descriptor, const char *encoding, GError **error) {
  GIConv converter = encoding ? g_iconv_open("UTF-8", encoding) : nullptr;
  if (converter == (GIConv)-1) {
    fail_usage(error, "--encoding cannot be '%s'; 'iconv -l' lists the names", encoding);
    return nullptr;
  }
  g_autoptr(TextStream) stream = g_new0(TextStream, 1);
  stream->converter = converter;
  stream->text = g_string_new(nullptr);
  int seekable = open_seekable(descriptor, error);
  if (seekable < 0) return nullptr;
  stream->file = gzdopen(seekable, "r");
  return g_steal_pointer(&stream);
}

void text_stream_free(TextStream *stream) {
  if (stream->file) gzclose(stream->file);
  if (stream->converter) g_iconv_close(stream->converter);
  g_string_free(stream->text, true);
  g_clear_error(&stream->error);
  g_free(stream);
}

void text_stream_rewind(TextStream *stream) {
  gzrewind(stream->file);
  if (stream->converter) g_iconv(stream->converter, nullptr, nullptr, nullptr, nullptr);
  g_string_truncate(stream->text, 0);
  stream->pending_bytes = stream->position = stream->total_bytes = stream->line_number = 0;
  stream->is_after_return = stream->is_in_line = stream->is_exhausted = false;
}

static void append_normalised(TextStream *stream, const char *bytes, size_t count) {
  size_t length = stream->text->len;
  char *text = g_string_set_size(stream->text, length + count)->str;
  for (size_t i = 0; i < count; i++) {
    if (bytes[i] == '\0') continue;
    if (bytes[i] != '\n' || !stream->is_after_return)
      text[length++] = bytes[i] == '\r' ? '\n' : bytes[i];
    stream->is_after_return = bytes[i] == '\r';
  }
  g_string_truncate(stream->text, length);
}

static void append_converted(TextStream *stream, size_t count) {
  size_t read_bytes, text_bytes;
  count += stream->pending_bytes;
  g_autofree char *text = g_convert_with_iconv(stream->input, (gssize)count, stream->converter,
                                               &read_bytes, &text_bytes, &stream->error);
  if (!text) return;
  append_normalised(stream, text, text_bytes);
  stream->pending_bytes = count - read_bytes;
  memmove(stream->input, stream->input + read_bytes, stream->pending_bytes);
}

// Appends a chunk to the unread text. Returns false if there is none.
static bool read_chunk(TextStream *stream) {
  if (stream->is_exhausted || stream->error) return false;
  int count = gzread(stream->file, stream->input + stream->pending_bytes,
                     CHUNK_BYTES - stream->pending_bytes);
  if (count <= 0) {
    int status;
    gzerror(stream->file, &status);
    if (status != Z_OK)
      fail(&stream->error, "%s",
           status == Z_ERRNO ? g_strerror(errno) : "its gzip data is truncated or damaged");
    stream->is_exhausted = true;
    return false;
  }
  g_string_erase(stream->text, 0, (gssize)stream->position);
  stream->position = 0;
  if (stream->converter)
    append_converted(stream, count);
  else
    append_normalised(stream, stream->input, count);
  if (stream->total_bytes == 0) // A byte-order mark is no part of the first cell.
    stream->position = g_str_has_prefix(stream->text->str, "\ufeff")
                           ? strlen("\ufeff")
                           : strspn(stream->text->str, "\xfe\xff");
  stream->total_bytes += count;
  if (stream->total_bytes > TEXT_MAX_BYTES && !stream->error) fail_too_large(&stream->error);
  return true;
}

const char *text_stream_peek(TextStream *stream, size_t size_bytes) {
  while (stream->text->len - stream->position < size_bytes && read_chunk(stream)) continue;
  return stream->text->str + stream->position;
}

static void remove_formatting(char *line) {
  char *end = line = strpbrk(line, "\x1b\xc2");
  if (!line) return;
  while (*line) {
    if (line[0] == '\x1b' && line[1] == '[') {
      line += 2 + strspn(line + 2, "0123456789;?");
      line += *line != '\0';
    } else if (g_str_has_prefix(line, "\u00a0")) {
      *end++ = ' ';
      line += strlen("\u00a0");
    } else {
      *end++ = *line++;
    }
  }
  *end = '\0';
}

char *text_stream_read_line(TextStream *stream) {
  size_t length = 0;
  char *line;
  do {
    line = stream->text->str + stream->position;
    length = strchrnul(line + length, '\n') - line;
  } while (length <= TEXT_MAX_LINE_BYTES &&
           stream->position + length + LOOKAHEAD_BYTES > stream->text->len && read_chunk(stream));
  if (stream->error || !*line) return nullptr;
  stream->line_number++;
  if (length > TEXT_MAX_LINE_BYTES) {
    text_stream_abort(stream, "is longer than the limit of 4 MiB");
    return nullptr;
  }
  stream->position += length + (line[length] != '\0');
  line[length] = '\0';
  remove_formatting(line);
  return line;
}

int text_stream_read_byte(TextStream *stream) {
  unsigned char byte = *text_stream_peek(stream, 1);
  if (!byte) return EOF;
  stream->position++;
  stream->line_number += !stream->is_in_line;
  stream->is_in_line = byte != '\n';
  return byte;
}

size_t text_stream_get_line_number(const TextStream *stream) {
  return stream->line_number;
}

bool text_stream_is_at_end(const TextStream *stream) {
  const char *rest = stream->text->str + stream->position;
  return stream->is_exhausted && rest[strspn(rest, " \t\n")] == '\0';
}

void text_stream_abort(TextStream *stream, const char *message) {
  if (!stream->error) fail(&stream->error, "line %zu %s", stream->line_number, message);
}

bool text_stream_check(const TextStream *stream, GError **error) {
  if (!stream->error) return true;
  g_clear_error(error);
  g_propagate_error(error, g_error_copy(stream->error));
  return false;
}
