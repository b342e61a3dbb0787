// The flight recorder of a running process. Reading it neither stops nor changes the process.
//
// A process may replace its ring, as it does by exec, so open it afresh for each reading.
#pragma once

#include "cli/process/flight_recorder/ring_snapshot.h"
#include "cli/process/procfs/process.h"

typedef struct {
  int descriptor;  // The ring's own file, or else /proc/PID/mem.
  uint64_t offset; // Of the ring in that.
} Recorder;

// Fails for a process that does not use tine. `error` may be NULL, to ask just that.
Recorder *recorder_open(const Process *process, GError **error);
Recorder *recorder_open_for_requests(const Process *process, GError **error);
void recorder_close(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_close)

// The counters alone, which is cheaper.
bool recorder_read_counters(const Recorder *recorder, struct ring_counters *counters,
                            GError **error);

RingSnapshot *recorder_read(const Recorder *recorder, GError **error);
