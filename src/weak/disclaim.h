// Disclaim callbacks: a front end inspects dead objects, and may retain them, before they are
// freed.
//
// A pause keeps them and all that they reach. The callbacks run once the program has resumed, still
// under the heap lock, by when their weak links are cleared and their finalizers are due. Freeing
// an object of their spans meanwhile has no effect.
#pragma once

#include "trace/trace.h"

enum disclaim_order {
  DISCLAIM_NEVER,
  DISCLAIM_UNORDERED,
  DISCLAIM_ORDERED, // The is_root callback says which of the dead objects are roots.
};

struct disclaim_callbacks {
  enum disclaim_order (*get_order)(const struct object_type *type);
  // Whether what a dead object references counts as reachable until the object is freed.
  bool (*is_root)(struct object object);
  // A retained object is passed again in a later collection.
  bool (*should_retain)(struct object object);
};

// Only the first call has an effect. `callbacks` must last as long as the process.
void disclaim_set_callbacks(const struct disclaim_callbacks *callbacks);
bool disclaim_is_enabled(void);

// In a pause, with the trace complete. It is complete again afterwards. The first comes before weak
// references and finalizers are processed, and the second after.
void disclaim_mark_from_dead_roots(struct trace *trace);
void disclaim_enqueue_dead(struct trace *trace);
void disclaim_visit_roots(tine_visitor *visitor);

// The slots of this bitmap word whose objects are enqueued, and have not been retained so far.
uint64_t disclaim_get_dead_slots(size_t span, size_t word);

// Whether anything has been enqueued since the last disclaim_run_callbacks.
bool disclaim_is_pending(void);

// After the pause. Returns the bytes of the objects that it freed.
size_t disclaim_run_callbacks(void);
