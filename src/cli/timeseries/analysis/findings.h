// What the evidence shows beside the verdict. Each finding has its own remedy.
#pragma once

#include "cli/process/profile.h"
#include "cli/timeseries/analysis/trend_report.h"

// What a recording says about its workers, or about its main process if it has none. Sizes are
// those of an average process, late in the recording. An unknown size is NAN.
typedef struct {
  ProcessProfile profile;
  size_t worker_count;
  double private_bytes, resident_bytes;
  double age_s;
  double in_use_bytes, free_resident_bytes, trimmable_bytes, arena_count; // Of glibc's malloc.
  double in_use_growth_bytes, free_growth_bytes; // Over the later half of its lifetime.
  double inherited_free_bytes; // The part of `free_resident_bytes` that the parent also has.
} ServiceFacts;

// For a file that is no recording.
ServiceFacts service_facts_get_unknown(void);

typedef enum {
  FINDING_LEAK,          // Memory that the program holds keeps growing.
  FINDING_FRAGMENTATION, // Much resident memory is free inside malloc.
  FINDING_SPIKES,
  FINDING_GREEDY_ENDPOINT, // The first in the ranking. Its memory may stay resident, with no spike.
  FINDING_MISSING_PRELOAD,
  FINDING_COLD_WORKERS, // They have yet to copy what they inherited, so their cost is understated.
  FINDING_COUNT,
} FindingKind;

typedef struct {
  ServiceFacts facts;
  bool is_present[FINDING_COUNT];
  const SeriesReport *spiking_series; // With FINDING_SPIKES.
} Findings;

// `endpoints` is the result of endpoint_ranking_finish, or NULL.
Findings findings_build(const TrendReport *report, const ServiceFacts *facts,
                        const GArray *endpoints);

// The name in JSON.
const char *finding_get_name(FindingKind kind);
