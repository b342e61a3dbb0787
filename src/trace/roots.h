// Everything outside the heap that keeps objects alive. Guarded by the heap lock.
//
// Within one pause the roots can be visited any number of times, with the same result.
#pragma once

#include "mutator/thread.h"

enum root_kind {
  ROOT_STATIC,     // A module's data; `name` is its path, or empty for the program.
  ROOT_REGISTERED, // A range that the program added.
  ROOT_TRACER,
  ROOT_CLIENT,    // What a front end pushed for this pause.
  ROOT_COLLECTOR, // Held on the program's behalf, as for a finalizer.
  ROOT_THREAD_LOCAL,
  ROOT_STACK,
};

struct root_source {
  enum root_kind kind;
  const char *name;
  const struct thread *thread; // For a thread's stack or thread-local storage.
  const struct interior_rule *interior;
};

// Reports the source of the references that follow.
typedef void (*root_source_fn)(tine_visitor *visitor, const struct root_source *source);

// In a pause. `recent_only` skips the old entries of the weak tables and of the pins.
void roots_visit(tine_visitor *visitor, root_source_fn on_source, bool recent_only);

// Set by src/weak, which keeps objects alive for their callbacks.
extern void (*roots_visit_weak_tables)(tine_visitor *visitor, bool recent_only);

// The size of what the last visit scanned.
size_t roots_get_scanned_bytes(void);

bool roots_add_range(struct range range);
void roots_remove_ranges(struct range bounds);
void roots_remove_all_ranges(void);

// Leaves a range of static or registered data unscanned.
bool roots_exclude(struct range range);
void roots_clear_exclusions(void);

void roots_scan_libraries(bool scan);

bool roots_add_tracer(const char *name, tine_trace_fn trace, void *context);
void roots_remove_tracer(tine_trace_fn trace, void *context);

// Calls the front end's push_roots hook, at the start of a pause.
void roots_collect_from_embedder(void);

// For that hook. With `as_stack`, the words are read at once and any interior pointer counts.
void roots_push(struct range range, bool as_stack);
