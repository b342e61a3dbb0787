// What a flight recorder held at one moment, parsed from a copy of its ring.
#pragma once

#include "format/ring.h"

#include <glib.h>

typedef struct {
  struct ring_counters counters;
  GArray *events; // struct ring_event, oldest first.
} RingSnapshot;

// Takes any bytes.
RingSnapshot *ring_snapshot_parse(const void *bytes, size_t size_bytes, GError **error);
void ring_snapshot_free(RingSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RingSnapshot, ring_snapshot_free)

// Parses the counters alone, from at least the bytes before the ring's events.
bool ring_parse_counters(const void *bytes, size_t size_bytes, struct ring_counters *counters,
                         GError **error);

// The share of the resident memory in blocks with objects that is free, from 0 to 1.
double counters_get_fragmentation(const struct ring_counters *counters);

// A time that at least this fraction of the pauses kept within. Zero if there were none.
uint64_t counters_get_pause_quantile_ns(const struct ring_counters *counters, double fraction);
