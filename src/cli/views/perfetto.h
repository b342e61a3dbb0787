// Flight recorder events as Chrome trace JSON, which Perfetto reads.
//
// Slices on one track must nest, so cycles and releases have tracks apart from the pauses.
#pragma once

#include "cli/process/flight_recorder/ring_snapshot.h"
#include "cli/process/procfs/process.h"

#include <stdio.h>

typedef struct {
  FILE *stream;
  pid_t pid;
  uint64_t ring_start_ns; // Tells one ring from the next.
  struct ring_event last; // Written so far.
} Trace;

Trace perfetto_begin(FILE *stream, const Process *process);

// Writes the events that it has not written yet.
void perfetto_add(Trace *trace, const RingSnapshot *snapshot);

void perfetto_end(const Trace *trace);
