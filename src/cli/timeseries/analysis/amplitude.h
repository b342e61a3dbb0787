// Priors on a shape's amplitude, and their update by a least-squares estimate.
//
// A prior is a mixture of normal distributions around zero, scaled by the process's size, so
// the update has a closed form.
#pragma once

typedef enum {
  PRIOR_DRIFT,   // Too small to matter; scaled by the minimum significant growth.
  PRIOR_CHANGE,  // A jump or a decline.
  PRIOR_WARM_UP, // Seldom more than doubles a process in a day.
  PRIOR_LEAK,    // For each day: spans seven orders of magnitude.
} Prior;

typedef struct {
  double bytes;
  double error_bytes;
} Estimate;

// Returns the logarithm of the likelihood's integral over the amplitudes from `min_bytes` up,
// relative to its peak, and moves `estimate` to the posterior mean. With a `min_bytes` of
// -INFINITY, the prior is two-sided.
double amplitude_integrate(Prior prior, double size_bytes, double min_bytes, Estimate *estimate);
