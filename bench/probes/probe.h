// Memory statistics, clocks and random numbers for the probes.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <time.h>

// `format` is a line of smaps_rollup, such as "Rss: %ld".
static inline long read_rollup_kb(const char *format) {
  FILE *file = fopen("/proc/self/smaps_rollup", "r");
  char line[256];
  long kb = -1;
  while (fgets(line, sizeof line, file)) sscanf(line, format, &kb);
  fclose(file);
  return kb;
}

static inline double read_clock_s(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static inline double get_time_us(void) {
  return read_clock_s(CLOCK_MONOTONIC) * 1e6;
}

// SplitMix64.
static inline uint64_t next_random(uint64_t *state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}
