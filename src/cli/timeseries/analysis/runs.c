#include "cli/timeseries/analysis/runs.h"

#include "cli/timeseries/analysis/statistics.h"

typedef struct {
  size_t index; // The first point after it.
  double before_bytes;
  double after_bytes;
} Drop;

enum { EDGE_POINTS = 4, SPREAD_SAMPLES = 4096, MAX_NOISE_LAG = 16, DIP_POINTS = 20 };
enum { MAX_SMOOTHED_PERIODS = 400 };

static constexpr double MIN_DROP_FRACTION = 0.03;
static constexpr double MIN_DROP_DEVIATIONS = 6;

static double get_drop_bytes(const Drop *drop) {
  return drop->before_bytes - drop->after_bytes;
}

static double get_median_level(const Point *points, size_t first) {
  return median_of_three(points[first].bytes, points[first + 1].bytes, points[first + 2].bytes);
}

// Noise over `lag` points, from second differences, which a steady trend does not reach.
static double estimate_noise_bytes(const Point *points, size_t count, size_t lag) {
  g_autoptr(GArray) second_differences = numbers_new();
  for (size_t i = lag; i + lag < count; i += 1 + count / SPREAD_SAMPLES)
    numbers_add(second_differences,
                points[i - lag].bytes - 2 * points[i].bytes + points[i + lag].bytes);
  return numbers_get_mad(second_differences) / sqrt(6);
}

static bool is_steepest_nearby(const Point *points, size_t at) {
  double step = points[at - 1].bytes - points[at].bytes;
  for (size_t i = at - 2; i <= at + 2; i++) {
    double other = points[i - 1].bytes - points[i].bytes;
    if (i < at ? other >= step : other > step) return false;
  }
  return true;
}

// Whether a sudden rise in [first, end) mirrors the drop: then the two are a burst or a dropout.
static bool is_mirrored(const Point *points, size_t first, size_t end, const Drop *drop,
                        bool at_once) {
  for (size_t i = first; i < end; i++) {
    if (at_once && points[i].bytes - points[i - 1].bytes < 0.7 * get_drop_bytes(drop)) continue;
    double low_bytes = get_median_level(points, i - 4);
    if (get_median_level(points, i) - low_bytes > 0.7 * get_drop_bytes(drop) &&
        fabs(low_bytes - drop->after_bytes) < 0.4 * get_drop_bytes(drop))
      return true;
  }
  return false;
}

static GArray *find_drops(const Point *points, size_t count) {
  GArray *drops = g_array_new(false, false, sizeof(Drop));
  double noise = G_SQRT2 * estimate_noise_bytes(points, count, 1);
  size_t previous = 0;
  for (size_t i = EDGE_POINTS; i + EDGE_POINTS <= count; i++) {
    double least = fmax(MIN_DROP_FRACTION * points[i - 1].bytes, MIN_DROP_DEVIATIONS * noise);
    if (points[i - 1].bytes - points[i].bytes < least / 2 || !is_steepest_nearby(points, i))
      continue;
    // Monitors average, so one point may lie part of the way down.
    Drop drop = {i, fmax(get_median_level(points, i - 4), get_median_level(points, i - 3)),
                 fmin(get_median_level(points, i), get_median_level(points, i + 1))};
    if (get_drop_bytes(&drop) < least) continue;
    if (!is_mirrored(points, previous + 2 * EDGE_POINTS, i - 2, &drop, false) &&
        !is_mirrored(points, i + EDGE_POINTS + 1, MIN(count - 2, i + DIP_POINTS), &drop, true))
      g_array_append_val(drops, drop);
    previous = i;
  }
  return drops;
}

// A drop is measured a point short of each end, so a tooth is a little deeper.
static double get_sawtooth_depth_bytes(const Drop *drop, size_t points) {
  return get_drop_bytes(drop) * (1 + 2.5 / fmax(5, (double)points - 3));
}

// Describes the typical drop in `tooth`, and says whether such drops are a collector's.
static bool is_sawtooth(const Point *points, const GArray *drops, Sawtooth *tooth) {
  g_autoptr(GArray) periods = numbers_new();
  g_autoptr(GArray) lengths = numbers_new();
  g_autoptr(GArray) depths = numbers_new();
  g_autoptr(GArray) shares = numbers_new();
  g_autoptr(GArray) halfway = numbers_new();
  for (size_t i = 1; i < drops->len; i++) {
    const Drop *from = &g_array_index(drops, Drop, i - 1), *to = from + 1;
    numbers_add(periods, points[to->index].time_s - points[from->index].time_s);
    numbers_add(lengths, to->index - from->index);
    numbers_add(depths, get_sawtooth_depth_bytes(to, to->index - from->index));
    numbers_add(shares, get_drop_bytes(to) / to->before_bytes);
    double middle = get_median_level(points, (from->index + to->index) / 2 - 1);
    numbers_add(halfway, (middle - from->after_bytes) / get_drop_bytes(to));
  }
  *tooth = (Sawtooth){numbers_get_median(periods), numbers_get_median(depths), nullptr};
  double fraction = numbers_get_median(shares), period_s = tooth->period_s;
  if (numbers_get_median(lengths) < 10 && (fraction < 0.25 || period_s < 1.5 * HOUR_S)) return true;
  if (drops->len >= 8 && period_s < 10 * MINUTE_S) return true;
  // Garbage piles up at a steady rate; a new process grows fastest at first.
  if (numbers_get_median(halfway) > 0.62 && fraction > 0.15) return false;
  return (period_s <= 1.05 * HOUR_S && fraction < 0.5) || (drops->len >= 8 && fraction < 0.12) ||
         (drops->len >= 10 && fraction < 0.2 && period_s < 6.3 * HOUR_S);
}

// Replaces the garbage that each tooth piles up by the average amount.
static Point *smooth_sawtooth(const Point *points, size_t count, const GArray *drops,
                              const Sawtooth *tooth) {
  Point *smoothed = g_memdup2(points, count * sizeof *points);
  size_t first = 0;
  double total_bytes = 0, typical_rate = tooth->depth_bytes / tooth->period_s;
  for (size_t i = 0; i <= drops->len; i++) {
    const Drop *drop = i < drops->len ? &g_array_index(drops, Drop, i) : nullptr;
    size_t end = drop ? drop->index : count;
    double length_s = points[end - 1].time_s - points[first].time_s;
    double depth_bytes = tooth->depth_bytes, period_s = tooth->period_s;
    if (drop && get_drop_bytes(drop) < 2 * depth_bytes)
      depth_bytes = get_sawtooth_depth_bytes(drop, end - first);
    // A stretch that is long for its depth holds teeth whose drops were lost in the noise.
    double teeth = fmax(1, round(length_s * typical_rate / depth_bytes));
    if (drop && i > 0 && length_s > 0) period_s = length_s / teeth;
    if (drop && i == 0) period_s = fmax(period_s, length_s / teeth);
    for (size_t at = first; first < end; first++) {
      double since_s =
          drop ? period_s - fmod(points[end - 1].time_s - points[first].time_s, 1.001 * period_s)
               : fmod(points[first].time_s - points[at].time_s, 1.2 * period_s);
      double garbage = depth_bytes * since_s / period_s;
      smoothed[first].bytes -= garbage;
      total_bytes += garbage;
    }
  }
  for (size_t i = 0; i < count; i++)
    smoothed[i].bytes = fmax(1, smoothed[i].bytes + total_bytes / (double)count);
  return smoothed;
}

static void remove_sawtooth_drops(const Point *points, size_t count, GArray *drops,
                                  Sawtooth *sawtooth) {
  Sawtooth tooth;
  // Major collections may stand out from minor ones as restarts do from both.
  while (drops->len >= 2 && is_sawtooth(points, drops, &tooth)) {
    // Teeth are levelled only if they were found all along the series, and are too few to average.
    double teeth = (points[count - 1].time_s - points[0].time_s) / tooth.period_s;
    if (sawtooth->period_s == 0 && drops->len > 0.7 * teeth && teeth < MAX_SMOOTHED_PERIODS &&
        count / drops->len >= 2 * EDGE_POINTS)
      sawtooth->smoothed = smooth_sawtooth(points, count, drops, &tooth);
    sawtooth->period_s = tooth.period_s;
    sawtooth->depth_bytes = tooth.depth_bytes;
    size_t kept = 0;
    for (size_t i = 0; i < drops->len; i++) {
      Drop drop = g_array_index(drops, Drop, i);
      if (get_drop_bytes(&drop) > 2 * tooth.depth_bytes) g_array_index(drops, Drop, kept++) = drop;
    }
    g_array_set_size(drops, kept);
  }
}

// The first run may be older than the series. Its age is that at which the next run was as large.
static void estimate_first_run_start(const Point *points, GArray *runs, double noise) {
  Run *first = &g_array_index(runs, Run, 0), *reference = first + 1;
  for (Run *run = reference; run < first + runs->len; run++)
    if (run->count > reference->count) reference = run;
  if (reference->count < EDGE_POINTS) return;
  double start_bytes = get_median_level(points, 0);
  double model_start_bytes = get_median_level(points, reference->first);
  double growth_bytes =
      get_median_level(points, reference->first + reference->count - 3) - model_start_bytes;
  if (start_bytes - model_start_bytes < fmax(4 * noise, 0.15 * growth_bytes)) return;
  size_t i = reference->first;
  while (i + 3 < reference->first + reference->count && get_median_level(points, i) < start_bytes)
    i++;
  first->start_s -= points[i].time_s - reference->start_s;
}

// Whether a moderate drop is half made up for within a sliver of the series, as a dip in load is.
static bool is_transient_drop(const Point *points, size_t count, const Drop *drop) {
  if (get_drop_bytes(drop) > 0.35 * drop->before_bytes) return false;
  for (size_t i = drop->index; i < MIN(count - 2, drop->index + count / 50); i++)
    if (get_median_level(points, i) > drop->after_bytes + get_drop_bytes(drop) / 2) return true;
  return false;
}

GArray *runs_find(const TimeSeries *series, Sawtooth *sawtooth) {
  *sawtooth = (Sawtooth){};
  if (series->runs->len > 0) return g_array_copy(series->runs);

  const Point *points = series_get_points(series);
  size_t count = series->points->len;
  g_autoptr(GArray) drops = find_drops(points, count);
  remove_sawtooth_drops(points, count, drops, sawtooth);
  if (sawtooth->smoothed) points = sawtooth->smoothed;

  GArray *runs = g_array_new(false, false, sizeof(Run));
  // The lag must be short beside a run, or the runs themselves would count as noise.
  double autocorrelated_noise =
      estimate_noise_bytes(points, count, CLAMP(count / (drops->len + 1) / 8, 1, MAX_NOISE_LAG));
  size_t first = 0;
  for (size_t i = 0; i < drops->len; i++) {
    const Drop *drop = &g_array_index(drops, Drop, i);
    double growth_bytes = drop->before_bytes - get_median_level(points, first);
    if (get_drop_bytes(drop) < 0.5 * growth_bytes || drop->index < first + EDGE_POINTS) continue;
    // With little growth before it to undo, a drop must stand well clear of the slow noise.
    bool undoes_growth =
        get_drop_bytes(drop) < 1.5 * growth_bytes && drop->index - first > DIP_POINTS;
    if (get_drop_bytes(drop) < (undoes_growth ? 3 : MIN_DROP_DEVIATIONS) * autocorrelated_noise &&
        get_drop_bytes(drop) < 0.17 * drop->before_bytes)
      continue;
    if (growth_bytes < get_drop_bytes(drop) / 2 && is_transient_drop(points, count, drop)) continue;
    Run run = {first, drop->index - first, points[first].time_s, true, series->pid};
    g_array_append_val(runs, run);
    first = drop->index;
  }
  Run last = {first, count - first, points[first].time_s, false, series->pid};
  g_array_append_val(runs, last);
  if (runs->len > 1) estimate_first_run_start(points, runs, estimate_noise_bytes(points, count, 1));
  return runs;
}
