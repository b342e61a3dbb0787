#include "cli/timeseries/analysis/regression.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

typedef struct {
  double correlation_bins; // The correlation time of the AR(1) component.
  double white_fraction;   // Of the variance.
} Noise;

static const Noise noises[NOISE_MODELS] = {
    {1, 1},     {0.7, 0},   {1.5, 0},  {1.5, 0.5},  {3, 0},      {3, 0.3},  {3, 0.75},
    {7, 0},     {7, 0.2},   {7, 0.65}, {18, 0},     {18, 0.1},   {18, 0.5}, {50, 0},
    {50, 0.05}, {50, 0.35}, {200, 0},  {200, 0.02}, {200, 0.15},
};

// No real series has exactly one of our shapes. Counting this much as noise keeps a small model
// error on clean data from passing for a leak.
static constexpr double MODEL_ERROR_OF_RANGE = 0.004;
static constexpr double TOLERANCE_OF_RANGE = 0.002;
static constexpr double MODEL_ERROR_OF_SIZE = 0.0001;

static void whiten(const Regression *regression, const double *column, double *white) {
  double state = 0;
  for (size_t i = 0; i < regression->bins->count; i++) {
    double ar_coefficient = regression->ar_coefficient[i], gain = regression->gain[i],
           value = column[i];
    white[i] = (value - ar_coefficient * state) * regression->weight[i];
    // In this form, each step waits for only one product and one sum of the step before.
    state = ar_coefficient * (1 - gain) * state + gain * value;
  }
}

static int count_run_bins(const Bins *bins, size_t first) {
  return (int)(bins_find_run_end(bins, first) - first);
}

// Returns the logarithm of the length that `values` had.
static double normalise(double *values, int count) {
  double length = sqrt(vectors_dot(values, values, count));
  cblas_dscal(count, 1 / length, values, 1);
  return log(length);
}

// `noise_bytes` sets how much the bins' tolerance counts beside the noise.
static void start_filter(Regression *regression, const Noise *noise, double noise_bytes) {
  const Bins *bins = regression->bins;
  double autocorrelated_noise = 1 - noise->white_fraction, state_variance = 0, ones[MAX_BINS] = {};
  double correlation_time_s = noise->correlation_bins * bins->width_s;
  regression->log_weight = 0;
  for (size_t i = 0; i < bins->count; i++) {
    double ar_coefficient = 0;
    if (!bins->starts_run[i])
      ar_coefficient =
          exp(-fmax(bins->time_s[i] - bins->time_s[i - 1], bins->width_s / 4) / correlation_time_s);
    state_variance = ar_coefficient * ar_coefficient * state_variance +
                     (1 - ar_coefficient * ar_coefficient) * autocorrelated_noise +
                     pow(bins->slope_tolerance_bytes[i] / noise_bytes, 2);
    double tolerance =
        hypot(bins->tolerance_bytes[i], TOLERANCE_OF_RANGE * bins->range_bytes) / noise_bytes;
    double variance = state_variance + noise->white_fraction + tolerance * tolerance;
    regression->ar_coefficient[i] = ar_coefficient;
    regression->gain[i] = state_variance / variance;
    regression->weight[i] = 1 / sqrt(variance);
    state_variance *= 1 - regression->gain[i];
    regression->log_weight -= log(variance) / 2;
    ones[i] = 1;
  }
  whiten(regression, ones, regression->level);
  for (size_t first = 0; first < bins->count; first += count_run_bins(bins, first))
    regression->log_weight -= normalise(regression->level + first, count_run_bins(bins, first));

  // Noise that is correlated over most of a run mimics a trend, so it gets a lower prior.
  regression->log_weight -= log1p(pow(8 * correlation_time_s / bins->span_s, 2));
  if (noise->white_fraction == 1) regression->log_weight += log(4);
}

static void subtract_projection(int count, const double *direction, double *values,
                                double *amount) {
  *amount = vectors_dot(direction, values, count);
  vectors_add_scaled(values, direction, -*amount, count);
}

static void project_out(const Regression *regression, const double *column, Residual *residual,
                        double *amounts) {
  const Bins *bins = regression->bins;
  whiten(regression, column, residual->values);
  memset(residual->values + bins->count, 0, MAX_TERMS * sizeof(double));
  for (size_t first = 0, length; first < bins->count; first += length) {
    double level;
    length = count_run_bins(bins, first);
    subtract_projection((int)length, regression->level + first, residual->values + first, &level);
  }
  for (size_t i = 0; i < regression->term_count; i++)
    subtract_projection((int)regression->length, regression->basis[i].values, residual->values,
                        &amounts[i]);
}

void regression_residual(const Regression *regression, const double *column, Residual *residual) {
  double amounts[MAX_TERMS];
  project_out(regression, column, residual, amounts);
}

// A term's prior is one more observation, which says that its coefficient is zero. Returns the
// logarithm of the evidence penalty for the terms.
static double set_background(Regression *regression, const Background *background,
                             double noise_bytes) {
  const Bins *bins = regression->bins;
  double log_penalty = 0;
  regression->term_count = 0;
  regression->length = bins->count + background->count;
  for (size_t i = 0; i < background->count; i++) {
    Residual *residual = &regression->basis[i];
    project_out(regression, background->terms[i].values, residual, regression->triangle[i]);
    double prior_weight = noise_bytes / background->terms[i].prior_bytes;
    residual->values[bins->count + i] = prior_weight;
    double log_length = normalise(residual->values, (int)regression->length);
    regression->triangle[i][i] = exp(log_length);
    log_penalty += log(prior_weight) - log_length;
    regression->term_count++;
  }
  regression_residual(regression, bins->bytes, &regression->data);
  regression->sum_of_squares = regression_dot(regression, &regression->data, &regression->data);
  return log_penalty;
}

static double get_model_error_variance(const Bins *bins) {
  return pow(MODEL_ERROR_OF_RANGE * bins->range_bytes, 2) +
         pow(MODEL_ERROR_OF_SIZE * bins->typical_bytes, 2);
}

// The size of the noise, from third differences, which no smooth trend reaches.
static double estimate_noise_bytes(const Regression *regression) {
  const Bins *bins = regression->bins;
  double white[MAX_BINS], sum = 0;
  size_t count = 0, run_bins = 0;
  whiten(regression, bins->bytes, white);
  for (size_t i = 0; i < bins->count; i++) {
    run_bins = bins->starts_run[i] ? 0 : run_bins + 1;
    if (run_bins < 4) continue;
    sum += fabs(white[i] - 3 * white[i - 1] + 3 * white[i - 2] - white[i - 3]);
    count++;
  }
  double variance = count > 0 ? pow(sum / count, 2) * G_PI_2 / 20 : 0;
  return sqrt(variance + get_model_error_variance(bins));
}

void regression_start(Regression *regression, const Bins *bins, size_t noise_model,
                      const Background *background) {
  regression->bins = bins;
  regression->degrees_of_freedom = (double)(bins->count - bins->run_count);
  start_filter(regression, &noises[noise_model], INFINITY);
  for (int pass = 0; pass < 2; pass++)
    start_filter(regression, &noises[noise_model], estimate_noise_bytes(regression));
  regression->log_weight +=
      set_background(regression, background, estimate_noise_bytes(regression));
}

double regression_variance(const Regression *regression, double explained) {
  return fmax(0, regression->sum_of_squares - explained) / regression->degrees_of_freedom +
         get_model_error_variance(regression->bins);
}

double regression_log_evidence(const Regression *regression, double explained) {
  double variance = regression_variance(regression, explained);
  // Noise of more than a tenth of the process's size is possible, but seldom seen.
  double relative_variance = variance / pow(0.1 * regression->bins->typical_bytes, 2);
  return regression->log_weight - regression->degrees_of_freedom / 2 * log(variance) -
         2 * log1p(relative_variance);
}

void regression_solve(const Regression *regression, const double *column, double *coefficients) {
  Residual residual;
  project_out(regression, column, &residual, coefficients);
  if (regression->term_count == 0) return;
  cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)regression->term_count,
              regression->triangle[0], MAX_TERMS, coefficients, 1);
}
