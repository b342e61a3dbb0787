// Formats values as text. A buffer is on the stack or the collected heap, so errors leak nothing.
#pragma once

#include "value.h"

struct text {
  char *bytes; // Null, `inline_bytes` or a heap array.
  size_t length, capacity;
  char inline_bytes[56];
};

void text_append(struct text *text, const char *bytes, size_t length);

// Appends `v` in the format of `print`.
void text_append_value(struct text *text, value v);

static inline value text_to_string(const struct text *text) {
  return new_string(text->bytes, text->length);
}

// Concatenates the formatted values, with `separator` (a string, or nil) between them.
value join_values(const value *values, size_t count, value separator);

static inline struct string *to_string(value v) {
  return (struct string *)(has_kind(v, KIND_STRING) ? v : join_values(&v, 1, NIL));
}
