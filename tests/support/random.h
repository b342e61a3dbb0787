// Seeded numbers, the same on every run.
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline size_t random_below(uint64_t *state, size_t limit) {
  *state = *state * 6364136223846793005 + 1442695040888963407;
  return (size_t)(*state >> 33) % limit;
}
