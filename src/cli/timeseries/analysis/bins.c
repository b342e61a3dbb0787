#include "cli/timeseries/analysis/bins.h"

#include "cli/timeseries/analysis/statistics.h"

enum { TARGET_BINS = 200, MIN_BINS = 40, MAX_RUNS = 12, OUTLIER_WINDOW = 5, STEEP_BINS = 6 };

// A tiny process moves by this much when others map the same libraries.
static constexpr double MIN_GROWTH_BYTES = 128 << 10;

const Run *runs_find_newest(const GArray *runs) {
  const Run *newest = &g_array_index(runs, Run, 0);
  for (size_t i = 1; i < runs->len; i++) {
    const Run *run = &g_array_index(runs, Run, i);
    if (run->ended == newest->ended ? run->start_s >= newest->start_s : newest->ended) newest = run;
  }
  return newest;
}

static int compare_longest_first(const void *left, const void *right) {
  const Run *a = left, *b = right;
  return (a->count < b->count) - (a->count > b->count);
}

static GArray *choose_runs(const GArray *runs) {
  GArray *chosen = g_array_new(false, false, sizeof(Run));
  const Run *newest = runs_find_newest(runs);
  for (size_t i = 0; i < runs->len; i++) {
    const Run *run = &g_array_index(runs, Run, i);
    if (run != newest) g_array_append_vals(chosen, run, 1);
  }
  g_array_sort(chosen, compare_longest_first);
  g_array_set_size(chosen, MIN(chosen->len, MAX_RUNS - 1));
  return g_array_append_vals(chosen, newest, 1);
}

static double get_run_duration_s(const Point *points, const Run *run) {
  return points[run->first + run->count - 1].time_s - points[run->first].time_s;
}

// The end of the bin that starts at `first`. A short remainder joins the bin before it.
static size_t find_bin_end(const Point *points, size_t first, size_t end, double width_s) {
  if (points[end - 1].time_s - points[first].time_s < 1.3 * width_s) return end;
  size_t next = first + 1;
  while (next < end && points[next].time_s - points[first].time_s < width_s) next++;
  return next;
}

static size_t count_bins(const Point *points, const GArray *runs, double width_s) {
  size_t count = 0;
  for (size_t i = 0; i < runs->len; i++) {
    const Run *run = &g_array_index(runs, Run, i);
    size_t end = run->first + run->count;
    for (size_t at = run->first; at < end; at = find_bin_end(points, at, end, width_s)) count++;
  }
  return count;
}

static double choose_width_s(const Point *points, const GArray *runs, const Sawtooth *sawtooth) {
  double total_s = 0;
  for (size_t i = 0; i < runs->len; i++)
    total_s += get_run_duration_s(points, &g_array_index(runs, Run, i));
  double width_s = fmax(total_s / TARGET_BINS, 1e-6);
  // Long gaps leave most bins empty.
  for (int i = 0; i < 8 && count_bins(points, runs, width_s / 2) <= TARGET_BINS; i++) width_s /= 2;
  // A bin of whole sawtooth periods averages the sawtooth out.
  if (sawtooth->period_s > 0 && !sawtooth->smoothed && sawtooth->period_s < total_s / MIN_BINS)
    width_s = 0.999 * sawtooth->period_s * ceil(width_s / sawtooth->period_s);
  return width_s;
}

// The mean of the points, with the extreme fifth at each end moved in.
static Point compute_winsorized_mean(const Point *points, size_t count, GArray *scratch) {
  g_array_set_size(scratch, count);
  double *values = numbers_data(scratch), offset_s = 0, sum = 0;
  for (size_t i = 0; i < count; i++) {
    values[i] = points[i].bytes;
    offset_s += points[i].time_s - points[0].time_s;
  }
  size_t cut = (count + 2) / 5;
  double low = numbers_select(scratch, cut);
  double high = numbers_select(scratch, count - 1 - cut);
  for (size_t i = 0; i < count; i++) sum += CLAMP(values[i], low, high);
  return (Point){points[0].time_s + offset_s / count, sum / count};
}

// Replaces lone spikes by their neighbours' median, which leaves steps and slopes as they are.
static void remove_outliers(double *values, size_t count) {
  if (count < OUTLIER_WINDOW) return;
  g_autoptr(GArray) second_differences = numbers_new();
  for (size_t i = 1; i + 1 < count; i++)
    numbers_add(second_differences, fabs(values[i - 1] - 2 * values[i] + values[i + 1]));
  // Four deviations of normal noise. Taken from a high quantile, it preserves the edges of a
  // sawtooth.
  double tolerance = 4 * numbers_get_quantile(second_differences, 0.8) / 1.28 / sqrt(6);

  double smooth[MAX_BINS];
  for (size_t i = 0; i < count; i++) {
    // A running median of five, with the first and the last value repeated beyond the ends.
    smooth[i] = median_of_five(values[MAX(i, 2) - 2], values[MAX(i, 1) - 1], values[i],
                               values[MIN(i + 1, count - 1)], values[MIN(i + 2, count - 1)]);
  }
  // Tukey's rule for the end. At the start, a very low point is no outlier: processes begin small.
  size_t last = count - 1;
  smooth[last] =
      median_of_three(values[last], smooth[last - 1], 3 * smooth[last - 1] - 2 * smooth[last - 2]);
  smooth[0] = median_of_three(values[0], values[1], 4 * values[1] - 3 * values[2]);
  bool rising = values[2] - values[1] > tolerance / 2;
  if (values[0] < (rising ? 1 : 0.9) * smooth[0]) smooth[0] = values[0];
  for (size_t i = 0; i < count; i++)
    if (fabs(values[i] - smooth[i]) > tolerance) values[i] = smooth[i];
}

// The third largest drop from one bin to the next.
static double get_typical_drop_bytes(const double *values, size_t count) {
  g_autoptr(GArray) drops = numbers_new();
  for (size_t i = 1; i < count; i++) numbers_add(drops, values[i - 1] - values[i]);
  return drops->len < 3 ? 0 : numbers_select(drops, drops->len - 3);
}

static void compute_tolerances(Bins *bins, size_t first, size_t end, double drop_bytes) {
  const double *bytes = bins->bytes;
  g_autoptr(GArray) rises = numbers_new();
  for (size_t at = first + 1; at < end; at++) numbers_add(rises, bytes[at] - bytes[at - 1]);
  double typical_rise_bytes = 2 * numbers_get_mad(rises);
  typical_rise_bytes += numbers_get_median(rises);
  for (size_t at = first + 1; at + 1 < end; at++) {
    double rise = bytes[at] - bytes[at - 1];
    if (at <= first + STEEP_BINS) bins->tolerance_bytes[at - 1] = 0.2 * fabs(rise);
    // A first bin that is no lower than later dips is no sign of a quick warm-up.
    if (at == first + 1 && rise < drop_bytes) bins->tolerance_bytes[first] = fabs(rise);
    // The least of three leaves out jumps, which are modelled separately.
    rise = fmin(rise, bytes[at + 1] - bytes[at]);
    if (at > first + 1) rise = fmin(rise, bytes[at - 1] - bytes[at - 2]);
    bins->slope_tolerance_bytes[at] = 0.3 * fmax(0, rise - typical_rise_bytes);
  }
}

void bins_fill(Bins *bins, const Point *points, const GArray *runs, const Sawtooth *sawtooth) {
  g_autoptr(GArray) chosen = choose_runs(runs);
  g_autoptr(GArray) scratch = numbers_new();
  *bins = (Bins){.run_count = chosen->len, .age_origin_s = INFINITY};
  double width_s = choose_width_s(points, chosen, sawtooth);
  for (size_t i = 0; i < chosen->len; i++) {
    const Run *run = &g_array_index(chosen, Run, i);
    bins->age_origin_s = fmin(bins->age_origin_s, points[run->first].time_s - run->start_s);
  }

  for (size_t i = 0; i < chosen->len; i++) {
    const Run *run = &g_array_index(chosen, Run, i);
    size_t first_bin = bins->count, end = run->first + run->count;
    for (size_t at = run->first, next; at < end && bins->count < MAX_BINS; at = next) {
      next = find_bin_end(points, at, end, width_s);
      Point mean = compute_winsorized_mean(points + at, next - at, scratch);
      bins->time_s[bins->count] = mean.time_s;
      bins->age_s[bins->count] = fmax(0, mean.time_s - run->start_s - bins->age_origin_s);
      bins->bytes[bins->count] = mean.bytes;
      bins->span_s = fmax(bins->span_s, bins->age_s[bins->count]);
      bins->starts_run[bins->count++] = at == run->first;
    }
    double drop_bytes = get_typical_drop_bytes(bins->bytes + first_bin, bins->count - first_bin);
    remove_outliers(bins->bytes + first_bin, bins->count - first_bin);
    compute_tolerances(bins, first_bin, bins->count, fmax(1.5 * drop_bytes, sawtooth->depth_bytes));
  }

  g_array_set_size(scratch, 0);
  for (size_t i = 1; i < bins->count; i++)
    if (!bins->starts_run[i]) numbers_add(scratch, bins->time_s[i] - bins->time_s[i - 1]);
  bins->width_s = fmax(numbers_get_median(scratch), 1e-6);
  g_array_set_size(scratch, 0);
  g_array_append_vals(scratch, bins->bytes, bins->count);
  bins->typical_bytes = numbers_get_median(scratch);
  bins->min_growth_bytes = fmax(fmax(MIN_GROWTH_BYTES, 0.015 * bins->typical_bytes),
                                fmin(0.25 * sawtooth->depth_bytes, 0.08 * bins->typical_bytes));
  bins->range_bytes = numbers_get_quantile(scratch, 0.95) - numbers_get_quantile(scratch, 0.05);
}
