#include "cli/timeseries/analysis/posterior.h"

#include "cli/timeseries/analysis/model_averaging.h"

#include <math.h>

static const struct {
  double fraction;
  double prior;
} daily_cycles[] = {{0, 0.7}, {0.025, 0.2}, {0.1, 0.1}};

// Most series have no other cycle, and its period was the best of many tried.
static constexpr double PRIOR_OTHER_CYCLE = 0.002;

enum {
  DAILY_SIZES = G_N_ELEMENTS(daily_cycles),
  MAX_SEASONALITIES = 2 * DAILY_SIZES,
  FULL_PASSES = 8
};

// One assumption about the cycles.
typedef struct {
  Patterns patterns;
  double daily_fraction;
  double log_prior;
  Background background;
} Seasonality;

typedef struct {
  const Seasonality *seasonality;
  size_t noise_model;
  double score;
} Setting;

static size_t list_seasonalities(const Bins *bins, const Patterns *patterns,
                                 Seasonality *seasonalities) {
  size_t count = patterns->cycle_s > 0 ? MAX_SEASONALITIES : DAILY_SIZES;
  for (size_t i = 0; i < count; i++) {
    Seasonality *seasonality = &seasonalities[i];
    seasonality->patterns = *patterns;
    seasonality->daily_fraction = daily_cycles[i % DAILY_SIZES].fraction;
    seasonality->log_prior = log(daily_cycles[i % DAILY_SIZES].prior);
    if (i < DAILY_SIZES)
      seasonality->patterns.cycle_s = 0;
    else
      seasonality->log_prior += log(PRIOR_OTHER_CYCLE);
    patterns_background(&seasonality->patterns, bins, seasonality->daily_fraction,
                        &seasonality->background);
  }
  return count;
}

static double evaluate_setting(ModelAverager *averager, const Setting *setting, bool coarse) {
  return averager_run(averager, setting->noise_model, &setting->seasonality->background,
                      setting->seasonality->log_prior, coarse);
}

static int compare_best_first(const void *left, const void *right) {
  const Setting *a = left, *b = right;
  return (a->score < b->score) - (a->score > b->score);
}

// This moves the shapes, after which `averager` can only be freed.
static void refine_best_shapes(const ModelAverager *averager, GArray *shapes) {
  static const ShapeKind kinds[] = {SHAPE_LOGARITHM, SHAPE_EXPONENTIAL, SHAPE_HYPERBOLA,
                                    SHAPE_SIGMOID};
  int best[G_N_ELEMENTS(kinds)];
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    best[i] = averager_find_best_shape(averager, kinds[i]);
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    if (best[i] >= 0) shapes_refine(shapes, best[i]);
}

// Turns logarithms of weights into probabilities.
static void normalise(GArray *list) {
  Model *all = (Model *)(void *)list->data;
  double best = -INFINITY, total = 0;
  for (size_t i = 0; i < list->len; i++) best = fmax(best, all[i].weight);
  for (size_t i = 0; i < list->len; i++) total += all[i].weight = exp(all[i].weight - best);
  for (size_t i = 0; i < list->len; i++) all[i].weight /= total;
}

void posterior_compute(Posterior *posterior, const Bins *bins, const Patterns *patterns) {
  *posterior = (Posterior){.shapes = shapes_generate(bins),
                           .models = g_array_new(false, false, sizeof(Model)),
                           .slopes = g_array_new(false, false, sizeof(Model))};
  g_autoptr(ModelAverager) averager = averager_new(bins, posterior);
  g_autofree Seasonality *seasonalities = g_new(Seasonality, MAX_SEASONALITIES);
  size_t count = list_seasonalities(bins, patterns, seasonalities) * NOISE_MODELS;

  // A coarse pass selects the settings that get a full pass.
  Setting settings[MAX_SEASONALITIES * NOISE_MODELS];
  for (size_t i = 0; i < count; i++) {
    settings[i] = (Setting){&seasonalities[i / NOISE_MODELS], i % NOISE_MODELS, 0};
    settings[i].score = evaluate_setting(averager, &settings[i], true);
    averager_reset(averager);
  }
  qsort(settings, count, sizeof *settings, compare_best_first);
  evaluate_setting(averager, &settings[0], false);
  refine_best_shapes(averager, posterior->shapes);
  averager_free(averager);
  averager = averager_new(bins, posterior);

  double best = -INFINITY;
  for (size_t i = 0; i < FULL_PASSES; i++) {
    double best_weight = evaluate_setting(averager, &settings[i], false);
    if (best_weight == best) continue;
    best = best_weight;
    posterior->noise_model = settings[i].noise_model;
    posterior->daily_fraction = settings[i].seasonality->daily_fraction;
    posterior->patterns = settings[i].seasonality->patterns;
  }
  normalise(posterior->models);
  normalise(posterior->slopes);
}

void posterior_clear(Posterior *posterior) {
  g_clear_pointer(&posterior->shapes, g_array_unref);
  g_clear_pointer(&posterior->models, g_array_unref);
  g_clear_pointer(&posterior->slopes, g_array_unref);
}
