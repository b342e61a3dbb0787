// What the log, the flight recorder and the counters are told about a collection.
#pragma once

#include "format/event_names.h"

enum collection_kind {
  COLLECTION_MINOR,
  COLLECTION_UNSHARED, // All that a worker allocated, taking what it inherited to be alive.
  COLLECTION_FULL,
  COLLECTION_NONE, // A pause that only inspects the heap.
};

enum event_kind {
  EVENT_PAUSE,
  EVENT_CYCLE,   // A concurrent cycle, from its start to the end of its sweep.
  EVENT_RELEASE, // Memory was decommitted; the sizes are resident bytes.
  EVENT_FORKED,  // This process is a new child.
};

struct event {
  enum event_kind kind;
  enum collection_kind collection;
  enum collection_cause cause;
  enum plan_reason reason;
  bool finished_cycle; // This pause ended a concurrent cycle's marking.
  unsigned marker_threads;
  uint64_t start_ns, duration_ns;
  uint64_t phase_ns[PHASE_COUNT];
  size_t before_bytes, after_bytes; // In use.
  size_t promoted_bytes;
};

// Whether the event is the end of a collection of old objects, in one pause or concurrent.
static inline bool event_is_old_collection(const struct event *event) {
  return (event->kind == EVENT_PAUSE || event->kind == EVENT_CYCLE) &&
         (event->collection == COLLECTION_UNSHARED || event->collection == COLLECTION_FULL);
}
