// The shapes that growth can take, each with its prior probability.
//
// A shape is a function of a process's age that is 0 at age 0. Warm-up shapes reach 1 after a day
// or at the end of the data, whichever is later; leak shapes end with a slope of 1 a day.
#pragma once

#include "cli/timeseries/analysis/bins.h"

typedef enum {
  SHAPE_LOGARITHM,
  SHAPE_EXPONENTIAL, // Closes a fixed share of the way to its plateau in each unit of time.
  SHAPE_HYPERBOLA,
  SHAPE_ROOT,
  SHAPE_POWER, // Its exponent is the ratio of `centre_s` to `scale_s`.
  SHAPE_RAMP,  // Straight until it stops: a bounded cache.
  SHAPE_SIGMOID,
  SHAPE_LINE, // Straight from `centre_s` on.
  SHAPE_PARABOLA,
  SHAPE_STEP,
} ShapeKind;

typedef struct {
  ShapeKind kind;
  double scale_s;
  double centre_s;
  double factor;
  double prior; // Sums to 1 over warm-up shapes, over leak shapes and over steps.
  bool refined;
} Shape;

static inline bool shape_is_warm_up(const Shape *shape) {
  return shape->kind < SHAPE_LINE;
}

static inline bool shape_is_leak(const Shape *shape) {
  return shape->kind == SHAPE_LINE || shape->kind == SHAPE_PARABOLA;
}

double shape_evaluate(const Shape *shape, double age_s);
void shape_sample(const Shape *shape, const Bins *bins, double *column);

// An array of Shape. The first is the straight line from age 0.
GArray *shapes_generate(const Bins *bins);

// Adds shapes a little faster and slower than this one. On clean data, a leak would otherwise
// serve to bridge the gap between two neighbouring time scales.
void shapes_refine(GArray *shapes, size_t index);
