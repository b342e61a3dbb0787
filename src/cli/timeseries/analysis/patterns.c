#include "cli/timeseries/analysis/patterns.h"

#include "cli/timeseries/analysis/shapes.h"
#include "cli/timeseries/analysis/statistics.h"

#include <math.h>
#include <string.h>

// In variances of the noise: chance reaches about half of these among all positions and periods.
static constexpr double JUMP_SIGNIFICANCE = 25;
static constexpr double CYCLE_SIGNIFICANCE = 36;
static constexpr double MIN_JUMP_FRACTION = 0.015;

// Memory that goes up in this many jumps is growing, and the jumps are how it grows.
enum { STAIRCASE_JUMPS = 4, EDGE_BINS = 3 };

typedef struct {
  Background background;
  Regression regression;
} Search;

static double *add_term(Background *background, double prior_bytes) {
  Term *term = &background->terms[background->count++];
  term->prior_bytes = prior_bytes;
  return term->values;
}

static void sample_jump(const Bins *bins, size_t at, double *column) {
  bool after = false;
  for (size_t i = 0; i < bins->count; i++) {
    after = i == at || (after && !bins->starts_run[i]);
    column[i] = after;
  }
}

static void sample_wave(const Bins *bins, double period_s, double *sine, double *cosine) {
  for (size_t i = 0; i < bins->count; i++)
    sincos(2 * G_PI * (bins->time_s[i] - bins->time_s[0]) / period_s, &sine[i], &cosine[i]);
}

// Where runs start in step with a cycle, as with a nightly restart, the cycle is the runs' shape.
static bool is_in_phase_with_restarts(const Bins *bins, double period_s) {
  double x = 0, y = 0;
  for (size_t i = 0; i < bins->count; i++) {
    double angle = 2 * G_PI * (bins->time_s[i] - bins->age_s[i]) / period_s;
    x += cos(angle);
    y += sin(angle);
  }
  return bins->run_count > 1 && bins->span_s < 1.5 * period_s &&
         hypot(x, y) > 0.8 * (double)bins->count;
}

static void add_cycle(Background *background, const Bins *bins, double period_s, int harmonics,
                      double fraction) {
  for (int harmonic = 1; harmonic <= harmonics; harmonic++) {
    double prior_bytes = fraction * bins->typical_bytes / (harmonic * harmonic);
    double *sine = add_term(background, prior_bytes);
    sample_wave(bins, period_s / harmonic, sine, add_term(background, prior_bytes));
  }
}

void patterns_background(const Patterns *patterns, const Bins *bins, double daily_fraction,
                         Background *background) {
  background->count = 0;
  for (size_t i = 0; i < patterns->jump_count; i++)
    sample_jump(bins, patterns->jump_bins[i], add_term(background, bins->typical_bytes));
  if (patterns->cycle_s > 0) add_cycle(background, bins, patterns->cycle_s, CYCLE_HARMONICS, 0.1);
  if (daily_fraction > 0 && !is_in_phase_with_restarts(bins, DAY_S))
    add_cycle(background, bins, DAY_S, DAILY_HARMONICS, daily_fraction);
}

// Fits the patterns so far and a free trend, under the noise model that suits them best.
static void refit(Search *search, const Patterns *patterns, const Bins *bins) {
  patterns_background(patterns, bins, bins->span_s > DAY_S ? 0.05 : 0, &search->background);
  static const double scales[] = {0.005, 0.03, 0.15, 0.7, 100};
  for (size_t i = 0; i < G_N_ELEMENTS(scales); i++) {
    Shape shape = {.kind = SHAPE_EXPONENTIAL,
                   .scale_s = scales[i] * bins->span_s,
                   .factor = fmax(1, scales[i])};
    shape_sample(&shape, bins, add_term(&search->background, bins->typical_bytes));
  }
  size_t best = 0;
  double best_evidence = -INFINITY;
  for (size_t noise = 0; noise < NOISE_MODELS; noise++) {
    regression_start(&search->regression, bins, noise, &search->background);
    double evidence = regression_log_evidence(&search->regression, 0);
    if (evidence > best_evidence) {
      best_evidence = evidence;
      best = noise;
    }
  }
  regression_start(&search->regression, bins, best, &search->background);
}

// The squares that `column` would explain.
static double compute_explained_squares(const Regression *regression, const double *column) {
  Residual residual;
  regression_residual(regression, column, &residual);
  double length = regression_dot(regression, &residual, &residual);
  return length > 1e-9 ? pow(regression_dot(regression, &residual, &regression->data), 2) / length
                       : 0;
}

static double get_change_bytes(const Bins *bins, size_t at) {
  return bins->bytes[at] - bins->bytes[at - 1];
}

static bool is_jump_candidate(const Bins *bins, size_t at, const Sawtooth *sawtooth) {
  for (size_t i = at + 1 - EDGE_BINS; i <= at + 1; i++)
    if (bins->starts_run[i]) return false;
  double change = get_change_bytes(bins, at);
  bool tooth = change < 0 && -change < 1.5 * sawtooth->depth_bytes;
  return !tooth && fabs(change) > MIN_JUMP_FRACTION * bins->typical_bytes / 2;
}

// The squares that the same change would explain if it took several bins.
static double compute_ramp_explained_squares(const Regression *regression, size_t at,
                                             const double *jump) {
  double ramp[MAX_BINS];
  memcpy(ramp, jump, sizeof ramp);
  for (size_t i = at - EDGE_BINS; i < MIN(at + EDGE_BINS, regression->bins->count); i++)
    if (i < at || jump[i] > 0) ramp[i] = (double)(i + EDGE_BINS - at) / (2 * EDGE_BINS - 1);
  return compute_explained_squares(regression, ramp);
}

static bool add_best_jump(const Search *search, Patterns *patterns, const Sawtooth *sawtooth) {
  const Bins *bins = search->regression.bins;
  double best = 0, column[MAX_BINS];
  for (size_t at = EDGE_BINS; at + 1 < bins->count; at++) {
    if (!is_jump_candidate(bins, at, sawtooth)) continue;
    bool known = false;
    for (size_t i = 0; i < patterns->jump_count; i++) known |= patterns->jump_bins[i] == at;
    if (known) continue;
    sample_jump(bins, at, column);
    double explained = compute_explained_squares(&search->regression, column);
    if (explained <= best ||
        explained < compute_ramp_explained_squares(&search->regression, at, column))
      continue;
    best = explained;
    patterns->jump_bins[patterns->jump_count] = at;
  }
  if (best < JUMP_SIGNIFICANCE * regression_variance(&search->regression, best)) return false;
  patterns->jump_count++;
  return true;
}

static int compare_bins(const void *left, const void *right) {
  size_t a = *(const size_t *)left, b = *(const size_t *)right;
  return (a > b) - (a < b);
}

static bool are_isolated_jumps(Patterns *patterns, const Bins *bins) {
  qsort(patterns->jump_bins, patterns->jump_count, sizeof(size_t), compare_bins);
  int balance = 0;
  for (size_t i = 0; i < patterns->jump_count; i++)
    if (i == 0 || patterns->jump_bins[i] > patterns->jump_bins[i - 1] + 1)
      balance += get_change_bytes(bins, patterns->jump_bins[i]) > 0 ? 1 : -1;
  return patterns->jump_count < MAX_JUMPS && abs(balance) < STAIRCASE_JUMPS;
}

static double get_extent_s(const Bins *bins) {
  return values_get_range(bins->time_s, bins->count);
}

// Tries from `first` to `last` cycles in the span, and keeps the best in `cycles` and `explained`.
static void scan_cycles(const Regression *regression, double first, double last, double step,
                        double *cycles, double *explained) {
  for (int i = 0; first + i * step <= last; i++) {
    double sine[MAX_BINS], cosine[MAX_BINS];
    sample_wave(regression->bins, get_extent_s(regression->bins) / (first + i * step), sine,
                cosine);
    double both =
        compute_explained_squares(regression, sine) + compute_explained_squares(regression, cosine);
    if (both <= *explained) continue;
    *explained = both;
    *cycles = first + i * step;
  }
}

static double find_cycle_s(const Regression *regression) {
  const Bins *bins = regression->bins;
  // Faster cycles pass for noise and do no harm; slower ones cannot be told from a trend.
  double cycles = 0, explained = 0;
  scan_cycles(regression, 2, fmin(60, get_extent_s(bins) / bins->width_s / 3), 0.25, &cycles,
              &explained);
  if (explained < CYCLE_SIGNIFICANCE * regression_variance(regression, explained)) return 0;
  scan_cycles(regression, cycles - 0.2, cycles + 0.2, 0.02, &cycles, &explained);
  // The daily cycle is always allowed for.
  bool daily = fabs(cycles - get_extent_s(bins) / DAY_S) < 0.2;
  return daily || is_in_phase_with_restarts(bins, get_extent_s(bins) / cycles)
             ? 0
             : get_extent_s(bins) / cycles;
}

static void find_jumps(Search *search, Patterns *patterns, const Bins *bins,
                       const Sawtooth *sawtooth) {
  patterns->jump_count = 0;
  do refit(search, patterns, bins);
  while (patterns->jump_count < MAX_JUMPS && add_best_jump(search, patterns, sawtooth));
  if (are_isolated_jumps(patterns, bins)) return;
  patterns->jump_count = 0;
  refit(search, patterns, bins);
}

void patterns_find(Patterns *patterns, const Bins *bins, const Sawtooth *sawtooth) {
  g_autofree Search *search = g_new(Search, 1);
  *patterns = (Patterns){};
  find_jumps(search, patterns, bins, sawtooth);
  patterns->cycle_s = find_cycle_s(&search->regression);
  // A cycle can hide a jump, or pass for several.
  if (patterns->cycle_s > 0) find_jumps(search, patterns, bins, sawtooth);
}
