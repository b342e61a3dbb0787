#include "cli/timeseries/analysis/comparison.h"

#include "cli/support/record.h"

#include <math.h>

enum { BLOCK_COUNT = 8, MIN_BLOCK_COUNT = 4 };

// A smaller fraction of the level is no change, however certain it is.
static constexpr double MIN_CHANGE_FRACTION = 0.02;
// Too short a common range of ages, as a fraction of the shorter side, is not used.
static constexpr double MIN_OVERLAP_FRACTION = 0.1;

AgeSamples age_samples_new(void) {
  return (AgeSamples){records_new(sizeof(Point), nullptr), records_new(sizeof(Point), nullptr),
                      records_new(sizeof(Point), nullptr), records_new(sizeof(Point), nullptr)};
}

void age_samples_clear(AgeSamples *samples) {
  GArray *arrays[] = {samples->sizes, samples->peaks, samples->shared, samples->free_sizes};
  for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) g_array_unref(arrays[i]);
}

const char *outcome_get_name(Outcome outcome) {
  static const char *const names[] = {"unknown", "unchanged", "better", "worse", "mixed"};
  return names[outcome];
}

// `count` if the age is outside the range.
static size_t get_block(double age_s, double start_s, double end_s, size_t count) {
  if (age_s < start_s || age_s > end_s) return count;
  return age_s == end_s ? count - 1
                        : MIN(count - 1, (size_t)((age_s - start_s) / (end_s - start_s) * count));
}

void points_average_blocks(const GArray *points, double start_s, double end_s, size_t count,
                           double *means) {
  g_autofree size_t *counts = g_new0(size_t, count);
  for (size_t block = 0; block < count; block++) means[block] = NAN;
  RECORDS_EACH(const Point, point, points) {
    size_t block = get_block(point->time_s, start_s, end_s, count);
    if (block == count) continue;
    if (counts[block]++ == 0) means[block] = 0;
    means[block] += (point->bytes - means[block]) / (double)counts[block];
  }
}

// The 97.5th percentile of Student's t distribution.
static double get_t_quantile(size_t degrees_of_freedom) {
  static const double quantiles[BLOCK_COUNT] = {NAN,   12.706, 4.303, 3.182,
                                                2.776, 2.571,  2.447, 2.365};
  return quantiles[degrees_of_freedom];
}

typedef struct {
  double mean, slope; // The slope is for each block.
  double mean_margin, slope_margin;
} Line;

// Least squares through the blocks that are not NAN.
static Line fit_line(const double *values) {
  double count = 0, mean_index = 0, mean = 0, index_squares = 0, products = 0, squares = 0;
  for (int i = 0; i < BLOCK_COUNT; i++) {
    if (isnan(values[i])) continue;
    double index_deviation = i - mean_index, deviation = values[i] - mean;
    count++;
    mean_index += index_deviation / count;
    mean += deviation / count;
    index_squares += index_deviation * (i - mean_index);
    products += index_deviation * (values[i] - mean);
    squares += deviation * (values[i] - mean);
  }
  Line line = {count > 0 ? mean : NAN, count > 1 ? products / index_squares : NAN, NAN, NAN};
  if (count < MIN_BLOCK_COUNT) return line;
  // Neighbouring blocks are still correlated, so they count as half as many.
  double variance = 2 * fmax(0, squares - products * line.slope) / (count - 2);
  double quantile = get_t_quantile((size_t)count - 2);
  line.mean_margin = quantile * sqrt(variance / count);
  line.slope_margin = quantile * sqrt(variance / index_squares);
  return line;
}

// `min_change` is negative if a higher value is better.
static Measure make_measure(double before, double after, double margin, double min_change) {
  double change = after - before;
  Outcome outcome = isnan(change) || isnan(margin)                   ? OUTCOME_UNKNOWN
                    : fabs(change) <= fmax(margin, fabs(min_change)) ? OUTCOME_UNCHANGED
                    : change * min_change < 0                        ? OUTCOME_BETTER
                                                                     : OUTCOME_WORSE;
  return (Measure){{before, after}, {change, change - margin, change + margin}, outcome};
}

// Fits a line to each side, and then to their difference, which is returned.
static Line fit_sides(const Comparison *comparison, const GArray *before, const GArray *after,
                      Line *lines) {
  double means[SIDE_COUNT][BLOCK_COUNT], differences[BLOCK_COUNT];
  for (Side side = 0; side < SIDE_COUNT; side++)
    points_average_blocks(side == SIDE_BEFORE ? before : after,
                          comparison->middle_age_s + comparison->offsets_s[side],
                          comparison->end_age_s + comparison->offsets_s[side], BLOCK_COUNT,
                          means[side]);
  for (int i = 0; i < BLOCK_COUNT; i++)
    differences[i] = means[SIDE_AFTER][i] - means[SIDE_BEFORE][i];
  Line difference = fit_line(differences);
  for (Side side = 0; side < SIDE_COUNT; side++) {
    for (int i = 0; i < BLOCK_COUNT && !isnan(difference.mean); i++)
      if (isnan(differences[i])) means[side][i] = NAN;
    lines[side] = fit_line(means[side]);
  }
  return difference;
}

static Measure compare_means(const Comparison *comparison, const GArray *before,
                             const GArray *after, double min_change) {
  Line lines[SIDE_COUNT], difference = fit_sides(comparison, before, after, lines);
  return make_measure(lines[SIDE_BEFORE].mean, lines[SIDE_AFTER].mean, difference.mean_margin,
                      min_change);
}

// A maximum is uncertain by its distance from the highest value in any other block.
static Measure compare_peaks(const Comparison *comparison, const AgeSamples *const *sides,
                             double min_change) {
  double highest[SIDE_COUNT], margin = 0;
  for (Side side = 0; side < SIDE_COUNT; side++) {
    double maxima[BLOCK_COUNT + 1] = {}, first = 0, second = 0;
    RECORDS_EACH(const Point, point, sides[side]->peaks) {
      size_t block = get_block(point->time_s - comparison->offsets_s[side], comparison->start_age_s,
                               comparison->end_age_s, BLOCK_COUNT);
      maxima[block] = fmax(maxima[block], point->bytes);
    }
    for (int i = 0; i < BLOCK_COUNT; i++) {
      second = fmax(second, fmin(first, maxima[i]));
      first = fmax(first, maxima[i]);
    }
    highest[side] = first > 0 ? first : NAN;
    margin = second > 0 ? hypot(margin, first - second) : NAN;
  }
  return make_measure(highest[SIDE_BEFORE], highest[SIDE_AFTER], margin, min_change);
}

static void set_age_range(Comparison *comparison, const AgeSamples *const *sides) {
  double starts_s[SIDE_COUNT] = {INFINITY, INFINITY}, ends_s[SIDE_COUNT] = {-INFINITY, -INFINITY};
  for (Side side = 0; side < SIDE_COUNT; side++) {
    RECORDS_EACH(const Point, point, sides[side]->sizes) {
      starts_s[side] = fmin(starts_s[side], point->time_s);
      ends_s[side] = fmax(ends_s[side], point->time_s);
    }
  }
  double start_s = fmax(starts_s[0], starts_s[1]), end_s = fmin(ends_s[0], ends_s[1]);
  double shorter_s = fmin(ends_s[0] - starts_s[0], ends_s[1] - starts_s[1]);
  comparison->is_equal_age = end_s - start_s >= MIN_OVERLAP_FRACTION * shorter_s;
  if (!comparison->is_equal_age) {
    memcpy(comparison->offsets_s, starts_s, sizeof starts_s);
    start_s = 0;
    end_s = shorter_s;
  }
  comparison->start_age_s = start_s;
  comparison->middle_age_s = (start_s + end_s) / 2;
  comparison->end_age_s = end_s;
}

Comparison comparison_build(const AgeSamples *const sides[SIDE_COUNT]) {
  Comparison comparison = {};
  set_age_range(&comparison, sides);
  const AgeSamples *before = sides[SIDE_BEFORE], *after = sides[SIDE_AFTER];
  Line lines[SIDE_COUNT], difference = fit_sides(&comparison, before->sizes, after->sizes, lines);
  double min_bytes = MIN_CHANGE_FRACTION * lines[SIDE_BEFORE].mean;
  double window_s = comparison.end_age_s - comparison.middle_age_s;
  double blocks_per_hour = BLOCK_COUNT * HOUR_S / window_s;

  Measure *measures = comparison.measures;
  measures[MEASURE_LEVEL] = compare_means(&comparison, before->sizes, after->sizes, min_bytes);
  measures[MEASURE_GROWTH] = make_measure(
      lines[SIDE_BEFORE].slope * blocks_per_hour, lines[SIDE_AFTER].slope * blocks_per_hour,
      difference.slope_margin * blocks_per_hour, min_bytes * HOUR_S / window_s);
  measures[MEASURE_PEAK] = compare_peaks(&comparison, sides, min_bytes);
  measures[MEASURE_SHARING] = compare_means(&comparison, before->shared, after->shared, -min_bytes);
  measures[MEASURE_FREE] =
      compare_means(&comparison, before->free_sizes, after->free_sizes, min_bytes);

  bool has_outcome[OUTCOME_MIXED] = {};
  for (MeasureKind kind = 0; kind <= MEASURE_PEAK; kind++)
    has_outcome[measures[kind].outcome] = true;
  comparison.outcome = measures[MEASURE_LEVEL].outcome == OUTCOME_UNKNOWN          ? OUTCOME_UNKNOWN
                       : has_outcome[OUTCOME_BETTER] && has_outcome[OUTCOME_WORSE] ? OUTCOME_MIXED
                       : has_outcome[OUTCOME_BETTER]                               ? OUTCOME_BETTER
                       : has_outcome[OUTCOME_WORSE] ? OUTCOME_WORSE
                                                    : OUTCOME_UNCHANGED;
  return comparison;
}
