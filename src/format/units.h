// The syntax of sizes and durations in options. It needs only libc and ignores the locale.
#pragma once

#include <stdint.h>
#include <string.h>
#include <strings.h>

// `names` ends with a null pointer.
static inline bool unit_has_name(const char *const *names, const char *name) {
  for (; *names; names++)
    if (strcasecmp(*names, name) == 0) return true;
  return false;
}

// The bytes in a unit such as "m", "Mi", "MB" or "MiB", or 0 if `name` is no unit. Every unit is a
// power of 1024, except that `allow_decimal` makes kB, MB and the like powers of 1000.
static inline uint64_t size_unit_get_bytes(const char *name, bool allow_decimal) {
  static const struct {
    const char *ambiguous[4], *binary[5];
  } units[] = {
      {{"b", "byte", "bytes"}, {}},
      {{"kb", "kbytes", "kilobytes"}, {"k", "ki", "kib", "kibibytes"}},
      {{"mb", "mbytes", "megabytes"}, {"m", "mi", "mib", "mebibytes"}},
      {{"gb", "gbytes", "gigabytes"}, {"g", "gi", "gib", "gibibytes"}},
      {{"tb", "terabytes"}, {"t", "ti", "tib", "tebibytes"}},
      {{"pb"}, {"p", "pi", "pib"}},
      {{"eb"}, {"e", "ei", "eib"}},
  };
  uint64_t decimal_bytes = 1;
  for (unsigned i = 0; i < sizeof units / sizeof *units; i++, decimal_bytes *= 1000) {
    if ((*name | ('a' - 'A')) != *units[i].ambiguous[0]) continue;
    uint64_t binary_bytes = UINT64_C(1) << 10 * i;
    if (unit_has_name(units[i].binary, name)) return binary_bytes;
    if (unit_has_name(units[i].ambiguous, name))
      return allow_decimal ? decimal_bytes : binary_bytes;
  }
  return 0;
}

// The nanoseconds in a unit such as "ms" or "hours", or 0 if `name` is no unit.
static inline uint64_t duration_unit_get_ns(const char *name) {
  constexpr uint64_t second_ns = 1'000'000'000;
  static const struct {
    uint64_t duration_ns;
    const char *names[6];
  } units[] = {
      {second_ns, {"s", "sec", "secs", "second", "seconds"}},
      {1'000'000, {"ms", "msec", "millis", "milliseconds"}},
      {1'000, {"us", "\u00b5s", "usec", "micros", "microseconds"}},
      {1, {"ns", "nanos", "nanoseconds"}},
      {60 * second_ns, {"m", "min", "mins", "minute", "minutes"}},
      {3600 * second_ns, {"h", "hr", "hrs", "hour", "hours"}},
      {86400 * second_ns, {"d", "day", "days"}},
  };
  for (unsigned i = 0; i < sizeof units / sizeof *units; i++)
    if (unit_has_name(units[i].names, name)) return units[i].duration_ns;
  return 0;
}

// A non-negative decimal number, equal to digits / divisor.
struct decimal {
  uint64_t digits, divisor;
};

// Returns the text after the number and any spaces, or null if `text` starts with no number of at
// most 19 digits. strtod would follow the locale, and accept signs, exponents and "nan".
static inline const char *decimal_scan(const char *text, struct decimal *number) {
  *number = (struct decimal){0, 1};
  int digit_count = 0;
  for (bool in_fraction = false; (*text >= '0' && *text <= '9') || (*text == '.' && !in_fraction);
       text++) {
    if (*text == '.') {
      in_fraction = true;
      continue;
    }
    if (++digit_count > 19) return nullptr;
    number->digits = number->digits * 10 + (unsigned)(*text - '0');
    if (in_fraction) number->divisor *= 10;
  }
  return digit_count ? text + strspn(text, " ") : nullptr;
}

// Rounds down and saturates at UINT64_MAX. Fails if `scale` is 0, or is 1 and `number` is
// fractional.
static inline bool decimal_multiply(struct decimal number, uint64_t scale, uint64_t *product) {
  if (scale == 0 || (scale == 1 && number.digits % number.divisor != 0)) return false;
  unsigned __int128 exact = (unsigned __int128)number.digits * scale / number.divisor;
  *product = exact > UINT64_MAX ? UINT64_MAX : (uint64_t)exact;
  return true;
}

// Parses "4096", "512m", "1.5G", "2 GiB", "64kb" or "256Mi", in any case.
[[nodiscard]] static inline bool size_parse_bytes(const char *text, uint64_t *size_bytes) {
  struct decimal number;
  const char *unit = decimal_scan(text, &number);
  return unit && decimal_multiply(number, *unit ? size_unit_get_bytes(unit, false) : 1, size_bytes);
}

// Parses "250ms", "1.5s" or "2 hours". A number without a unit counts `default_unit_ns`.
[[nodiscard]] static inline bool duration_parse_ns(const char *text, uint64_t default_unit_ns,
                                                   uint64_t *duration_ns) {
  struct decimal number;
  const char *unit = decimal_scan(text, &number);
  return unit && decimal_multiply(number, *unit ? duration_unit_get_ns(unit) : default_unit_ns,
                                  duration_ns);
}
