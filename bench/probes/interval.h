// The measured interval of a probe of tine.h.
#pragma once

#include <inttypes.h>
#include <tine.h>

#include "probe.h"

struct interval {
  double start_wall_s, start_cpu_s;
  tine_stats start_stats;
};

static inline tine_stats get_stats(void) {
  tine_stats stats;
  tine_get_stats(&stats, sizeof stats);
  return stats;
}

static inline struct interval start_interval(void) {
  return (struct interval){read_clock_s(CLOCK_MONOTONIC), read_clock_s(CLOCK_PROCESS_CPUTIME_ID),
                           get_stats()};
}

static inline double get_elapsed_cpu_s(const struct interval *interval) {
  return read_clock_s(CLOCK_PROCESS_CPUTIME_ID) - interval->start_cpu_s;
}

// Prints the members that all reports have, without the enclosing braces.
static inline void print_interval(const struct interval *interval) {
  tine_stats stats = get_stats();
  uint64_t pause_count = stats.pauses - interval->start_stats.pauses;
  double pause_ms = (stats.pause_total_ns - interval->start_stats.pause_total_ns) / 1e6;
  printf("\"wall_s\":%f,\"cpu_s\":%f,\"pause_count\":%" PRIu64 ",\"mean_pause_ms\":%f",
         read_clock_s(CLOCK_MONOTONIC) - interval->start_wall_s, get_elapsed_cpu_s(interval),
         pause_count, pause_count ? pause_ms / pause_count : 0);
}
