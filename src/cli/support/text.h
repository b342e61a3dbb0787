// Text from outside (process names, paths, symbols), made safe to show.
//
// Input may be any bytes. Output is always valid UTF-8, and is freed with g_free.
#pragma once

#include <glib.h>

// Writes control characters, invisible formatting and invalid UTF-8 as \xNN, so that the result
// is one line that cannot drive a terminal.
char *text_escape(const char *bytes);

// Writes only invalid UTF-8 as \xNN, for formats that have their own escapes.
char *text_make_valid(const char *bytes);

// The terminal cells that escaped text takes.
size_t text_get_width(const char *text);

// Escaped text cut to at most `width` cells, with "..." in place of its middle.
char *text_shorten(const char *text, size_t width);

// Escapes the text, and breaks it into lines of at most `width` cells where its words allow.
// Leading spaces indent every line. Returns an array that owns them.
GPtrArray *text_wrap(const char *bytes, size_t width);

// Whether `word` is in the NULL-terminated list, in any ASCII case.
bool text_is_one_of(const char *word, const char *const *words);

// Whether it is one or more decimal digits and nothing else.
bool text_is_digits(const char *text);

// Two lower-case digits for each byte.
char *text_format_hexadecimal(const void *bytes, size_t count);
