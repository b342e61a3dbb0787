#include "cli/timeseries/input/source.h"

#include "cli/support/error.h"
#include "cli/support/files.h"
#include "cli/support/size.h"
#include "cli/timeseries/database/recording_series.h"
#include "cli/timeseries/import/access_log.h"
#include "cli/timeseries/input/service_facts.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void source_init(Source *source, const GOptionEntry *command_options) {
  *source = (Source){};
  ImportOptions *import = &source->import;
  const GOptionEntry shared[] = {
      {"limit", 'l', 0, G_OPTION_ARG_FILENAME, &source->limit,
       "The memory available: say when it is reached, and how many instances fit", "SIZE"},
      {"column", 0, 0, G_OPTION_ARG_FILENAME, &import->column,
       "Read only this column of a table (a heading, or a number from 1)", "COLUMN"},
      {"unit", 0, 0, G_OPTION_ARG_FILENAME, &import->unit,
       "The unit of values that name none: B, KiB, MiB, GiB or pages", "UNIT"},
      {"time-column", 0, 0, G_OPTION_ARG_FILENAME, &import->time_column,
       "The column that holds the time", "COLUMN"},
      {"time-unit", 0, 0, G_OPTION_ARG_FILENAME, &import->time_unit,
       "The unit of times that are plain numbers: ms, s, min, h or d", "UNIT"},
      {"date-order", 0, 0, G_OPTION_ARG_FILENAME, &import->date_order,
       "How to read 03/04/2024: dmy, mdy or ymd", "ORDER"},
      {"decimal", 0, 0, G_OPTION_ARG_FILENAME, &import->decimal, "The decimal mark: point or comma",
       "MARK"},
      {"encoding", 0, 0, G_OPTION_ARG_FILENAME, &import->encoding,
       "The character encoding, as iconv names it [UTF-8]", "NAME"},
      {"sample-interval", 0, 0, G_OPTION_ARG_FILENAME, &import->interval,
       "The time between samples that have no timestamps, as from 'free -s'", "DURATION"},
  };
  size_t count = 0;
  for (; command_options && command_options[count].long_name; count++)
    source->entries[count] = command_options[count];
  g_assert(count + G_N_ELEMENTS(shared) < G_N_ELEMENTS(source->entries));
  memcpy(source->entries + count, shared, sizeof shared);
}

// "-" is standard input.
static int open_input(const char *path, GError **error) {
  int descriptor = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail(error, "%s", g_strerror(errno));
  return descriptor;
}

static void convert_percentages(SeriesSet *series_set, uint64_t limit_bytes) {
  for (size_t i = 0; i < series_set->items->len; i++) {
    TimeSeries *series = series_set->items->pdata[i];
    if (!series->is_percent) continue;
    series_scale(series, (double)limit_bytes / (100 * PERCENT_BYTES));
    series->is_percent = false;
    series_set_add_note(series_set, "Percentages are taken to be of the limit, %s.",
                        size_format((int64_t)limit_bytes).text);
  }
}

static bool read_series_set(const Source *source, const char *path, Analysis *analysis,
                            GError **error) {
  if (!g_str_equal(path, "-") && file_is_database(path)) {
    analysis->recording = recording_read(path, error);
    if (analysis->recording) analysis->series_set = recording_build_series(analysis->recording);
    return analysis->series_set;
  }
  int descriptor = open_input(path, error);
  if (descriptor < 0) return false;
  analysis->series_set = import_series(descriptor, &source->import, error);
  close(descriptor);
  if (analysis->series_set && source->limit_bytes > 0)
    convert_percentages(analysis->series_set, source->limit_bytes);
  return analysis->series_set;
}

static void add_request(const char *endpoint, double start_s, double end_s, void *ranking) {
  endpoint_ranking_add(ranking, endpoint, start_s, end_s);
}

static bool rank_endpoints(const char *path, Analysis *analysis, GError **error) {
  if (!analysis->series_set->wall_clock)
    return fail(error, "its requests cannot be matched with samples that have no full dates");
  if (trend_report_get_headline(analysis->report)->is_percent)
    return fail(error, "the samples are percentages; give the size of 100%% with --limit");
  int descriptor = open_input(path, error);
  if (descriptor < 0) return false;
  g_autoptr(TextStream) stream = text_stream_open(descriptor, nullptr, error);
  close(descriptor);
  g_autoptr(EndpointRanking) ranking = endpoint_ranking_new(analysis->report);
  if (!stream || !access_log_read(stream, add_request, ranking, error)) return false;
  analysis->endpoints = endpoint_ranking_finish(ranking);
  return analysis->endpoints->len > 0 ||
         fail(error, "no request is within the period of the samples; check the dates, and note "
                     "that times without a zone are read as UTC");
}

void analysis_clear(Analysis *analysis) {
  g_clear_pointer(&analysis->endpoints, g_array_unref);
  g_clear_pointer(&analysis->report, trend_report_free);
  g_clear_pointer(&analysis->series_set, series_set_free);
  g_clear_pointer(&analysis->recording, recording_free);
}

void source_close(Source *source) {
  analysis_clear(&source->analysis);
}

bool source_check_options(Source *source, GError **error) {
  return import_options_check(&source->import, error) &&
         size_parse_limit(source->limit, &source->limit_bytes, error);
}

bool source_read(const Source *source, const char *path, Analysis *analysis, GError **error) {
  if (!read_series_set(source, path, analysis, error)) {
    g_prefix_error(error, "%s: ", path);
    return false;
  }
  analysis->report = trend_report_build(analysis->series_set, (double)source->limit_bytes);
  if (source->access_log && !rank_endpoints(source->access_log, analysis, error)) {
    g_prefix_error(error, "%s: ", source->access_log);
    return false;
  }
  ServiceFacts facts = analysis->recording ? service_facts_collect(analysis->recording)
                                           : service_facts_get_unknown();
  analysis->findings = findings_build(analysis->report, &facts, analysis->endpoints);
  return true;
}

bool source_analyse(Source *source, const char *path, GError **error) {
  source_close(source);
  return source_read(source, path, &source->analysis, error);
}

void source_clear(Source *source) {
  source_close(source);
  ImportOptions *import = &source->import;
  char *texts[] = {source->limit,     import->column,     import->unit,    import->time_column,
                   import->time_unit, import->date_order, import->decimal, import->encoding,
                   import->interval,  source->access_log};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) g_free(texts[i]);
}
