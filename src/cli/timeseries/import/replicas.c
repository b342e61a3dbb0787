#include "cli/timeseries/import/replicas.h"

#include "cli/support/record.h"
#include "cli/timeseries/analysis/runs.h"

#include <math.h>

enum { MIN_RUN_POINTS = 8 };

static double get_start_s(const TimeSeries *series) {
  return series_get_points(series)->time_s;
}

static double get_end_s(const TimeSeries *series) {
  return series_get_points(series)[series->points->len - 1].time_s;
}

static int compare_starts(const void *left, const void *right) {
  double a = get_start_s(*(TimeSeries *const *)left), b = get_start_s(*(TimeSeries *const *)right);
  return (a > b) - (a < b);
}

static void copy_samples(TimeSeries *target, const TimeSeries *source) {
  g_array_append_vals(target->points, source->points->data, source->points->len);
  g_array_append_vals(target->peaks, source->peaks->data, source->peaks->len);
  target->omitted_count += source->omitted_count;
  target->limit_bytes = source->limit_bytes;
  target->secondary = source->secondary;
  target->is_percent = source->is_percent;
  target->is_available = source->is_available;
}

static void add_replica(TimeSeries *service, const TimeSeries *replica) {
  Sawtooth sawtooth;
  g_autoptr(GArray) runs = runs_find(replica, &sawtooth);
  g_free(sawtooth.smoothed);
  RECORDS_EACH(Run, run, runs) {
    run->first += service->points->len;
    run->ended |= replica->has_ended;
    g_array_append_vals(service->runs, run, 1);
  }
  copy_samples(service, replica);
}

// Known restarts can be too frequent to be told from a collector's sawtooth by their shape.
static bool has_short_lifetimes(TimeSeries *const *sorted, size_t count) {
  size_t point_count = 0;
  for (size_t i = 0; i < count; i++) point_count += sorted[i]->points->len;
  return point_count >= MIN_RUN_POINTS * count &&
         get_end_s(sorted[count - 1]) - get_start_s(sorted[0]) < 2.0 * HOUR_S * (double)count;
}

// Series that take over from one another are one service, whose pod or PID changes on restart.
static bool join_consecutive_series(SeriesSet *series_set) {
  size_t count = series_set->items->len;
  g_autofree TimeSeries **sorted = g_memdup2(series_set->items->pdata, count * sizeof *sorted);
  qsort(sorted, count, sizeof *sorted, compare_starts);
  for (size_t i = 1; i < count; i++)
    if (get_start_s(sorted[i]) <= get_end_s(sorted[i - 1])) return false;
  g_autofree char *name = g_strdup_printf("%s to %s", sorted[0]->name, sorted[count - 1]->name);
  TimeSeries *joined = series_set_get_or_add(series_set, name);
  bool keeps_runs = has_short_lifetimes(sorted, count);
  for (size_t i = 0; i < count; i++) {
    if (sorted[i] == joined) continue;
    sorted[i]->has_ended = i + 1 < count;
    if (keeps_runs)
      add_replica(joined, sorted[i]);
    else
      copy_samples(joined, sorted[i]);
    g_array_set_size(sorted[i]->points, 0);
  }
  return series_set_finish(series_set, nullptr);
}

static void mark_ended_series(const SeriesSet *series_set) {
  double start_s = INFINITY, end_s = -INFINITY;
  for (size_t i = 0; i < series_set->items->len; i++) {
    start_s = fmin(start_s, get_start_s(series_set->items->pdata[i]));
    end_s = fmax(end_s, get_end_s(series_set->items->pdata[i]));
  }
  for (size_t i = 0; i < series_set->items->len; i++) {
    TimeSeries *series = series_set->items->pdata[i];
    double step_s = (get_end_s(series) - get_start_s(series)) / series->points->len;
    series->has_ended = end_s - get_end_s(series) > fmax(3 * step_s, (end_s - start_s) / 50);
  }
}

void replicas_combine(SeriesSet *series_set) {
  size_t count = series_set->items->len;
  if (count < 2 || join_consecutive_series(series_set)) return;
  mark_ended_series(series_set);

  // An identifier is a word with a digit, and what is joined to it: "7d9f8b6c5-xkcdq", "0-a".
  g_autoptr(GRegex) identifier =
      g_regex_new("[-_. ]?(?<![a-z0-9])[a-z]*+[0-9][a-z0-9]*+(?:[-.][a-z0-9]++)*+",
                  G_REGEX_RAW | G_REGEX_CASELESS, 0, nullptr);
  g_autoptr(GHashTable) by_service =
      g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, (GDestroyNotify)g_ptr_array_unref);
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  for (size_t i = 0; i < count; i++) {
    TimeSeries *series = series_set->items->pdata[i];
    // "column 3" is the same for all of a service's replicas, and differs between its metrics.
    const char *column = strstr(series->name, " column ") ?: "";
    g_autofree char *stem =
        g_regex_replace_literal(identifier, series->name,
                                (gssize)(strlen(series->name) - strlen(column)), 0, "", 0, nullptr);
    g_autofree char *name =
        g_strchug(g_strconcat(stem ? stem : series->name, column, " (each replica)", nullptr));
    GPtrArray *replicas = g_hash_table_lookup(by_service, name);
    if (!replicas) {
      g_hash_table_insert(by_service, name, replicas = g_ptr_array_new());
      g_ptr_array_add(names, g_steal_pointer(&name));
    }
    g_ptr_array_add(replicas, series);
  }
  for (size_t i = 0; i < names->len; i++) {
    GPtrArray *replicas = g_hash_table_lookup(by_service, names->pdata[i]);
    size_t ended_count = 0;
    for (size_t j = 0; j < replicas->len; j++)
      ended_count += ((const TimeSeries *)replicas->pdata[j])->has_ended;
    if (replicas->len < 2 || ended_count == 0 ||
        g_hash_table_contains(series_set->by_name, names->pdata[i]))
      continue;
    TimeSeries *service = series_set_get_or_add(series_set, names->pdata[i]);
    g_ptr_array_sort(replicas, compare_starts);
    for (size_t j = 0; j < replicas->len; j++) add_replica(service, replicas->pdata[j]);
    service->has_ended = ended_count == replicas->len;
    // With many replicas, those that have ended are shown only as runs of the service.
    for (size_t j = 0; j < replicas->len && replicas->len > 20; j++) {
      TimeSeries *replica = replicas->pdata[j];
      if (replica->has_ended) g_array_set_size(replica->points, 0);
    }
  }
  series_set_finish(series_set, nullptr);
}
