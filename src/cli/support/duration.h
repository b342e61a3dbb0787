// Formats and parses durations.
#pragma once

#include <glib.h>

// Returned by value, like SizeText.
typedef struct {
  char text[32];
} DurationText;

// "0.5 s", "12 min", "3.5 h", "40 days".
DurationText duration_format(double seconds);

// Reads "0.5", "250ms", "30s", "5m", "2h" or "7d", which must be above zero. Fails as a usage
// error.
[[nodiscard]] bool duration_parse(const char *text, double *seconds, GError **error);

// The seconds in a unit such as "ms" or "hours", or 0 if it is none.
double unit_get_seconds(const char *unit);
