// Runs the policy against a model of a program and of the collector, with a simulated clock.
#pragma once

#include "policy/policy.h"

struct program {
  size_t live_bytes;             // The steady size of the live data, which it first loads.
  double allocation_ns_per_byte; // Mutator CPU time.
  double survival_rate;          // Of the nursery, once the data is loaded.
  double faults_per_kib;         // Old pages that it writes.
};

struct machine {
  unsigned cpu_count;
  unsigned mutator_count;
  double slowdown;          // Wall time per CPU time. Above 1, helpers get no CPU either.
  double helper_efficiency; // What each helper adds to the speedup of a pause.
  size_t limit_bytes;
};

struct simulation {
  struct options options;
  struct policy policy;
  struct heap_snapshot heap;
  struct machine machine;
  size_t live_bytes, young_bytes, young_live_bytes, young_fault_count;
  uint64_t mutator_since_pause_ns, allocated_bytes, next_tick_ns;
  double cycle_work_ns, cycle_done_ns;
  size_t cycle_garbage_bytes;
  bool cycle_includes_inherited;

  // Totals since simulation_reset_totals.
  struct simulation_totals {
    unsigned minor_count, major_count, cycle_count, inherited_count, parallel_count;
    unsigned reason_counts[REASON_COUNT];
    unsigned most_workers;
    uint64_t collector_cpu_ns, mutator_cpu_ns, longest_pause_ns, longest_slice_ns;
    size_t peak_bytes;
  } totals;
};

// The policy points into the simulation, so it is initialised in place.
void simulation_start(struct simulation *simulation, struct machine machine);
void simulation_run(struct simulation *simulation, struct program program, size_t allocated_bytes);
void simulation_fork(struct simulation *simulation);
void simulation_reset_totals(struct simulation *simulation);

// The collector's share of all CPU time.
double simulation_get_overhead(const struct simulation *simulation);
