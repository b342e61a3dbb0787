// The clock and the random numbers of every workload. java/Workload.java draws the same numbers.
#pragma once

#include <stdint.h>
#include <sys/resource.h>
#include <time.h>

static inline int64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

// Of all threads, and of the child processes that have been waited for.
static inline int64_t get_cpu_ns(void) {
  struct timespec own;
  struct rusage children;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
  getrusage(RUSAGE_CHILDREN, &children);
  return (own.tv_sec + children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1000000000LL +
         (children.ru_utime.tv_usec + children.ru_stime.tv_usec) * 1000 + own.tv_nsec;
}

// From 0 to 2^31 - 1.
static inline int next_random(uint64_t *state) {
  *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (int)(*state >> 33);
}

// Below 2^bits, with the skew of real traffic: key k is drawn about 1/k as often as key 1.
static inline int next_zipf(uint64_t *state, int bits) {
  int used_bits = 1 + next_random(state) % bits;
  return next_random(state) & ((1 << used_bits) - 1);
}
