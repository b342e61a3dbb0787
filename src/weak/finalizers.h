// Functions to call on objects that have become unreachable. Guarded by the heap lock.
//
// A pause only queues them, and keeps their objects and all that those reach alive.
#pragma once

#include "trace/trace.h"

void finalizers_start(void);

enum finalizer_order {
  FINALIZE_UNORDERED,             // As soon as the program cannot reach the object.
  FINALIZE_ORDERED,               // Before the objects that it reaches, so a cycle never is.
  FINALIZE_ORDERED_IGNORING_SELF, // The same, ignoring its references to itself.
  FINALIZE_LAST, // In order, and only when no object with a due finalizer reaches it.
};

struct finalizer {
  tine_finalizer_fn function; // Null for none.
  void *data;
};

// Replaces the finalizer for `object`, and stores the old one in `previous`. False if memory has
// run out. `object` may point inside an object: each such address has its own finalizer, which
// receives it.
bool finalizers_set(uintptr_t object, struct finalizer finalizer, enum finalizer_order order,
                    struct finalizer *previous);

size_t finalizers_count_registered(void);

void finalizers_each_registered(void (*visit)(uintptr_t object));

// The objects that wait for their finalizers, in order of arrival.
size_t finalizers_count_due(void);
uintptr_t finalizers_get_due_object(size_t index);

// Makes every finalizer due, whether or not its object is reachable. False if memory has run out.
bool finalizers_queue_all(void);

// Needs no lock.
bool finalizers_are_due(void);

// Without the lock. Returns how many it ran.
size_t finalizers_run(void);

// How many finalizers have ever become due, and how many the calling thread has called.
uint64_t finalizers_get_queued_total(void);
uint32_t finalizers_get_thread_call_count(void);

void finalizers_visit_roots(tine_visitor *visitor, bool recent_only);
void finalizers_queue_dead(struct trace *trace);
void finalizers_forward_addresses(forward_fn forward);

// After the pause: warns once of each cycle that ordering has made immortal.
void finalizers_warn_of_cycles(void);
