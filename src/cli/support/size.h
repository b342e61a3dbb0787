// Sizes in bytes, as people read and type them. Every unit is a power of 1024.
#pragma once

#include "cli/support/record.h"

#include <glib.h>
#include <stdint.h>

// Returned by value, so that `size_format(bytes).text` can be an argument of printf.
typedef struct {
  char text[24];
} SizeText;

// "0 B", "12 KiB", "1.50 GiB", "-340 MiB": three significant digits.
SizeText size_format(int64_t bytes);

// "-" for an unknown size.
static inline SizeText size_format_optional(OptionalCount bytes) {
  return bytes.is_known ? size_format((int64_t)bytes.value) : (SizeText){"-"};
}

// The nearest whole number of bytes that an int64_t holds; 0 for NAN.
int64_t size_round(double bytes);

// Reads "4096", "512m", "1.5G", "2 GiB", "64kb" or "256Mi", in any case. Fails as a usage error.
[[nodiscard]] bool size_parse(const char *text, uint64_t *bytes, GError **error);

// The value of --limit, which must be above zero; zero if `text` is NULL.
[[nodiscard]] bool size_parse_limit(const char *text, uint64_t *bytes, GError **error);
