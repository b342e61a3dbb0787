#include "cli/views/metrics.h"

#include <math.h>

// A list of these ends with a zeroed one.
typedef struct {
  RecordField field;
  Metric metric;
} FieldMetric;

static const FieldMetric process_metrics[] = {
    {RECORD_FIELD(ProcessSample, rss_bytes),
     {"tine_process_resident_bytes", "Memory in RAM, shared or not (RSS)."}},
    {RECORD_FIELD(ProcessSample, peak_rss_bytes),
     {"tine_process_peak_resident_bytes", "The highest RSS since it started."}},
    {RECORD_FIELD(ProcessSample, pss_bytes),
     {"tine_process_proportional_bytes", "RSS with shared pages divided (PSS)."}},
    {RECORD_FIELD(ProcessSample, uss_bytes),
     {"tine_process_private_bytes", "Memory that no other process maps (USS)."}},
    {RECORD_FIELD(ProcessSample, shared_bytes),
     {"tine_process_shared_bytes", "Memory that other processes map too."}},
    {RECORD_FIELD(ProcessSample, swap_bytes), {"tine_process_swap_bytes", "Memory in swap."}},
    {RECORD_FIELD(ProcessSample, hugetlb_bytes),
     {"tine_process_hugetlb_bytes", "Explicit huge pages, which RSS leaves out."}},
    {RECORD_FIELD(ProcessSample, started_s),
     {"tine_process_start_time_seconds", "When it started, since 1970."}},
    {},
};

static const FieldMetric region_metrics[] = {
    {RECORD_FIELD(MemoryUsage, rss_bytes),
     {"tine_region_resident_bytes", "RSS by kind of region."}},
    {RECORD_FIELD(MemoryUsage, pss_bytes),
     {"tine_region_proportional_bytes", "PSS by kind of region."}},
    {RECORD_FIELD(MemoryUsage, uss_bytes), {"tine_region_private_bytes", "USS by kind of region."}},
    {},
};

static const FieldMetric series_metrics[] = {
    {RECORD_FIELD(SeriesReport, current_bytes),
     {"tine_trend_size_bytes", "The size at the end of the series."}},
    {RECORD_FIELD(SeriesReport, restart_pattern.restarts),
     {"tine_trend_restarts", "Restarts within the series."}},
    {RECORD_FIELD(SeriesReport, time_to_limit_s),
     {"tine_trend_time_to_limit_seconds", "Absent if it is never reached."}},
    {RECORD_FIELD(SeriesReport, instance_count),
     {"tine_trend_instances",
      "How many fit within the limit, for a week or as far as is forecast."}},
    {RECORD_FIELD(SeriesReport, watch_longer_s),
     {"tine_trend_watch_longer_seconds", "What a too-short series lacks."}},
    {},
};

static double get_number(const void *record, const FieldMetric *entry) {
  return value_get_number(record_get_value(record, entry->field));
}

static void add_record(Exposition *exposition, const FieldMetric *metrics, const char *labels,
                       const void *record) {
  for (; metrics->metric.name; metrics++)
    exposition_add(exposition, metrics->metric, labels, get_number(record, metrics));
}

static void add_collector(Exposition *exposition, const char *labels,
                          const struct ring_counters *counters) {
  for (size_t i = 0; i < COLLECTOR_METRIC_COUNT; i++) {
    const CollectorMetric *metric = &collector_metrics[i];
    if (metric->prometheus_name)
      exposition_add(exposition, (Metric){metric->prometheus_name, metric->help}, labels,
                     collector_metric_get_value(metric, counters));
  }
  double limits_s[RING_PAUSE_BUCKETS];
  for (unsigned i = 0; i < RING_PAUSE_BUCKETS; i++)
    limits_s[i] = (double)ring_get_bucket_limit_ns(i) / 1e9;
  exposition_add_histogram(
      exposition, (Metric){"tine_gc_pause_seconds", "Pauses for garbage collection."}, labels,
      RING_PAUSE_BUCKETS, limits_s, counters->pause_counts, (double)counters->pause_total_ns / 1e9);
}

static void add_process(Exposition *exposition, const char *target_labels,
                        const ProcessSample *process) {
  g_autofree char *name_labels = labels_append(target_labels, "name", process->name);
  g_autofree char *labels =
      g_strdup_printf("%s,pid=\"%d\",role=\"%s\"", name_labels, process->pid, process->role);
  add_record(exposition, process_metrics, labels, process);
  if (process->collector) add_collector(exposition, labels, process->collector);
  for (RegionKind kind = 0; process->regions && kind < REGION_KIND_COUNT; kind++) {
    if (memory_usage_is_empty(&process->regions[kind])) continue;
    g_autofree char *region_labels = labels_append(labels, "kind", region_kind_get_name(kind));
    add_record(exposition, region_metrics, region_labels, &process->regions[kind]);
  }
}

void metrics_add_sample(Exposition *exposition, const char *target, const TreeSample *sample) {
  static const Metric count = {"tine_target_processes",
                               "The process and its workers; 0 while it is not running."};
  static const Metric total = {"tine_target_proportional_bytes",
                               "The true total of a process and its workers."};
  g_autofree char *labels = labels_append(nullptr, "target", target);
  exposition_add(exposition, count, labels, sample ? sample->processes->len : 0);
  if (!sample) return;
  if (!sample->is_partial)
    exposition_add(exposition, total, labels, (double)sample->pss_bytes.value);
  RECORDS_EACH(const ProcessSample, process, sample->processes)
    add_process(exposition, labels, process);
}

// Each bound is rounded, as in JSON, and then multiplied by `scale`.
static void add_interval(Exposition *exposition, Metric metric, const char *labels,
                         Interval interval, double scale) {
  const char *const bounds[] = {"estimate", "low", "high"};
  const double values[] = {interval.value, interval.low, interval.high};
  for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
    g_autofree char *bound_labels = labels_append(labels, "bound", bounds[i]);
    exposition_add(exposition, metric, bound_labels, round(values[i]) * scale);
  }
}

static void add_series(Exposition *exposition, const char *labels, const SeriesReport *report) {
  static const Metric holds = {"tine_trend_verdict", "1 for the verdict that holds."};
  static const Metric leak = {"tine_trend_leak_bytes_per_second",
                              "The leak's rate, with its 95% interval."};
  static const Metric day = {"tine_trend_daily_forecast_bytes", "The size to expect in a day."};
  static const Metric week = {"tine_trend_weekly_forecast_bytes", "The size to expect in a week."};
  for (Verdict verdict = VERDICT_FLAT; verdict <= VERDICT_LEAK; verdict++) {
    g_autofree char *verdict_labels = labels_append(labels, "verdict", verdict_get_name(verdict));
    exposition_add(exposition, holds, verdict_labels, report->verdict == verdict);
  }
  if (report->is_percent) return; // It has no sizes in bytes.
  for (const FieldMetric *entry = series_metrics; entry->metric.name; entry++)
    exposition_add(exposition, entry->metric, labels, round(get_number(report, entry)));
  add_interval(exposition, leak, labels, report->leak_bytes_per_hour, 1.0 / HOUR_S);
  add_interval(exposition, day, labels, report->after_day_bytes, 1);
  add_interval(exposition, week, labels, report->after_week_bytes, 1);
}

void metrics_add_trend_report(Exposition *exposition, const char *path, const TrendReport *report) {
  g_autofree char *file_labels = labels_append(nullptr, "file", path);
  RECORDS_EACH(const SeriesReport, series, report->series) {
    g_autofree char *labels = labels_append(file_labels, "series", series->name);
    add_series(exposition, labels, series);
  }
}
