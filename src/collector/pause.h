// A pause: the world stopped, its allocators withdrawn and its roots ready to be visited.
#pragma once

#include "format/event.h"
#include "trace/trace.h"

struct pause {
  // The caller sets these, and the event's collection, cause and reason.
  void (*work)(struct pause *pause);       // Runs while the world is stopped.
  void (*on_resumed)(struct pause *pause); // Runs once the event is complete.
  void *context;
  unsigned worker_count;
  bool tracks_writes; // Whether a minor collection may follow. `work` may change it.

  struct event event;
  uint64_t cpu_ns;         // Of all workers, as of the last pause_measure.
  size_t dirty_old_bytes;  // heap.dirty_old_bytes when it began.
  size_t disclaimed_bytes; // Survived only for a disclaim callback, and were freed after the pause.
  uint64_t phase_start_ns, start_cpu_ns;
};

// Under the heap lock, on an attached thread, and not inside another pause.
void pause_run(struct pause *pause);

// From the front end's first hook to its last.
bool pause_is_running(void);

// Charges the time since the last call to this phase.
void pause_end_phase(struct pause *pause, enum pause_phase phase);

// Sets the event's duration, as of the last phase's end, and the CPU time.
void pause_measure(struct pause *pause);

// Protects the pages whose writes the next minor collection needs to know of, or stops doing so.
void pause_set_write_tracking(bool tracks_writes);

// The heap verifier's checks, which run under the `verify` option.
struct verifier_hooks {
  void (*check_trace)(const struct trace *trace, enum collection_kind scope);
  void (*check_tables)(void);
  void (*hash_pages)(void);
};
extern struct verifier_hooks verifier_hooks;
