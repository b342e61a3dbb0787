// The posterior distribution over models of a series. A model is a sum of a few shapes.
//
// This is Bayesian model averaging: a model's weight is its prior times the likelihood,
// integrated over its amplitudes, summed over models of the noise and of the daily cycle. An extra
// shape therefore gains weight only if the data supports it.
#pragma once

#include "cli/timeseries/analysis/patterns.h"
#include "cli/timeseries/analysis/shapes.h"

typedef enum { GROWTH_NONE, GROWTH_SLOWING, GROWTH_STEADY, GROWTH_KINDS } Growth;

enum { MAX_PARTS = 3 };

typedef struct {
  Growth growth;
  int count;
  int shapes[MAX_PARTS]; // Indexes. A leak comes last.
  double bytes[MAX_PARTS];
  double error_bytes; // The standard error of the last amplitude.
  double weight;      // The weights of an array sum to 1.
} Model;

typedef struct {
  GArray *shapes;        // Shape
  GArray *models;        // Model
  GArray *slopes;        // Model: those with a line, however small or negative its slope.
  size_t noise_model;    // The most probable, with...
  double daily_fraction; // ...this size of daily cycle, and...
  Patterns patterns;     // ...these patterns: the cycle may have proved needless.
} Posterior;

void posterior_compute(Posterior *posterior, const Bins *bins, const Patterns *patterns);
void posterior_clear(Posterior *posterior);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Posterior, posterior_clear)
