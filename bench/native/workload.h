// The main function of a throughput workload, which java/Workload.java mirrors.
//
//   PROGRAM live      prints the bytes that are live after one round
//   PROGRAM ROUNDS    warms up, then prints the time and the checksum of that many rounds
#pragma once

#include <inttypes.h>
#include <string.h>

#include "common.h"
#include "memory.h"

enum { WARM_UP_ROUNDS = 3 };

// Builds the data that stays live.
static void set_up(void);
// Ends with as much data live as there ever is.
static uint64_t run_round(void);

int main(int argc, char **argv) {
  if (argc != 2) return fprintf(stderr, "usage: %s live|ROUNDS\n", argv[0]), 2;
  memory_start();
  set_up();
  uint64_t checksum = run_round();
  if (strcmp(argv[1], "live") == 0) {
    printf("{\"live_bytes\":%zu}\n", memory_live_bytes());
    return 0;
  }
  for (int round = 1; round < WARM_UP_ROUNDS; round++) checksum = checksum * 31 + run_round();
  int64_t start_ns = now_ns(), start_cpu_ns = get_cpu_ns();
  for (int round = atoi(argv[1]); round > 0; round--) checksum = checksum * 31 + run_round();
  printf("{\"wall_s\":%.6f,\"cpu_s\":%.6f,\"checksum\":%" PRIu64 "}\n", (now_ns() - start_ns) / 1e9,
         (get_cpu_ns() - start_cpu_ns) / 1e9, checksum);
  return 0;
}
