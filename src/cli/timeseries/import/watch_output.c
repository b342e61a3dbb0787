// The JSON Lines that `tine watch --json` prints, as the same series that a recording gives.
#include "cli/output/json.h"
#include "cli/support/error.h"
#include "cli/timeseries/import/formats.h"

#include <math.h>

static double get_number(const json_t *object, const char *key) {
  const json_t *value = json_object_get(object, key);
  return json_is_number(value) ? json_number_value(value) : NAN;
}

// Each process is a series of its own until import_series groups the replicas.
static void add_process(SeriesSet *series_set, const json_t *process, double time_s) {
  const char *name = json_string_value(json_object_get(process, "name"));
  bool is_main = g_strcmp0(json_string_value(json_object_get(process, "role")), "main") == 0;
  double pid = get_number(process, "pid");
  g_autofree char *series_name = g_strdup_printf("%s %.0f (%s)", name ? name : "process", pid,
                                                 is_main ? "main process" : "worker");
  TimeSeries *series = series_set_get_or_add(series_set, series_name);
  series->pid = pid > 0 && pid < G_MAXINT ? (int)pid : 0;
  series_set_add_sample(series_set, series, time_s,
                        get_number(process, is_main ? "rss_bytes" : "uss_bytes") +
                            fmax(0, get_number(process, "swap_bytes")));
}

bool import_watch_output(TextStream *stream, const ImportOptions *, SeriesSet *series_set,
                         GError **error) {
  series_set->format = "watch";
  series_set->wall_clock = true;
  TimeSeries *service = series_set_get_or_add(series_set, "all processes");
  service->is_service = true;
  for (const char *line; (line = text_stream_read_line(stream));) {
    if (*line != '{') continue; // The output of the command that was watched.
    json_error_t problem;
    g_autoptr(json_t) sample = json_loads(line, JSON_DECODE_INT_AS_REAL, &problem);
    if (!sample && !text_stream_is_at_end(stream))
      return fail(error, "line %zu is not valid JSON: %s", text_stream_get_line_number(stream),
                  problem.text);
    double time_s = get_number(sample, "time_s");
    const json_t *total = json_object_get(sample, "total"), *process;
    if (!json_is_true(json_object_get(total, "partial")))
      series_set_add_sample(series_set, service, time_s, get_number(total, "pss_bytes"));
    size_t index;
    json_array_foreach(json_object_get(sample, "processes"), index, process) {
      add_process(series_set, process, time_s);
    }
    if (series_set->items->len > IMPORT_MAX_SHORT_SERIES) return import_fail_series_count(error);
  }
  return true;
}
