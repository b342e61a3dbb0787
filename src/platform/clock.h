// Monotonic time.
#pragma once

#include <time.h>

#include "support/basics.h"

static inline uint64_t clock_read_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now_ns(void) {
  return clock_read_ns(CLOCK_MONOTONIC);
}

// The time for which the calling thread has run. Reading it is a system call.
static inline uint64_t clock_read_thread_cpu_ns(void) {
  return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

// The same for all of the process's threads together.
static inline uint64_t clock_read_process_cpu_ns(void) {
  return clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
}

// Several times cheaper, and up to a scheduler tick behind.
static inline uint64_t clock_read_coarse_ns(void) {
  return clock_read_ns(CLOCK_MONOTONIC_COARSE);
}

// Saturates, so that UINT64_MAX as a budget means no deadline.
static inline uint64_t clock_get_deadline_ns(uint64_t start_ns, uint64_t budget_ns) {
  return start_ns + min_size(budget_ns, UINT64_MAX - start_ns);
}
