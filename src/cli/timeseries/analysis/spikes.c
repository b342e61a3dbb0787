#include "cli/timeseries/analysis/spikes.h"

#include "cli/support/record.h"
#include "cli/timeseries/analysis/statistics.h"

// A spike is above both of these.
static constexpr double MIN_RISE_BYTES = 8 << 20;
static constexpr double MIN_RISE_FRACTION = 0.2;
enum { MIN_BLOCK_POINTS = 9, BLOCKS_PER_RUN = 20, MIN_RISE_DEVIATIONS = 6 };

// The index of the first of `count` items, `size` bytes apart, whose time is at least `time_s`.
static size_t find_time_index(const double *times, size_t count, size_t size, double time_s) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    size_t middle = (low + high) / 2;
    if (*(const double *)(const void *)((const char *)times + middle * size) < time_s)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

double *run_get_peak_bytes(const TimeSeries *series, const Run *run, int **pids) {
  const Point *points = series_get_points(series) + run->first;
  double *bytes = g_new(double, run->count);
  *pids = g_new(int, run->count);
  for (size_t i = 0; i < run->count; i++) {
    bytes[i] = points[i].bytes;
    (*pids)[i] = run->pid;
  }
  RECORDS_EACH(const Peak, peak, series->peaks) {
    if ((run->pid && peak->pid != run->pid) || peak->time_s < points[0].time_s) continue;
    size_t i = find_time_index(&points->time_s, run->count, sizeof *points, peak->time_s);
    if (i == run->count || peak->bytes <= bytes[i]) continue;
    bytes[i] = peak->bytes;
    (*pids)[i] = peak->pid;
  }
  return bytes;
}

static size_t get_block_point_count(const Run *run) {
  return MAX(MIN_BLOCK_POINTS, run->count / BLOCKS_PER_RUN);
}

// The level at each block of points: the higher median of the blocks beside it, so that neither a
// jump nor steady growth passes for a spike.
static double *compute_levels(const Point *points, size_t count, size_t block_points) {
  size_t block_count = (count + block_points - 1) / block_points;
  g_autofree double *medians = g_new(double, block_count);
  g_autoptr(GArray) values = numbers_new();
  for (size_t block = 0; block < block_count; block++) {
    g_array_set_size(values, 0);
    for (size_t i = block * block_points; i < MIN(count, (block + 1) * block_points); i++)
      numbers_add(values, points[i].bytes);
    medians[block] = numbers_get_median(values);
  }
  double *levels = g_new(double, block_count);
  for (size_t block = 0; block < block_count; block++)
    levels[block] = fmax(medians[MAX(block, 1) - 1], medians[MIN(block + 1, block_count - 1)]);
  return levels;
}

static void add_run_spikes(const TimeSeries *series, const Run *run, double min_rise_bytes,
                           GArray *spikes) {
  const Point *points = series_get_points(series) + run->first;
  g_autofree int *pids = nullptr;
  g_autofree double *bytes = run_get_peak_bytes(series, run, &pids);
  size_t block_points = get_block_point_count(run), first_spike_index = spikes->len;
  g_autofree double *levels = compute_levels(points, run->count, block_points);
  for (size_t i = 0; i < run->count; i++) {
    double level_bytes = levels[i / block_points];
    double threshold_bytes = fmax(min_rise_bytes, MIN_RISE_FRACTION * level_bytes);
    if (bytes[i] - level_bytes < threshold_bytes) continue;
    size_t first = i, top = i;
    for (; i < run->count; i++) {
      if (bytes[i] > bytes[top]) top = i;
      if (points[i].bytes - level_bytes < fmax(threshold_bytes, bytes[top] - level_bytes) / 2)
        break;
    }
    if (i == run->count) break; // It has not come down, so it may be growth.
    Spike spike = {points[top].time_s, points[MAX(first, 1) - 1].time_s, points[i].time_s,
                   bytes[top],         bytes[top] - level_bytes,         pids[top]};
    // The fall of one spike can span two samples.
    Spike *previous =
        spikes->len > first_spike_index ? &g_array_index(spikes, Spike, spikes->len - 1) : nullptr;
    if (previous && previous->end_s == spike.start_s && previous->pid == spike.pid &&
        spike.rise_bytes < previous->rise_bytes / 2)
      previous->end_s = spike.end_s;
    else
      g_array_append_val(spikes, spike);
  }
}

Point *spikes_remove(const TimeSeries *series, const GArray *runs) {
  Point *result = nullptr;
  RECORDS_EACH(const Run, run, runs) {
    const Point *points = series_get_points(series) + run->first;
    size_t block_points = get_block_point_count(run);
    g_autofree double *levels = compute_levels(points, run->count, block_points);
    for (size_t first = 1, end; first < run->count; first = end + 1) {
      double level_bytes = levels[first / block_points];
      double threshold_bytes = level_bytes + fmax(MIN_RISE_BYTES, MIN_RISE_FRACTION * level_bytes);
      for (end = first; end < run->count && points[end].bytes > threshold_bytes;) end++;
      if (end == first || end == run->count || end - first > block_points) continue;
      if (!result) result = g_memdup2(series->points->data, series->points->len * sizeof(Point));
      double base_bytes = fmin(points[first - 1].bytes, points[end].bytes);
      for (size_t i = first; i < end; i++) result[run->first + i].bytes = base_bytes;
    }
  }
  return result;
}

GArray *spikes_find(const Classification *classification) {
  GArray *spikes = records_new(sizeof(Spike), nullptr);
  if (classification->series->is_available) return spikes;
  double min_rise_bytes =
      fmax(MIN_RISE_BYTES, fmin(MIN_RISE_DEVIATIONS * classification->noise_bytes,
                                classification->current_bytes / 2)) +
      classification->sawtooth.depth_bytes + classification->daily_bytes;
  RECORDS_EACH(const Run, run, classification->runs)
    add_run_spikes(classification->series, run, min_rise_bytes, spikes);
  records_sort(spikes, (RecordField)RECORD_FIELD(Spike, time_s), SORT_ASCENDING);
  return spikes;
}

void spikes_attribute(GArray *spikes, const GArray *parts) {
  if (parts->len == 0) return;
  const Spike *all = (const Spike *)(void *)parts->data;
  RECORDS_EACH(Spike, spike, spikes) {
    if (spike->pid) continue;
    double rise_bytes = 0;
    for (size_t i = find_time_index(&all->time_s, parts->len, sizeof *all, spike->start_s);
         i < parts->len && all[i].time_s <= spike->end_s; i++) {
      if (all[i].rise_bytes <= rise_bytes) continue;
      rise_bytes = all[i].rise_bytes;
      spike->pid = all[i].pid;
    }
  }
}
