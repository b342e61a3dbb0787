// One stream of events, which feeds every log, counter and recorder.
//
// Events are emitted under the heap lock, and never while other threads are stopped.
#pragma once

#include "format/event.h"
#include "support/basics.h"

struct event_listener {
  void (*on_event)(const struct event *event);
  struct event_listener *next;
};

// The listener must last as long as the process.
void events_listen(struct event_listener *listener);

void events_emit(const struct event *event);

// Counts since the process started or was forked, up to date before any listener runs.
struct event_totals {
  uint64_t young_collections, full_collections, concurrent_collections;
  uint64_t pauses, pause_total_ns, pause_max_ns;
  uint64_t promoted_bytes;
  unsigned most_marker_threads;
};
extern struct event_totals event_totals;
