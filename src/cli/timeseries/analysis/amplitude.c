#include "cli/timeseries/analysis/amplitude.h"

#include <float.h>
#include <math.h>

typedef struct {
  double fraction;
  double weight;
} Component;

enum { MAX_COMPONENTS = 10 };

static const Component priors[][MAX_COMPONENTS] = {
    [PRIOR_DRIFT] = {{0.4, 1}},
    [PRIOR_CHANGE] = {{0.05, 0.6}, {0.3, 0.4}},
    [PRIOR_WARM_UP] = {{0.08, 0.15}, {0.35, 0.4}, {1.2, 0.42}, {3.5, 0.03}},
    [PRIOR_LEAK] = {{0.02, 0.15},
                    {0.1, 0.3},
                    {0.5, 0.35},
                    {2.5, 0.15},
                    {15, 0.01},
                    {100, 0.01},
                    {1e3, 0.01},
                    {1e4, 0.01},
                    {1e5, 0.01}},
};

// The density of the standard normal distribution over its upper tail. erfc underflows from z = 38.
static double compute_normal_hazard(double z) {
  return M_2_SQRTPI / M_SQRT2 * exp(-z * z / 2) / erfc(z / M_SQRT2);
}

double amplitude_integrate(Prior prior, double size_bytes, double min_bytes, Estimate *estimate) {
  double noise = estimate->error_bytes * estimate->error_bytes, total = 0, moment = 0;
  for (const Component *part = priors[prior]; part->weight > 0; part++) {
    double prior_variance = pow(part->fraction * size_bytes, 2), both = prior_variance + noise;
    double mean = estimate->bytes * prior_variance / both,
           deviation = sqrt(prior_variance * noise / both);
    double mass =
        part->weight * sqrt(noise / both) * exp(-estimate->bytes * estimate->bytes / both / 2);
    if (isfinite(min_bytes)) {
      double z = (min_bytes - mean) / deviation;
      if (!(z < 35)) continue;
      if (z > -6) mean += deviation * compute_normal_hazard(z);
      mass *= erfc(z / M_SQRT2);
    }
    total += mass;
    moment += mass * mean;
  }
  if (!(total > DBL_MIN)) return -INFINITY;
  estimate->bytes = moment / total;
  return log(total);
}
