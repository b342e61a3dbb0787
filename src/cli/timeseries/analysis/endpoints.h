// Ranks endpoints by the memory growth that coincides with their requests.
//
// Growth in each bin of time is modelled as a constant plus a size for each request in progress.
// Expectation-maximisation fits those sizes, which keeps them non-negative, so an endpoint that
// is merely frequent gets no share of another's spikes.
#pragma once

#include "cli/timeseries/analysis/trend_report.h"

#include <stdint.h>

typedef struct {
  const char *name;
  uint64_t request_count;
  double growth_bytes, bytes_per_request;
  double fraction; // Of all growth.
} Endpoint;

typedef struct EndpointRanking EndpointRanking;

// Uses the rises of the file's processes, or else of its headline series.
EndpointRanking *endpoint_ranking_new(const TrendReport *report);
void endpoint_ranking_free(EndpointRanking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EndpointRanking, endpoint_ranking_free)

// A request that ran at some time between `start_s` and `end_s`. It is ignored if that is outside
// the series.
void endpoint_ranking_add(EndpointRanking *ranking, const char *name, double start_s, double end_s);

// Returns an array of Endpoint, largest growth first. Their names are interned.
GArray *endpoint_ranking_finish(EndpointRanking *ranking);
