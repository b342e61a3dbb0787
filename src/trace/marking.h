// Running a trace: in a pause, with or without helpers, or beside the program.
#pragma once

#include "trace/marker.h"

bool marking_start(void);

// The work of a helper in the worker pool. It returns once it has found none for a while.
void marking_help(struct marker *marker);

// In a pause: reaches what is reported to its visitor, by the next drain of the same trace.
struct marker *marking_get_coordinator(struct trace *trace);

static inline tine_visitor *marking_get_visitor(struct trace *trace) {
  return &marking_get_coordinator(trace)->visitor;
}

// A drain of the same trace must follow in the same pause.
void marking_reach_roots(struct trace *trace);

// In a pause. Returns whether the trace is complete; it always is without a deadline.
bool marking_drain_until(struct trace *trace, uint64_t deadline_ns);

static inline void marking_drain(struct trace *trace) {
  marking_drain_until(trace, UINT64_MAX);
}

// For a trace that was complete before something was reported to its visitor. It is quick when
// that reached little.
void marking_drain_reported(struct trace *trace);

// Beside the program, and beside other callers, until only deferred work is left or the futex word
// `*interrupted` is set.
void marking_drain_concurrently(struct marker *marker, struct trace *trace, uint32_t *interrupted);

// Reports a bounded number of further references. Returns false if it had none left to look at.
typedef bool (*more_work_fn)(struct marker *marker);

// The same on a thread of the program, under the heap lock. Returns whether work is left.
bool marking_drain_slice(struct trace *trace, uint64_t deadline_ns, more_work_fn report_more);

// The most threads that have marked together since the last call.
unsigned marking_take_thread_count(void);

// In a forked child, which has no helpers.
void marking_after_fork(void);
