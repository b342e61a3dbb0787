#include "cli/timeseries/import/import.h"

#include "cli/support/error.h"
#include "cli/timeseries/import/clock.h"
#include "cli/timeseries/import/formats.h"
#include "cli/timeseries/import/replicas.h"
#include "format/dump.h"

#include <string.h>

// A busy application's log may have this much text before its first sample.
constexpr size_t SEARCHED_BYTES = 8 << 20;

// Where a JSON object opens one of the first lines, or NULL. It may have been copied with a code
// fence, a comment or HTTP's headers above it.
static const char *find_json_start(const char *text) {
  enum { SEARCHED_LINES = 20 };
  for (int line = 0; line < SEARCHED_LINES; line++, text = strchrnul(text, '\n')) {
    text += strspn(text, " \t\n[");
    if (text[0] == '{' && text[1 + strspn(text + 1, " \t\n")] == '"') return text;
  }
  return nullptr;
}

static bool check_is_text(const char *text, GError **error) {
  if (text[strspn(text, " \t\n")] == '\0') return fail(error, "it is empty");
  if (g_str_has_prefix(text, "PK\x03\x04"))
    return fail(error, "it is a ZIP archive or a workbook; unpack it, or save it as CSV");
  if (g_str_has_prefix(text, "SQLite format 3"))
    return fail(error, "a recording cannot be compressed or read from a pipe; give its path");
  return !g_str_has_prefix(text, DUMP_MAGIC) ||
         fail(error, "it is a heap dump, which 'tine heap' reads");
}

static FormatReader *choose_reader(const char *text) {
  if (strstr(text, "sample#memory_")) return import_heroku;
  if (g_str_has_prefix(text, "CMDLINE ") || g_str_has_prefix(text, "MEM ") ||
      strstr(text, "\nMEM "))
    return strstr(text, "MEM USAGE") || strstr(text, "MEM %") ? import_table : import_mprof;
  const char *json = find_json_start(text);
  if (!json) return import_table;
  size_t length = strcspn(json, "\n");
  if (g_str_has_prefix(json, "{\"time_s\":") && g_strstr_len(json, length, "\"processes\":["))
    return import_watch_output;
  bool is_json_lines = memchr(json, '}', length) && strchr(json + length, '{') &&
                       !g_strstr_len(json, length, "\"resultType\"");
  return is_json_lines ? import_table : import_prometheus;
}

static bool read_stream(TextStream *stream, const ImportOptions *options, SeriesSet *series_set,
                        GError **error) {
  const char *text = text_stream_peek(stream, SEARCHED_BYTES);
  if (!check_is_text(text, error)) return false;
  FormatReader *read_format = choose_reader(text);
  if (read_format == import_prometheus)
    for (ptrdiff_t count = find_json_start(text) - text; count > 0; count--)
      text_stream_read_byte(stream);
  if (!read_format(stream, options, series_set, error)) return false;
  for (size_t i = 0; i < series_set->items->len; i++)
    if (!clock_check_series(series_set->items->pdata[i], series_set, error)) return false;
  return true;
}

SeriesSet *import_series(int descriptor, const ImportOptions *options, GError **error) {
  g_autoptr(TextStream) stream = text_stream_open(descriptor, options->encoding, error);
  if (!stream) return nullptr;
  g_autoptr(SeriesSet) series_set = series_set_new("table");
  bool is_read = read_stream(stream, options, series_set, error);
  if (!text_stream_check(stream, error) || !is_read || !series_set_finish(series_set, error))
    return nullptr;
  replicas_combine(series_set);
  for (size_t i = 0; i < series_set->items->len; i++) {
    TimeSeries *series = series_set->items->pdata[i];
    if (series->is_available) series_mirror(series);
  }
  if (series_set->items->len <= IMPORT_MAX_SERIES) return g_steal_pointer(&series_set);
  import_fail_series_count(error);
  return nullptr;
}
