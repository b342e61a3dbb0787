#include "cli/support/size.h"

#include "cli/support/error.h"
#include "format/units.h"

#include <math.h>
#include <string.h>

static const char prefixes[] = "KMGTPE";
enum { UNIT_STEP = 1024 };

SizeText size_format(int64_t bytes) {
  double value = (double)bytes;
  size_t steps = 0;
  for (; fabs(value) >= UNIT_STEP - 0.5; steps++) value /= UNIT_STEP;

  SizeText size;
  if (steps == 0) {
    g_snprintf(size.text, sizeof size.text, "%d B", (int)bytes);
    return size;
  }
  int decimals = 0;
  if (value != trunc(value)) decimals = (fabs(value) < 99.95) + (fabs(value) < 9.995);
  g_snprintf(size.text, sizeof size.text, "%.*f %ciB", decimals, value, prefixes[steps - 1]);
  return size;
}

int64_t size_round(double bytes) {
  return isnan(bytes) ? 0 : llround(CLAMP(bytes, -9e18, 9e18));
}

bool size_parse(const char *text, uint64_t *bytes, GError **error) {
  g_autofree char *stripped = g_strstrip(g_strdup(text));
  if (!size_parse_bytes(stripped, bytes))
    return fail_usage(error, "'%s' is not a size; write one like 512m or 1.5GiB", text);
  return *bytes < INT64_MAX || fail_usage(error, "'%s' is too large a size", text);
}

bool size_parse_limit(const char *text, uint64_t *bytes, GError **error) {
  *bytes = 0;
  return !text || (size_parse(text, bytes, error) &&
                   (*bytes > 0 || fail_usage(error, "--limit must be more than zero")));
}
