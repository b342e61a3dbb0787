// The two loops in which classifying a series spends most of its time.
//
// The reference BLAS adds one product after another. These keep several sums going, which the
// compiler turns into vector instructions.
#pragma once

#include <stddef.h>

enum { VECTOR_LANES = 8 };

static inline double vectors_dot(const double *first, const double *second, size_t count) {
  double sums[VECTOR_LANES] = {0}, total = 0;
  size_t i = 0;
  for (; i + VECTOR_LANES <= count; i += VECTOR_LANES)
#pragma GCC unroll 8
    for (size_t lane = 0; lane < VECTOR_LANES; lane++)
      sums[lane] += first[i + lane] * second[i + lane];
  for (; i < count; i++) total += first[i] * second[i];
  for (size_t lane = 0; lane < VECTOR_LANES; lane++) total += sums[lane];
  return total;
}

static inline void vectors_add_scaled(double *restrict total, const double *restrict part,
                                      double scale, size_t count) {
  size_t i = 0;
  for (; i + VECTOR_LANES <= count; i += VECTOR_LANES)
#pragma GCC unroll 8
    for (size_t lane = 0; lane < VECTOR_LANES; lane++) total[i + lane] += scale * part[i + lane];
  for (; i < count; i++) total[i] += scale * part[i];
}
