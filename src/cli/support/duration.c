#include "cli/support/duration.h"

#include "cli/support/error.h"
#include "format/units.h"

#include <math.h>

DurationText duration_format(double seconds) {
  const char *unit = seconds < 100 ? "s" : seconds < 6000 ? "min" : seconds < 172800 ? "h" : "days";
  double value = seconds / unit_get_seconds(unit);
  DurationText duration;
  g_snprintf(duration.text, sizeof duration.text, value < 10 ? "%.2g %s" : "%.0f %s", value, unit);
  return duration;
}

bool duration_parse(const char *text, double *seconds, GError **error) {
  constexpr uint64_t SECOND_NS = 1'000'000'000;
  constexpr uint64_t MAX_DURATION_NS = 1'000'000'000 * SECOND_NS;
  g_autofree char *stripped = g_strstrip(g_strdup(text));
  uint64_t duration_ns;
  if (!duration_parse_ns(stripped, SECOND_NS, &duration_ns) || duration_ns == 0 ||
      duration_ns >= MAX_DURATION_NS)
    return fail_usage(error, "'%s' is not a duration; write one like 30s, 5m or 2h", text);
  *seconds = (double)duration_ns / SECOND_NS;
  return true;
}

double unit_get_seconds(const char *unit) {
  return (double)duration_unit_get_ns(unit) / 1e9;
}
