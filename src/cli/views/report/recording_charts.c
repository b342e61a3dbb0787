#include "cli/views/report/recording_charts.h"

#include "cli/output/columns.h"
#include "cli/process/flight_recorder/ring_snapshot.h"
#include "cli/timeseries/database/aggregates.h"

constexpr size_t MAX_WORKERS = 64;

static json_t *final_usages_to_json(const Recording *recording) {
  static const Column columns[] = {
      COLUMN(FinalUsage, pid, "pid"),
      COLUMN(FinalUsage, name, "name"),
      COLUMN(FinalUsage, is_main, "main"),
      COLUMN(FinalUsage, private_bytes, "private_bytes"),
      COLUMN(FinalUsage, shared_bytes, "shared_bytes"),
      {},
  };
  g_autoptr(GArray) usages = recording_list_final_usages(recording);
  if (usages->len > MAX_WORKERS) RECORDS_SORT_DESCENDING(usages, FinalUsage, private_bytes);
  records_truncate(usages, MAX_WORKERS);
  return records_to_json(columns, usages);
}

static json_t *breakdown_to_json(const Recording *recording, BreakdownKind kind, double origin_s) {
  g_auto(Breakdown) breakdown = recording_read_breakdown(recording, kind);
  json_t *times = json_array(), *layers = json_object();
  for (int i = 0; i < BREAKDOWN_POINTS; i++)
    json_array_append_new(times, json_real(breakdown.start_s + i * breakdown.step_s - origin_s));
  RECORDS_EACH(const BreakdownLayer, layer, breakdown.layers) {
    json_t *values = json_array();
    for (int i = 0; i < BREAKDOWN_POINTS; i++)
      json_array_append_new(values, json_real(layer->values[i]));
    json_object_set_new(layers, layer->name, values);
  }
  return json_pack("{s:o, s:o}", "times", times, "layers", layers);
}

static json_t *pauses_to_json(const Recording *recording) {
  static const double percentiles[] = {50, 90, 99, 99.9, 100};
  struct ring_counters counters = recording_read_pauses(recording);
  json_t *array = json_array();
  for (size_t i = 0; i < G_N_ELEMENTS(percentiles); i++) {
    double pause_s = (double)counters_get_pause_quantile_ns(&counters, percentiles[i] / 100) / 1e9;
    json_array_append_new(array, json_pack("[ff]", percentiles[i], pause_s));
  }
  return json_pack("{s:o, s:o}", "count", json_count(counters.pauses), "percentiles", array);
}

json_t *recording_charts_build(const Recording *recording, double origin_s) {
  return json_pack("{s:o, s:o, s:o, s:o}", "workers", final_usages_to_json(recording), "regions",
                   breakdown_to_json(recording, BREAKDOWN_BY_REGION, origin_s), "generations",
                   breakdown_to_json(recording, BREAKDOWN_BY_GENERATION, origin_s), "pauses",
                   pauses_to_json(recording));
}
