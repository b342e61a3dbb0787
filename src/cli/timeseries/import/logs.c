// Formats with a sample on some of their lines: Heroku's logs and mprof's profiles.
#include "cli/support/error.h"
#include "cli/timeseries/import/date.h"
#include "cli/timeseries/import/formats.h"
#include "cli/timeseries/import/quantity.h"

#include <math.h>
#include <string.h>

// The word after `key`, or NULL.
static char *copy_field_value(const char *line, const char *key) {
  const char *value = strstr(line, key);
  if (!value) return nullptr;
  value += strlen(key);
  return g_strndup(value, strcspn(value, " \t\",\\\x1b"));
}

static double parse_size_bytes(const char *text) {
  Quantity quantity;
  if (!text || !quantity_parse(text, false, &quantity)) return -1;
  return unit_get_bytes(quantity.unit, false) > 0
             ? quantity.value * unit_get_bytes(quantity.unit, false)
             : -1;
}

bool import_heroku(TextStream *stream, const ImportOptions *, SeriesSet *series_set,
                   GError **error) {
  series_set->format = "heroku";
  double previous_s = 0;
  series_set->wall_clock = true;
  for (char *line; (line = text_stream_read_line(stream));) {
    size_t number = text_stream_get_line_number(stream);
    if (series_set->items->len > IMPORT_MAX_SHORT_SERIES) return import_fail_series_count(error);
    // The total, with swap and cache, is what counts against a dyno's quota.
    g_autofree char *size = copy_field_value(line, "sample#memory_total=");
    if (!size) size = copy_field_value(line, "sample#memory_rss=");
    if (!size) continue;
    Timestamp timestamp;
    if (parse_size_bytes(size) < 0 && text_stream_is_at_end(stream))
      break; // The log was cut in its last line.
    if (parse_size_bytes(size) < 0)
      return fail(error, "line %zu: '%.60s' is not a size like 17.30MB", number, size);
    const char *end;
    if (!date_find(line, line + strlen(line), &timestamp, &end) || timestamp.used_order)
      return fail(error, "line %zu has no time like 2024-10-27T02:30:00+00:00", number);
    if (!timestamp.has_year) { // A syslog drain. The year is the one nearest to the last line's.
      constexpr double YEAR_S = 366.0 * DAY_S;
      series_set->wall_clock = false;
      if (previous_s > 0)
        timestamp.seconds += YEAR_S * round((previous_s - timestamp.seconds) / YEAR_S);
      previous_s = timestamp.seconds;
    }
    g_autofree char *source = copy_field_value(line, "source=");
    g_autofree char *quota = copy_field_value(line, "sample#memory_quota=");
    TimeSeries *series = series_set_get_or_add(series_set, source ? source : "dyno");
    series_set_add_sample(series_set, series, timestamp.seconds, parse_size_bytes(size));
    if (parse_size_bytes(quota) > 0) series->limit_bytes = parse_size_bytes(quota);
  }
  return true;
}

bool import_mprof(TextStream *stream, const ImportOptions *, SeriesSet *series_set,
                  GError **error) {
  series_set->format = "mprof";
  series_set->wall_clock = true;
  for (char *line; (line = text_stream_read_line(stream));) {
    size_t number = text_stream_get_line_number(stream);
    if (series_set->items->len > IMPORT_MAX_SHORT_SERIES) return import_fail_series_count(error);
    char name[48] = "memory";
    bool child = g_str_has_prefix(line, "CHLD ");
    if (!child && !g_str_has_prefix(line, "MEM ")) continue;
    char *start = line + 4, *end;
    if (child) g_snprintf(name, sizeof name, "child %ld", strtol(start, &start, 10));
    double mebibytes = g_ascii_strtod(start, &start), time_s = g_ascii_strtod(start, &end);
    if (text_stream_is_at_end(stream) && (end == start || time_s < 1e9))
      break; // The profile was cut in its last line.
    if (end == start || *g_strchug(end))
      return fail(error, "line %zu: '%.60s' is not like 'MEM 12.5 1730000000.25'", number, line);
    series_set_add_sample(series_set, series_set_get_or_add(series_set, name), time_s,
                          mebibytes * (1 << 20));
  }
  return true;
}
