// A recording in memory: each process with its sizes over time.
//
// Very long recordings of many workers are downsampled evenly, so reading takes bounded time.
#pragma once

#include "cli/process/malloc/totals.h"
#include "cli/process/profile.h"
#include "cli/timeseries/database/database.h"
#include "cli/timeseries/series.h"

// Each size includes swap and hugetlb pages.
typedef struct {
  double time_s;
  float resident_bytes;
  float proportional_bytes; // Shared pages divided among their users.
  float private_bytes;
  // The highest resident size since the previous sample, and at least `resident_bytes`. NAN if
  // peaks were not recorded. The kernel keeps one high-water mark for a process's lifetime, so a
  // peak between two samples shows only if it exceeds all earlier ones.
  float peak_bytes;
} MemorySample;

typedef struct {
  double time_s;
  MallocTotals totals;
} MallocSample;

typedef struct {
  double id; // Its key in the recording, in the type that database_bind takes.
  int pid;
  char *name;
  bool is_main;
  bool is_forked;
  double started_s;
  GArray *samples; // MemorySample; never empty.
  // MemorySample: at each walk of its page tables, how far the two are below resident.
  GArray *sharing;
  size_t next_sharing;      // How far reading the sizes has got in `sharing`.
  GArray *malloc_samples;   // MallocSample, by time. Empty if unknown.
  float initial_peak_bytes; // Its highest RSS before peaks were first recorded, or NAN.
  ProcessProfile profile;
} RecordedProcess;

typedef struct {
  sqlite3 *database;
  GPtrArray *processes; // RecordedProcess, in order of appearance.
  GArray *totals;       // Point: proportional sizes added up.
  size_t max_concurrent_count;
} Recording;

Recording *recording_read(const char *path, GError **error);
void recording_free(Recording *recording);

static inline const MemorySample *recorded_process_get_first(const RecordedProcess *process) {
  return &g_array_index(process->samples, MemorySample, 0);
}

static inline const MemorySample *recorded_process_get_last(const RecordedProcess *process) {
  return recorded_process_get_first(process) + process->samples->len - 1;
}

static inline double recording_get_end_s(const Recording *recording) {
  return g_array_index(recording->totals, Point, recording->totals->len - 1).time_s;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)
