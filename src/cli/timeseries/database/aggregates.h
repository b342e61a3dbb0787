// Queries over all the processes of a recording.
#pragma once

#include "cli/timeseries/database/reader.h"
#include "format/ring.h"

typedef struct {
  int pid;
  const char *name;
  bool is_main;
  int64_t private_bytes, shared_bytes;
} FinalUsage;

// Returns a FinalUsage for each process of the last sample whose sharing is known.
GArray *recording_list_final_usages(const Recording *recording);

constexpr int BREAKDOWN_POINTS = 121;

typedef enum : uint8_t {
  BREAKDOWN_BY_REGION,     // PSS with swap.
  BREAKDOWN_BY_GENERATION, // Its first layer, "processes", counts the processes that run on tine.
} BreakdownKind;

typedef struct {
  char *name;
  double values[BREAKDOWN_POINTS];
} BreakdownLayer;

// Sums over the processes, at even steps from the first sample to the last.
typedef struct {
  double start_s, step_s;
  GArray *layers; // BreakdownLayer
} Breakdown;

Breakdown recording_read_breakdown(const Recording *recording, BreakdownKind kind);
void breakdown_clear(Breakdown *breakdown);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Breakdown, breakdown_clear)

// The pauses of each process since it started. Sets `pauses`, `pause_counts` and `pause_max_ns`.
struct ring_counters recording_read_pauses(const Recording *recording);
