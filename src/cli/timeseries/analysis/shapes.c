#include "cli/timeseries/analysis/shapes.h"

#include <math.h>

static constexpr double SCALE_RATIO = 1.25;

static double sigmoid(double x) {
  return 1 / (1 + exp(-x));
}

static double evaluate_unscaled(const Shape *shape, double age_s) {
  double x = age_s / shape->scale_s, centre = shape->centre_s / shape->scale_s;
  switch (shape->kind) {
  case SHAPE_LOGARITHM:
    return log1p(x);
  case SHAPE_EXPONENTIAL:
    return -expm1(-x);
  case SHAPE_HYPERBOLA:
    return x / (1 + x);
  case SHAPE_ROOT:
    return sqrt(1 + x) - 1;
  case SHAPE_POWER:
    return pow(x, centre);
  case SHAPE_RAMP:
    return fmin(x, 1);
  case SHAPE_SIGMOID:
    return sigmoid(x - centre) - sigmoid(-centre);
  case SHAPE_LINE:
    return fmax(0, x - centre);
  case SHAPE_PARABOLA: // Forecasts keep the last rate.
    return x < centre ? x * x / (2 * centre) : x - centre / 2;
  case SHAPE_STEP:
    return x > centre;
  }
  return 0;
}

double shape_evaluate(const Shape *shape, double age_s) {
  return shape->factor * evaluate_unscaled(shape, age_s);
}

void shape_sample(const Shape *shape, const Bins *bins, double *column) {
  for (size_t i = 0; i < bins->count; i++) column[i] = shape_evaluate(shape, bins->age_s[i]);
}

static void add_shape(GArray *shapes, ShapeKind kind, double scale_s, double centre_s,
                      double prior) {
  Shape shape = {kind, scale_s, centre_s, 1, prior, false};
  g_array_append_val(shapes, shape);
}

// Scales the priors of the shapes from `first` on to sum to `total`.
static void normalise_priors(GArray *shapes, size_t first, double total) {
  double sum = 0;
  for (size_t i = first; i < shapes->len; i++) sum += g_array_index(shapes, Shape, i).prior;
  for (size_t i = first; i < shapes->len; i++) g_array_index(shapes, Shape, i).prior *= total / sum;
}

// Every time scale is as likely as any other up to a few hours; slower ones fade out. A series that
// starts late in a process's life has the same shape with a longer scale, unless a restart shows
// the true age.
static void add_scale_grid(GArray *shapes, const Bins *bins, ShapeKind kind, double ratio,
                           double prior) {
  double fade_s = fmax((bins->run_count > 1 ? 2 : 6) * HOUR_S, bins->span_s / 4);
  if (kind == SHAPE_ROOT) fade_s /= 4;
  size_t first = shapes->len;
  for (double scale_s = bins->span_s / 1000; scale_s < 4 * fade_s;) {
    add_shape(shapes, kind, scale_s, 0, 1 / (1 + pow(scale_s / fade_s, 2)));
    scale_s *= ratio;
  }
  normalise_priors(shapes, first, prior);
}

static void add_warm_ups(GArray *shapes, const Bins *bins) {
  size_t first_warm_up = shapes->len;
  add_scale_grid(shapes, bins, SHAPE_LOGARITHM, pow(SCALE_RATIO, 1.5), 0.39);
  add_scale_grid(shapes, bins, SHAPE_EXPONENTIAL, SCALE_RATIO, 0.32);
  add_scale_grid(shapes, bins, SHAPE_HYPERBOLA, SCALE_RATIO * SCALE_RATIO, 0.08);
  add_scale_grid(shapes, bins, SHAPE_ROOT, 3, 0.005);
  for (int i = 0; i < 7; i++) add_shape(shapes, SHAPE_POWER, 1, 0.2 + 0.075 * i, 0.025 / 7);

  // A ramp that has not stopped is a leak, for all that anyone can tell.
  size_t first = shapes->len;
  for (int i = 1; i <= 34; i++)
    add_shape(shapes, SHAPE_RAMP, bins->span_s * i / 40, 0, 1.0 / (i + 4));
  normalise_priors(shapes, first, 0.1);

  first = shapes->len;
  for (int i = 1; i <= 10; i++) {
    double centre_s = bins->span_s * i * (i + 4) / 200;
    for (int steepness = 2; steepness <= (i <= 3 ? 16 : 8); steepness *= 2)
      if (centre_s * (1 + 2.5 / steepness) < bins->span_s)
        add_shape(shapes, SHAPE_SIGMOID, centre_s / steepness, centre_s, 1);
  }
  normalise_priors(shapes, first, 0.08);

  for (size_t i = first_warm_up; i < shapes->len; i++) {
    Shape *shape = &g_array_index(shapes, Shape, i);
    shape->factor = 1 / evaluate_unscaled(shape, fmax(bins->span_s, DAY_S));
  }
}

GArray *shapes_generate(const Bins *bins) {
  GArray *shapes = g_array_new(false, false, sizeof(Shape));
  add_shape(shapes, SHAPE_LINE, DAY_S, 0, 0.9);
  for (int i = 1; i <= 7; i++) add_shape(shapes, SHAPE_LINE, DAY_S, bins->span_s * i / 10, 0.01);
  add_shape(shapes, SHAPE_PARABOLA, DAY_S, bins->span_s, 0.03);
  add_warm_ups(shapes, bins);

  // A jump too small to be found alone can still explain the data better than a slope does.
  enum { STEPS = 32 };
  for (int i = 1; i <= STEPS && bins->run_count == 1; i++)
    add_shape(shapes, SHAPE_STEP, DAY_S, bins->span_s * i / (STEPS + 1), 1.0 / STEPS);
  return shapes;
}

void shapes_refine(GArray *shapes, size_t index) {
  enum { STEPS = 6 };
  Shape coarse = g_array_index(shapes, Shape, index);
  for (int step = -STEPS; step <= STEPS; step++) {
    if (step == 0) continue;
    Shape fine = coarse;
    double stretch = pow(SCALE_RATIO, (double)step / STEPS);
    fine.scale_s *= stretch;
    fine.centre_s *= stretch;
    fine.prior /= 2 * STEPS;
    fine.refined = true;
    g_array_append_val(shapes, fine);
  }
}
