#include "cli/timeseries/input/source_pair.h"

#include "cli/support/error.h"
#include "cli/timeseries/input/service_facts.h"

#include <math.h>

static void add_point(GArray *points, double age_s, double bytes) {
  g_array_append_vals(points, &(Point){age_s, bytes}, 1);
}

// The start of the main process that ran at `time_s`, or `default_s`.
static double find_service_start_s(const Recording *recording, double time_s, double default_s) {
  double start_s = -INFINITY;
  for (size_t i = 0; recording && i < recording->processes->len; i++) {
    const RecordedProcess *process = recording->processes->pdata[i];
    if (process->is_main && recorded_process_get_first(process)->time_s <= time_s)
      start_s = fmax(start_s, process->started_s);
  }
  return isfinite(start_s) ? start_s : default_s;
}

static void add_sizes(ComparedFile *file) {
  const TimeSeries *series = file->series->classification->series;
  RECORDS_EACH(const Run, run, file->series->classification->runs) {
    const Point *points = series_get_points(series) + run->first;
    // A service's size also drops when only a worker is replaced.
    double start_s =
        find_service_start_s(file->analysis.recording, points[run->count / 2].time_s, run->start_s);
    g_autofree int *pids = nullptr;
    g_autofree double *peak_bytes = run_get_peak_bytes(series, run, &pids);
    for (size_t i = 0; i < run->count; i++) {
      add_point(file->samples.sizes, points[i].time_s - start_s, points[i].bytes);
      add_point(file->samples.peaks, points[i].time_s - start_s, peak_bytes[i]);
    }
  }
}

static void add_process_details(ComparedFile *file) {
  const Recording *recording = file->analysis.recording;
  g_autoptr(GPtrArray) processes = recording_list_serving_processes(recording);
  for (size_t i = 0; i < processes->len; i++) {
    const RecordedProcess *process = processes->pdata[i];
    double start_s = find_service_start_s(recording, recorded_process_get_first(process)->time_s,
                                          process->started_s);
    RECORDS_EACH(const MallocSample, sample, process->malloc_samples)
      add_point(file->samples.free_sizes, sample->time_s - start_s,
                (double)sample->totals.free_resident_bytes);
    if (process->is_main) continue;
    RECORDS_EACH(const MemorySample, sample, process->samples)
      add_point(file->samples.shared, sample->time_s - start_s,
                sample->resident_bytes - sample->private_bytes);
  }
}

// The service, else the series that has `name`, else the headline.
static const SeriesReport *choose_series(const TrendReport *report, const char *name) {
  if (trend_report_get_service(report)) return trend_report_get_service(report);
  RECORDS_EACH(const SeriesReport, series, report->series)
    if (g_strcmp0(series->name, name) == 0) return series;
  return trend_report_get_headline(report);
}

SourcePair *source_pair_compare(const Source *source, char *const *paths, GError **error) {
  g_autoptr(SourcePair) pair = g_new0(SourcePair, 1);
  for (Side side = 0; side < SIDE_COUNT; side++) pair->files[side].samples = age_samples_new();
  const char *name = nullptr;
  for (Side side = 0; side < SIDE_COUNT; side++) {
    ComparedFile *file = &pair->files[side];
    file->path = paths[side];
    if (!source_read(source, file->path, &file->analysis, error)) return nullptr;
    file->series = choose_series(file->analysis.report, name);
    name = file->series->name;
    const TimeSeries *series = file->series->classification->series;
    if (series->is_percent || series->is_available) {
      fail(error, "%s: '%s' is %s", file->path, name,
           series->is_percent ? "in percent; give the size of 100% with --limit"
                              : "available memory; compare needs the memory in use");
      return nullptr;
    }
    add_sizes(file);
    if (file->analysis.recording) add_process_details(file);
  }
  pair->comparison = comparison_build(
      (const AgeSamples *[]){&pair->files[SIDE_BEFORE].samples, &pair->files[SIDE_AFTER].samples});
  return g_steal_pointer(&pair);
}

void source_pair_free(SourcePair *pair) {
  for (Side side = 0; side < SIDE_COUNT; side++) {
    analysis_clear(&pair->files[side].analysis);
    age_samples_clear(&pair->files[side].samples);
  }
  g_free(pair);
}
