// Generalised least squares on bins, for one assumption about their noise.
//
// The noise is an AR(1) process plus white noise. A column is first
// whitened, then cleared of each run's own level and of the background: terms such as cycles that
// are not in question. Plain dot products of such columns are then valid statistics.
#pragma once

#include "cli/timeseries/analysis/bins.h"
#include "cli/timeseries/analysis/vectors.h"

enum { MAX_TERMS = 40, NOISE_MODELS = 19 };

typedef struct {
  double values[MAX_BINS];
  double prior_bytes; // The standard deviation of its coefficient, before the data is seen.
} Term;

typedef struct {
  size_t count;
  Term terms[MAX_TERMS];
} Background;

// One value for each bin, then one for each background term's prior.
typedef struct {
  double values[MAX_BINS + MAX_TERMS];
} Residual;

typedef struct {
  const Bins *bins;
  double ar_coefficient[MAX_BINS], gain[MAX_BINS],
      weight[MAX_BINS];   // The Kalman filter that whitens.
  double level[MAX_BINS]; // A whitened constant, of length 1 within each run.
  size_t term_count;
  Residual basis[MAX_TERMS];
  double triangle[MAX_TERMS][MAX_TERMS]; // The terms are basis * triangle.
  size_t length;
  Residual data;
  double degrees_of_freedom; // Degrees of freedom.
  double sum_of_squares;     // What the background leaves unexplained.
  double log_weight;         // The part of the evidence that all models share.
} Regression;

// `noise_model` is below NOISE_MODELS.
void regression_start(Regression *regression, const Bins *bins, size_t noise_model,
                      const Background *background);

// What the levels and the background leave of a column, which has a value for each bin.
void regression_residual(const Regression *regression, const double *column, Residual *residual);

static inline double regression_dot(const Regression *regression, const Residual *a,
                                    const Residual *b) {
  return vectors_dot(a->values, b->values, regression->length);
}

// The logarithm of the evidence for a fit that explains `explained` of the squares.
double regression_log_evidence(const Regression *regression, double explained);

// The noise variance that is left by such a fit.
double regression_variance(const Regression *regression, double explained);

// The coefficients of the background terms that best explain `column`.
void regression_solve(const Regression *regression, const double *column, double *coefficients);
