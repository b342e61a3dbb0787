// PROGRAM list          prints the cases' names
// PROGRAM NAME SCALE    runs one at SCALE times its small size, and prints its time
// PROGRAM               starts the collector, allocates once and ends
#include <stdio.h>

#include "../native/common.h"
#include "microbenchmark.h"

static int64_t start_ns, start_cpu_ns;
static void **volatile kept_objects;

void restart_clock(void) {
  start_cpu_ns = get_cpu_ns();
  start_ns = now_ns();
}

void fail(const char *expected) {
  fprintf(stderr, "expected that %s\n", expected);
  exit(1);
}

void **allocate_live_objects(size_t count, size_t size_bytes) {
  void **objects = kept_objects = require_allocated(GC_malloc(count * sizeof *objects));
  for (size_t i = 0; i < count; i++) objects[i] = require_allocated(GC_malloc(size_bytes));
  return objects;
}

int main(int argc, char **argv) {
#ifdef ON_LIBGC
  GC_set_handle_fork(1);
  GC_INIT();
#endif
  require_allocated(GC_malloc(1));
  if (argc == 1) return 0;
  const struct microbenchmark *groups[] = {allocation_cases, collection_cases, pattern_cases,
                                           process_cases,    reference_cases,  front_end_cases,
#ifdef ON_LIBGC
                                           libgc_call_cases
#endif
  };
  bool listing = strcmp(argv[1], "list") == 0;
  for (size_t group = 0; group < sizeof groups / sizeof *groups; group++) {
    for (const struct microbenchmark *benchmark = groups[group]; benchmark->name; benchmark++) {
      if (listing) puts(benchmark->name);
      if (argc != 3 || strcmp(argv[1], benchmark->name) != 0) continue;
      size_t count = benchmark->count * strtoul(argv[2], nullptr, 10);
      restart_clock();
      benchmark->run(count, benchmark->argument);
      int64_t wall_ns = now_ns() - start_ns, cpu_ns = get_cpu_ns() - start_cpu_ns;
      printf("{\"wall_s\":%.6f,\"cpu_s\":%.6f,\"count\":%zu}\n", wall_ns / 1e9, cpu_ns / 1e9,
             count);
      return 0;
    }
  }
  require(listing, "the arguments are `list`, or a case's name and a scale");
  return 0;
}
