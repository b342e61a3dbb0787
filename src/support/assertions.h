// Assertions, and the state that they check.
//
// ASSERT stays on in every build. ASSERT_SLOW runs only under the `assertions` or `verify` option.
#pragma once

#include "support/basics.h"

[[noreturn]] void assertions_fail(const char *condition, const char *function);

#define ASSERT(condition) (LIKELY(condition) ? (void)0 : assertions_fail(#condition, __func__))
#define ASSERT_SLOW(condition) (UNLIKELY(assertions_are_exhaustive) ? ASSERT(condition) : (void)0)

extern bool assertions_are_exhaustive;

// src/mutator maintains these two, so that the layers below it can assert them.
extern THREAD_LOCAL unsigned heap_lock_depth;
extern bool is_world_stopped;

#define ASSERT_HEAP_LOCKED() ASSERT(heap_lock_depth != 0)
#define ASSERT_WORLD_STOPPED() ASSERT(is_world_stopped)

// For byte accounting, where a negative result is a bug. saturating_subtract is for estimates.
static inline size_t checked_subtract(size_t minuend, size_t subtrahend) {
  ASSERT(minuend >= subtrahend);
  return minuend - subtrahend;
}
