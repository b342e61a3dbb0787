// The text of a file or pipe, read in bounded memory and as many times as needed.
//
// zlib decompresses gzip. Every line ends with \n, and NUL bytes are removed.
#pragma once

#include <glib.h>

typedef struct TextStream TextStream;

constexpr size_t TEXT_MAX_BYTES = 1 << 30;
constexpr size_t TEXT_MAX_LINE_BYTES = 4 << 20;

// Reads from the current offset of `descriptor`, which the caller keeps. `encoding` is a name
// that iconv accepts, or NULL for UTF-8.
TextStream *text_stream_open(int descriptor, const char *encoding, GError **error);
void text_stream_free(TextStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextStream, text_stream_free)

void text_stream_rewind(TextStream *stream);

// At least `size_bytes` of the unread text, or all of it. Valid until the next call.
const char *text_stream_peek(TextStream *stream, size_t size_bytes);

// The next line without its terminator, colour codes or no-break spaces; NULL at the end or after
// an error. The caller may modify it until the next call.
char *text_stream_read_line(TextStream *stream);

// The next byte, or EOF.
int text_stream_read_byte(TextStream *stream);

// The number of the line that was read last, from 1.
size_t text_stream_get_line_number(const TextStream *stream);

// Whether only white space is left. Does not invalidate the current line.
bool text_stream_is_at_end(const TextStream *stream);

// Ends the stream with an error that names the current line.
void text_stream_abort(TextStream *stream, const char *message);

// Fails if reading failed or exceeded a limit. That error replaces any in `error`, which is only a
// consequence of the truncated text.
[[nodiscard]] bool text_stream_check(const TextStream *stream, GError **error);
