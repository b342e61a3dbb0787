// Cooperative mode, for a runtime that stops its own threads and reports all of its own roots.
//
// A front end chooses it with embedder.is_cooperative. The collector then sends no signal, starts
// no thread, installs no fork handler, and scans no stack or static data. The runtime must stop its
// threads in embedder.before_pause, in embedder.stop_threads and in the batched death callback, at
// points where none is allocating. So its trace and death callbacks may take locks and call malloc
// and free.
//
// Allocators belong to mutators, which the runtime owns and may run on any native thread.
#pragma once

#include "mutator/thread.h"

// Defines a type of one size, whose dead objects go to `on_deaths` up to 64 at a time. Its stores
// go through trace/remembered_set.h. Under the heap lock. Null if memory has run out.
struct object_type *cooperative_define_type(const char *name, size_t size_bytes,
                                            tine_trace_fn trace, deaths_fn on_deaths);

// A mutator for the types defined so far, which lasts as long as the process. Under the heap lock.
// Null if memory has run out.
struct thread *cooperative_add_mutator(void);

// Between these calls, which nest, the native thread acts as the mutator and holds the heap lock.
// It may then use all of the embedder interface. Pass the first one's result to the second.
struct thread *cooperative_enter(struct thread *mutator);
void cooperative_leave(struct thread *previous_mutator);

// The address never changes. The runtime may bump its cursor without entering.
static inline struct allocator *cooperative_get_allocator(struct thread *mutator,
                                                          const struct object_type *type) {
  return allocator_get(&mutator->allocators, type->first_allocator);
}

// Without entering: gives an empty cursor another run. False if the caller must enter and call
// `allocate` instead.
bool cooperative_advance_allocator(struct thread *mutator, struct allocator *allocator);

// Without entering: the first object at or after `address`, and before `end`, that no collection
// has found dead; or zero. A slot that an allocator has claimed counts, and holds zeros.
uintptr_t cooperative_find_object(uintptr_t address, uintptr_t end);
