// Computes the weights of the models of a series under one model of its noise and cycles.
//
// Weights here are logarithms, and comparable between all calls on the same bins.
#pragma once

#include "cli/timeseries/analysis/posterior.h"

typedef struct ModelAverager ModelAverager;

// Models this far behind the best are not kept.
enum { NEGLIGIBLE_LOG_WEIGHT = 14 };

// Results are appended to the lists of `posterior`, whose shapes must be set.
ModelAverager *averager_new(const Bins *bins, Posterior *posterior);
void averager_free(ModelAverager *averager);

// Empties the lists.
void averager_reset(ModelAverager *averager);

// Returns the greatest weight since the lists were emptied. A `coarse` pass tries few shapes.
double averager_run(ModelAverager *averager, size_t noise_model, const Background *background,
                    double log_prior, bool coarse);

// After a full pass: the shape of this kind that fits best alone, or -1 if none rises.
int averager_find_best_shape(const ModelAverager *averager, ShapeKind kind);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModelAverager, averager_free)
