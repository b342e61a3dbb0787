#include "cli/timeseries/series.h"

#include "cli/support/error.h"
#include "cli/support/record.h"

#include <math.h>

// Beyond these, a value is no memory size and no time, and squares of it would overflow.
static constexpr double MAX_BYTES = 1e18;
static constexpr double MAX_TIME_S = 1e11;

enum { MAX_POINTS = 1 << 20, MAX_OMITTED_PEAKS = 200, MAX_NOTES = 10 };

TimeSeries *series_new(const char *name) {
  TimeSeries *series = g_new0(TimeSeries, 1);
  series->name = g_strdup(name);
  series->points = g_array_new(false, false, sizeof(Point));
  series->runs = g_array_new(false, false, sizeof(Run));
  series->growth = g_array_new(false, false, sizeof(RegionGrowth));
  series->late_growth = g_array_new(false, false, sizeof(RegionGrowth));
  series->peaks = g_array_new(false, false, sizeof(Peak));
  series->stride = 1;
  return series;
}

void series_free(TimeSeries *series) {
  g_free(series->name);
  g_array_unref(series->points);
  g_array_unref(series->runs);
  g_array_unref(series->growth);
  g_array_unref(series->late_growth);
  g_array_unref(series->peaks);
  g_free(series);
}

void series_add_point(TimeSeries *series, double time_s, double bytes) {
  Point point = {time_s, bytes};
  g_array_append_val(series->points, point);
}

void series_scale(TimeSeries *series, double factor) {
  RECORDS_EACH(Point, point, series->points) point->bytes *= factor;
  RECORDS_EACH(Peak, peak, series->peaks) peak->bytes *= factor;
  series->mirror_bytes *= factor;
}

void series_mirror(TimeSeries *series) {
  // The memory in use is unknown. A quarter of the most that was free gives the priors a scale.
  RECORDS_EACH(const Point, point, series->points)
    series->mirror_bytes = fmax(series->mirror_bytes, 1.25 * point->bytes + 1);
  RECORDS_EACH(Point, point, series->points) point->bytes = series->mirror_bytes - point->bytes;
  g_array_set_size(series->peaks, 0);
}

SeriesSet *series_set_new(const char *format) {
  SeriesSet *series_set = g_new0(SeriesSet, 1);
  series_set->format = format;
  series_set->items = g_ptr_array_new_with_free_func((GDestroyNotify)series_free);
  series_set->by_name = g_hash_table_new(g_str_hash, g_str_equal);
  series_set->notes = g_ptr_array_new_with_free_func(g_free);
  return series_set;
}

void series_set_free(SeriesSet *series_set) {
  g_hash_table_unref(series_set->by_name);
  g_ptr_array_unref(series_set->items);
  g_ptr_array_unref(series_set->notes);
  g_free(series_set);
}

TimeSeries *series_set_get_or_add(SeriesSet *series_set, const char *name) {
  TimeSeries *series = g_hash_table_lookup(series_set->by_name, name);
  if (series) return series;
  series = series_new(name);
  g_ptr_array_add(series_set->items, series);
  g_hash_table_insert(series_set->by_name, series->name, series);
  return series;
}

void series_set_rename(SeriesSet *series_set, TimeSeries *series, const char *name) {
  g_hash_table_remove(series_set->by_name, series->name);
  g_free(series->name);
  series->name = g_hash_table_contains(series_set->by_name, name)
                     ? g_strdup_printf("%s #%u", name, series_set->items->len)
                     : g_strdup(name);
  g_hash_table_insert(series_set->by_name, series->name, series);
}

static void omit_point(TimeSeries *series, Point point, const Point *neighbour) {
  series->omitted_count++;
  if (point.bytes < 1.2 * neighbour->bytes) return;
  g_array_append_vals(series->peaks, &(Peak){point.time_s, point.bytes, series->pid}, 1);
  if (series->peaks->len < 2 * MAX_OMITTED_PEAKS) return;
  RECORDS_SORT_DESCENDING(series->peaks, Peak, bytes);
  records_truncate(series->peaks, MAX_OMITTED_PEAKS);
}

// Keeps every second point, and the last.
static void halve_points(TimeSeries *series) {
  Point *points = series_get_points(series);
  size_t kept = 1;
  for (size_t i = 1; i < series->points->len; i++) {
    if (i % 2 == 0 || i + 1 == series->points->len)
      points[kept++] = points[i];
    else
      omit_point(series, points[i], &points[kept - 1]);
  }
  g_array_set_size(series->points, kept);
  series->stride *= 2;
  series->stride_index = 0;
}

void series_set_add_sample(SeriesSet *series_set, TimeSeries *series, double time_s, double bytes) {
  if (!(bytes > 0) || !isfinite(time_s)) return;
  // Until a stride is complete, the newest sample replaces the last point.
  if (series->stride_index++ % series->stride != 0) {
    Point *last = &series_get_points(series)[series->points->len - 1];
    omit_point(series, *last, last - 1);
    *last = (Point){time_s, bytes};
    return;
  }
  series_add_point(series, time_s, bytes);
  if (++series_set->point_count < MAX_POINTS) return;
  series_set->point_count = 0;
  for (size_t i = 0; i < series_set->items->len; i++) {
    TimeSeries *other = series_set->items->pdata[i];
    if (other->points->len > MAX_POINTS / 2 / series_set->items->len) halve_points(other);
    series_set->point_count += other->points->len;
  }
}

void series_set_add_note(SeriesSet *series_set, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *note = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  if (series_set->notes->len < MAX_NOTES &&
      !g_ptr_array_find_with_equal_func(series_set->notes, note, g_str_equal, nullptr))
    g_ptr_array_add(series_set->notes, g_steal_pointer(&note));
}

static int compare_times(const void *left, const void *right) {
  const Point *a = left, *b = right;
  return (a->time_s > b->time_s) - (a->time_s < b->time_s);
}

static void filter_and_sort_points(TimeSeries *series) {
  Point *points = series_get_points(series);
  size_t kept = 0;
  bool sorted = true;
  for (size_t i = 0; i < series->points->len; i++) {
    // Monitors write zero while a process is down.
    if (!(points[i].bytes >= 1 && points[i].bytes < MAX_BYTES)) continue;
    if (!(fabs(points[i].time_s) < MAX_TIME_S)) continue;
    if (kept > 0 && points[i].time_s < points[kept - 1].time_s) sorted = false;
    points[kept++] = points[i];
  }
  g_array_set_size(series->points, kept);
  if (!sorted) g_array_sort(series->points, compare_times);
}

bool series_set_finish(SeriesSet *series_set, GError **error) {
  size_t kept = 0;
  void **all = series_set->items->pdata;
  for (size_t i = 0; i < series_set->items->len; i++) {
    TimeSeries *series = all[i];
    if (series->runs->len == 0) filter_and_sort_points(series);
    if (series->points->len == 0) {
      g_hash_table_remove(series_set->by_name, series->name);
      continue;
    }
    all[i] = all[kept];
    all[kept++] = series;
  }
  g_ptr_array_set_size(series_set->items, (int)kept);
  return kept > 0 || fail(error, "it holds no memory samples");
}
