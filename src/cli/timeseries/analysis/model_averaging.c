#include "cli/timeseries/analysis/model_averaging.h"

#include "cli/timeseries/analysis/amplitude.h"

#include <math.h>

// Prior probabilities. These sum to 1.
static constexpr double PRIOR_CONSTANT = 0.24;
static constexpr double PRIOR_SMALL_JUMP = 0.04;
static constexpr double PRIOR_DECLINE = 0.02;
static constexpr double PRIOR_WARM_UP_ALONE = 0.35;
static constexpr double PRIOR_LEAK_ALONE = 0.18;
static constexpr double PRIOR_BOTH = 0.17;
// The share of warm-ups that have two stages.
static constexpr double TWO_STAGES = 0.12;

enum { LINE = 0, COARSE_STRIDE = 5 };

typedef struct {
  const Shape *shape;
  double samples[MAX_BINS];
  double growth;     // Over the series.
  double end_growth; // Over as long again, at the final slope.
  Residual residual;
  double length;       // residual . residual
  double overlap;      // residual . data
  double line_overlap; // residual . the line's
} Column;

struct ModelAverager {
  const Bins *bins;
  Posterior *posterior;
  int count;
  Column *columns;
  Regression regression;
  double log_prior;
  double best, best_slope;
};

// Least squares on a few shapes, by elimination: row i then gives amplitude i from the later ones.
typedef struct {
  Model model;
  double rows[MAX_PARTS][MAX_PARTS + 1];
  double variance;
} Fit;

static void append_if_significant(GArray *list, double *best, const Model *model) {
  if (!(model->weight > *best - NEGLIGIBLE_LOG_WEIGHT)) return;
  *best = fmax(*best, model->weight);
  g_array_append_vals(list, model, 1);
}

// Only the first two shapes can be other than the line; `shared` is their dot product.
// The weight is set to the likelihood's peak.
static Fit fit_shapes(const ModelAverager *averager, int count, const int *shapes, double shared) {
  Fit fit = {.model.count = count};
  for (int i = 0; i < count; i++) {
    const Column *column = &averager->columns[fit.model.shapes[i] = shapes[i]];
    fit.rows[i][i] = column->length;
    for (int j = i + 1; j < count; j++)
      fit.rows[i][j] = shapes[j] == LINE ? column->line_overlap : shared;
    fit.rows[i][count] = column->overlap;
  }
  double explained = 0;
  for (int i = 0; i < count; i++) {
    fit.rows[i][i] = fmax(fit.rows[i][i], 1e-9 * averager->columns[shapes[i]].length);
    explained += fit.rows[i][count] * fit.rows[i][count] / fit.rows[i][i];
    for (int below = i + 1; below < count; below++)
      for (int j = below; j <= count; j++)
        fit.rows[below][j] -= fit.rows[i][below] * fit.rows[i][j] / fit.rows[i][i];
  }
  fit.variance = regression_variance(&averager->regression, explained);
  fit.model.weight =
      regression_log_evidence(&averager->regression, explained) + averager->log_prior;
  return fit;
}

// The estimate of one amplitude, given the later ones.
static Estimate estimate_part(const Fit *fit, const double *bytes, int part) {
  const double *row = fit->rows[part];
  double rest = row[fit->model.count];
  for (int j = part + 1; j < fit->model.count; j++) rest -= row[j] * bytes[j];
  return (Estimate){rest / row[part], sqrt(fit->variance / row[part])};
}

// A leak must be a third of the final rate and a twelfth of the growth. Less than that is as
// likely a warm-up whose shape we do not quite have.
static double get_min_leak_bytes(const ModelAverager *averager, const Fit *fit) {
  double bytes[MAX_PARTS], growth = 0, end_growth = 0;
  int last = fit->model.count - 1;
  for (int part = last; part >= 0; part--) {
    const Column *column = &averager->columns[fit->model.shapes[part]];
    bytes[part] = estimate_part(fit, bytes, part).bytes;
    if (part == last) continue;
    growth += bytes[part] * column->growth;
    end_growth += bytes[part] * column->end_growth;
  }
  return fmax(end_growth / 2, growth / 12);
}

// Beside a similar shape, least squares can trade one amplitude for the other without bound. In
// truth the last lies between nothing and what it would be alone.
static double get_max_error_bytes(const ModelAverager *averager, const Fit *fit) {
  const Column *last = &averager->columns[fit->model.shapes[fit->model.count - 1]];
  return hypot(sqrt(fit->variance / last->length), last->overlap / last->length / sqrt(12));
}

// Integrates over the amplitudes, from the last to the first. With `any_slope`, the last may be
// as small or negative as it likes.
static void evaluate_growth(ModelAverager *averager, const Fit *fit, double prior, bool any_slope) {
  Model result = fit->model;
  double *best = any_slope ? &averager->best_slope : &averager->best;
  double size_bytes = averager->bins->typical_bytes;
  result.weight += log(prior);
  for (int part = result.count - 1; part >= 0; part--) {
    if (!(result.weight > *best - NEGLIGIBLE_LOG_WEIGHT)) return;
    const Column *column = &averager->columns[result.shapes[part]];
    bool leak = shape_is_leak(column->shape);
    double min_bytes = averager->bins->min_growth_bytes;
    if (leak) min_bytes = fmax(min_bytes, get_min_leak_bytes(averager, fit));
    Estimate estimate = estimate_part(fit, result.bytes, part);
    result.weight +=
        amplitude_integrate(leak ? PRIOR_LEAK : PRIOR_WARM_UP, size_bytes,
                            leak && any_slope ? -INFINITY : min_bytes / column->growth, &estimate);
    result.bytes[part] = estimate.bytes;
    if (part < result.count - 1) continue;
    result.error_bytes = fmin(estimate.error_bytes, get_max_error_bytes(averager, fit));
    result.growth = leak ? GROWTH_STEADY : GROWTH_SLOWING;
  }
  append_if_significant(any_slope ? averager->posterior->slopes : averager->posterior->models, best,
                        &result);
}

// One shape that does not count as growth: with this `sign`, or either if that is 0.
static void evaluate_flat(ModelAverager *averager, const Fit *fit, double prior, Prior size,
                          int sign) {
  Model result = fit->model;
  Estimate estimate = estimate_part(fit, result.bytes, 0);
  double mirror = sign < 0 ? -1 : 1;
  double size_bytes =
      size == PRIOR_DRIFT ? averager->bins->min_growth_bytes : averager->bins->typical_bytes;
  size_bytes /= averager->columns[result.shapes[0]].growth;
  estimate.bytes *= mirror;
  result.weight +=
      log(prior) + amplitude_integrate(size, size_bytes, sign ? 0 : -INFINITY, &estimate);
  result.bytes[0] = mirror * estimate.bytes;
  result.error_bytes = estimate.error_bytes;
  result.growth = GROWTH_NONE;
  append_if_significant(averager->posterior->models, &averager->best, &result);
}

// Evaluates a warm-up of `count` shapes, alone and with a leak. `shapes` has room for one more.
static void evaluate_warm_up(ModelAverager *averager, int count, int *shapes, double shared,
                             double prior) {
  Fit alone = fit_shapes(averager, count, shapes, shared);
  evaluate_growth(averager, &alone, PRIOR_WARM_UP_ALONE * prior, false);
  shapes[count] = LINE;
  // Three shapes can mimic almost anything, so they must be needed all the more.
  if (count > 1) prior /= 5;
  Fit both = fit_shapes(averager, count + 1, shapes, shared);
  evaluate_growth(averager, &both, PRIOR_BOTH * prior, false);
  evaluate_growth(averager, &both, PRIOR_BOTH * prior, true);
}

static void evaluate_shape(ModelAverager *averager, int index) {
  const Shape *shape = averager->columns[index].shape;
  int shapes[MAX_PARTS] = {index};
  Fit fit = fit_shapes(averager, 1, shapes, 0);
  if (shape->kind == SHAPE_STEP)
    evaluate_flat(averager, &fit, PRIOR_SMALL_JUMP * shape->prior, PRIOR_CHANGE, 1);
  else
    evaluate_flat(averager, &fit, PRIOR_DECLINE * shape->prior / 2, PRIOR_CHANGE, -1);
  if (shape_is_warm_up(shape))
    evaluate_warm_up(averager, 1, shapes, 0, (1 - TWO_STAGES) * shape->prior);
  if (shape_is_leak(shape)) evaluate_growth(averager, &fit, PRIOR_LEAK_ALONE * shape->prior, false);
  if (index != LINE) return;
  evaluate_growth(averager, &fit, PRIOR_LEAK_ALONE, true);
  evaluate_flat(averager, &fit, PRIOR_CONSTANT, PRIOR_DRIFT, 0);
}

// A quick start-up, or a cache that has filled, can come before a slower warm-up.
static bool is_first_stage(const ModelAverager *averager, int index) {
  const Shape *shape = averager->columns[index].shape;
  double fraction = shape->scale_s / averager->bins->span_s;
  if (shape->refined) return false;
  return (shape->kind == SHAPE_EXPONENTIAL && fraction < 0.15 && index % 2 == 0) ||
         (shape->kind == SHAPE_RAMP && fraction < 0.3);
}

static void evaluate_two_stages(ModelAverager *averager) {
  int first_count = 0;
  for (int first = 0; first < averager->count; first++)
    first_count += is_first_stage(averager, first);
  for (int first = 0; first < averager->count; first++) {
    if (!is_first_stage(averager, first)) continue;
    for (int second = 0; second < averager->count; second++) {
      const Column *a = &averager->columns[first], *b = &averager->columns[second];
      if (!shape_is_warm_up(b->shape) || b->shape->kind == SHAPE_HYPERBOLA || b->shape->refined ||
          b->shape->scale_s + b->shape->centre_s < 2 * a->shape->scale_s)
        continue;
      int shapes[MAX_PARTS] = {first, second};
      double shared = regression_dot(&averager->regression, &a->residual, &b->residual);
      evaluate_warm_up(averager, 2, shapes, shared, TWO_STAGES * b->shape->prior / first_count);
    }
  }
}

double averager_run(ModelAverager *averager, size_t noise_model, const Background *background,
                    double log_prior, bool coarse) {
  Regression *regression = &averager->regression;
  regression_start(regression, averager->bins, noise_model, background);
  averager->log_prior = log_prior;
  for (int i = 0; i < averager->count; i += coarse ? COARSE_STRIDE : 1) {
    Column *column = &averager->columns[i];
    const Residual *residual = &column->residual;
    regression_residual(regression, column->samples, &column->residual);
    column->length = regression_dot(regression, residual, residual) + 1e-30;
    column->overlap = regression_dot(regression, residual, &regression->data);
    column->line_overlap = regression_dot(regression, residual, &averager->columns[LINE].residual);
    evaluate_shape(averager, i);
  }
  if (!coarse) evaluate_two_stages(averager);
  return averager->best;
}

void averager_reset(ModelAverager *averager) {
  averager->best = averager->best_slope = -INFINITY;
  g_array_set_size(averager->posterior->models, 0);
  g_array_set_size(averager->posterior->slopes, 0);
}

ModelAverager *averager_new(const Bins *bins, Posterior *posterior) {
  ModelAverager *averager = g_new(ModelAverager, 1);
  averager->bins = bins;
  averager->posterior = posterior;
  averager->count = (int)posterior->shapes->len;
  averager->columns = g_new(Column, averager->count);
  for (int i = 0; i < averager->count; i++) {
    Column *column = &averager->columns[i];
    column->shape = &g_array_index(posterior->shapes, Shape, i);
    shape_sample(column->shape, bins, column->samples);
    column->growth = shape_evaluate(column->shape, bins->span_s);
    column->end_growth =
        100 * (shape_evaluate(column->shape, 1.01 * bins->span_s) - column->growth);
  }
  averager_reset(averager);
  return averager;
}

void averager_free(ModelAverager *averager) {
  g_free(averager->columns);
  g_free(averager);
}

int averager_find_best_shape(const ModelAverager *averager, ShapeKind kind) {
  int best = -1;
  double most = 0;
  for (int i = 0; i < averager->count; i++) {
    const Column *column = &averager->columns[i];
    double explained = column->overlap * fabs(column->overlap) / column->length;
    if (column->shape->kind != kind || explained <= most) continue;
    best = i;
    most = explained;
  }
  return best;
}
