// Follows processes and their descendants as they come and go, and reads their memory.
//
// The kernel's counters are read at every sample. Details (sharing, regions) make the kernel walk
// page tables and hold up the target, so they are read in turn, within a budget of CPU time.
#pragma once

#include "cli/process/flight_recorder/collector_metrics.h"
#include "cli/process/malloc/totals.h"
#include "cli/process/profile.h"
#include "cli/process/regions/region.h"

#include <stdatomic.h>

typedef struct {
  Process *process; // With counters. Its usage is valid once `detail_time_s` is set.
  int64_t id;       // From 1; never reused, as a pid can be.
  bool is_main;
  bool is_new;       // Or renamed, in this sample.
  bool has_new_peak; // Its high-water mark of RSS rose, or is first known, in this sample.
  double started_s;
  double detail_time_s; // When its details were last read, or 0.
  double detail_due_s;
  double first_seen_s;
  MemoryUsage regions[REGION_KIND_COUNT];
  bool uses_tine;
  struct ring_counters collector; // Read with the details.
  ProcessProfile profile;         // Likewise.
  double malloc_time_s;           // When `malloc_totals` was last read, or 0.
  double malloc_due_s;
  MallocTotals malloc_totals;
  double preloading_time_s;  // When `preloads_app` was determined, or 0.
  OptionalBool preloads_app; // Of a process that has forked workers.
} SampledProcess;

// The id of a process in an earlier part of a recording.
typedef struct {
  int64_t id;
  pid_t pid;
  double started_s;
} ReservedId;

typedef struct {
  double time_s;      // Of the last sample, since 1970. It never goes back, even if the clock does.
  GPtrArray *sampled; // SampledProcess
  GPtrArray *exited;  // SampledProcess: those found to have ended in the last sample.

  double interval_s;
  double boot_s;
  double credit_s;      // CPU time that details may take now.
  bool reads_allocator; // Details include the profile and malloc. Needs an interval.
  double malloc_credit_s;
  int64_t last_id;
  GArray *reserved_ids;       // ReservedId; for the first sample only.
  GHashTable *unrelated_pids; // The pids outside the process tree, so that each is read once.
  double unrelated_pids_time_s;
  atomic_bool has_reported_denial; // Guards no other data.
} Sampler;

// With an `interval_s` of 0, every sample has all the details.
Sampler *sampler_new(double interval_s);
void sampler_free(Sampler *sampler);

// Adds the root of a process tree, and takes ownership of `process`. It is ignored if it or its
// parent is being sampled.
void sampler_add_root(Sampler *sampler, Process *process);

// Adds every process that the selectors match. Fails, and adds none, if one matches nothing.
[[nodiscard]] bool sampler_attach(Sampler *sampler, char *const *selectors, GError **error);

size_t sampler_count_roots(const Sampler *sampler);

// Continues a recording: later samples follow `last_time_s`, and new ids follow `last_id`.
void sampler_resume(Sampler *sampler, double last_time_s, int64_t last_id);

// If the process is in the first sample, it keeps this id.
void sampler_reserve_id(Sampler *sampler, ReservedId reserved);

// Returns false if no root process is left.
bool sampler_sample(Sampler *sampler);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sampler, sampler_free)
