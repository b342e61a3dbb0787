// The JSON that Prometheus' query_range answers with.
#include "cli/output/json.h"
#include "cli/support/error.h"
#include "cli/support/record.h"
#include "cli/timeseries/import/formats.h"
#include "cli/timeseries/import/heading.h"
#include "cli/timeseries/import/quantity.h"

#include <math.h>
#include <string.h>

// Like name{label="value", ...}, with the labels sorted.
static char *format_series_name(json_t *metric) {
  const char *key, *base = json_string_value(json_object_get(metric, "__name__"));
  json_t *value;
  g_autoptr(GList) keys = nullptr;
  json_object_foreach(metric, key, value) {
    if (json_is_string(value) && !g_str_equal(key, "__name__"))
      keys = g_list_prepend(keys, (char *)key);
  }
  keys = g_list_sort(keys, (GCompareFunc)g_strcmp0);
  GString *name = g_string_new(base || keys ? base : "memory");
  for (const GList *label = keys; label; label = label->next)
    g_string_append_printf(name, "%s%s=\"%s\"%s", label->prev ? ", " : "{", (char *)label->data,
                           json_string_value(json_object_get(metric, label->data)),
                           label->next ? "" : "}");
  return g_string_free(name, false);
}

// The document is scanned as a stream, since a tree of JSON takes ten times the memory of its
// text. Jansson parses every value but the lists of series and samples.
typedef struct {
  TextStream *stream;
  const ImportOptions *options;
  SeriesSet *series_set;
  size_t value_bytes; // Read so far for the current value.
  bool has_result;
  json_t *metric;     // The labels of the current series.
  TimeSeries *series; // Its samples. It is named once its labels are known.
  GError **error;
} Scanner;

typedef bool MemberReader(Scanner *scanner, const char *key);

static char peek_token(Scanner *scanner) {
  while (g_ascii_isspace(*text_stream_peek(scanner->stream, 1)))
    text_stream_read_byte(scanner->stream);
  return *text_stream_peek(scanner->stream, 1);
}

static bool accept_token(Scanner *scanner, char token) {
  return peek_token(scanner) == token && text_stream_read_byte(scanner->stream) == token;
}

static bool fail_syntax(Scanner *scanner, const char *problem) {
  return fail(scanner->error, "line %zu is not valid JSON: %s",
              text_stream_get_line_number(scanner->stream), problem);
}

static bool expect_token(Scanner *scanner, char token) {
  char problem[] = "'?' expected";
  problem[1] = token;
  return accept_token(scanner, token) || fail_syntax(scanner, problem);
}

static size_t read_json_byte(void *buffer, size_t, void *context) {
  Scanner *scanner = context;
  if (++scanner->value_bytes > TEXT_MAX_LINE_BYTES)
    text_stream_abort(scanner->stream, "has a JSON value beyond the limit of 4 MiB");
  int byte =
      scanner->value_bytes > TEXT_MAX_LINE_BYTES ? EOF : text_stream_read_byte(scanner->stream);
  *(char *)buffer = (char)byte;
  return byte != EOF;
}

// Jansson reads one byte past a number or a keyword, so those are delimited first.
static json_t *parse_value(Scanner *scanner) {
  constexpr size_t flags =
      JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL;
  json_error_t problem;
  json_t *value;
  scanner->value_bytes = 0;
  if (strchr("{[\"", peek_token(scanner))) {
    value = json_load_callback(read_json_byte, scanner, flags, &problem);
  } else {
    const char *text = text_stream_peek(scanner->stream, 100);
    size_t length = strcspn(text, ",]} \t\n");
    value = json_loadb(text, length, flags, &problem);
    while (length-- > 0) text_stream_read_byte(scanner->stream);
  }
  if (!value) fail_syntax(scanner, problem.text);
  return value;
}

static bool skip_value(Scanner *scanner) {
  g_autoptr(json_t) value = parse_value(scanner);
  return value;
}

static bool read_object(Scanner *scanner, MemberReader *read_member) {
  if (!expect_token(scanner, '{')) return false;
  while (!accept_token(scanner, '}')) {
    g_autoptr(json_t) key = parse_value(scanner);
    if (!key || !expect_token(scanner, ':') ||
        !read_member(scanner, json_is_string(key) ? json_string_value(key) : ""))
      return false;
    accept_token(scanner, ',');
  }
  return true;
}

static bool read_array(Scanner *scanner, bool (*read_element)(Scanner *)) {
  if (!expect_token(scanner, '[')) return false;
  while (!accept_token(scanner, ']')) {
    if (!read_element(scanner)) return false;
    accept_token(scanner, ',');
  }
  return true;
}

// A number, which may be quoted, or null.
static bool read_number(Scanner *scanner, double *number) {
  bool is_quoted = accept_token(scanner, '"');
  const char *text = text_stream_peek(scanner->stream, 100);
  char *end;
  *number = g_ascii_strtod(text, &end);
  ptrdiff_t length = g_str_has_prefix(text, "null") ? (ptrdiff_t)strlen("null") : end - text;
  for (ptrdiff_t i = 0; i < length; i++) text_stream_read_byte(scanner->stream);
  return is_quoted ? accept_token(scanner, '"') : length > 0;
}

static bool read_sample(Scanner *scanner) {
  double time_s, value;
  if (!accept_token(scanner, '[') || !read_number(scanner, &time_s) ||
      !accept_token(scanner, ',') || !read_number(scanner, &value) || !accept_token(scanner, ']'))
    return fail_syntax(scanner, "a sample like [1730000000, \"52428800\"] expected");
  series_set_add_sample(scanner->series_set, scanner->series, time_s, value);
  return true;
}

static bool read_series_member(Scanner *scanner, const char *key) {
  if (g_str_equal(key, "values")) return read_array(scanner, read_sample);
  if (g_str_equal(key, "value"))
    return fail(scanner->error, "its series have no \"values\"; ask query_range, not query");
  if (!g_str_equal(key, "metric")) return skip_value(scanner);
  json_decref(scanner->metric);
  return (scanner->metric = parse_value(scanner));
}

static bool finish_series(Scanner *scanner) {
  TimeSeries *series = scanner->series;
  g_autofree char *name = format_series_name(scanner->metric);
  Heading heading =
      heading_read(json_string_value(json_object_get(scanner->metric, "__name__")) ?: "");
  series_set_rename(scanner->series_set, series, name);
  series->secondary = heading.not_usage && !heading.available;
  series->is_available = heading.available;
  series->is_percent = heading.percent && heading.bytes == 0;
  if (heading.other_resource) g_array_set_size(series->points, 0);
  const char *given = scanner->options->unit;
  double unit = series->is_percent ? PERCENT_BYTES
                : given            ? unit_get_bytes(given, false)
                                   : heading.bytes;
  double maximum = 0;
  RECORDS_EACH(const Point, point, series->points) maximum = fmax(maximum, point->bytes);
  // Metrics count bytes, but a query may have divided them.
  if (unit == 0 && maximum > 0 && maximum < 1e5)
    return fail(scanner->error,
                "%s reaches only %g and has no unit; give --unit B, KiB, MiB or GiB", name,
                maximum);
  if (unit > 1) series_scale(series, unit);
  return true;
}

static bool read_series(Scanner *scanner) {
  if (scanner->series_set->items->len >= IMPORT_MAX_SHORT_SERIES)
    return import_fail_series_count(scanner->error);
  scanner->series = series_set_get_or_add(scanner->series_set, "");
  bool is_read = read_object(scanner, read_series_member) && finish_series(scanner);
  g_clear_pointer(&scanner->metric, json_decref);
  return is_read;
}

static bool read_data_member(Scanner *scanner, const char *key) {
  if (!g_str_equal(key, "result")) return skip_value(scanner);
  scanner->has_result = true;
  return read_array(scanner, read_series);
}

static bool read_document_member(Scanner *scanner, const char *key) {
  if (g_str_equal(key, "data") && peek_token(scanner) == '{')
    return read_object(scanner, read_data_member);
  if (!g_str_equal(key, "error")) return read_data_member(scanner, key);
  g_autoptr(json_t) message = parse_value(scanner);
  if (!json_is_string(message)) return message;
  return fail(scanner->error, "it holds an error from Prometheus: %s", json_string_value(message));
}

bool import_prometheus(TextStream *stream, const ImportOptions *options, SeriesSet *series_set,
                       GError **error) {
  series_set->format = "prometheus";
  series_set->wall_clock = true;
  Scanner scanner = {
      .stream = stream, .options = options, .series_set = series_set, .error = error};
  return read_object(&scanner, read_document_member) &&
         (scanner.has_result ||
          fail(error, "it is JSON, but has no data.result as Prometheus' query_range does; save "
                      "other records as JSON Lines, one object on each line"));
}
