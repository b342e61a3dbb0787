// The callbacks by which a front end adapts the collector.
#pragma once

#include "support/basics.h"
#include "tine.h"

struct trace;

// Any hook may be null.
struct embedder_hooks {
  // Threads stop by SIGPWR, which clients know of, and not by the signal that libc reserves.
  bool uses_public_signal;
  // The runtime stops its own threads and reports its own roots. See runtime/cooperative.h.
  bool is_cooperative;
  // Before the collector's first use, under the heap lock. It may set the other hooks.
  void (*configure)(void);
  // Under the heap lock: whether automatic and requested collections may run.
  bool (*may_collect)(void);
  // Under the heap lock: whether a collection that is due should wait, while memory lasts.
  bool (*defers_collection)(void);
  // In cooperative mode, before a slice of marking: stops the runtime's other threads until it
  // leaves the collector. The slice may then call trace functions.
  void (*stop_threads)(void);
  // Each is called exactly once for every pause: before the threads stop, after they have stopped
  // (where it may call roots_push), before they resume, and after they have resumed.
  void (*before_pause)(void);
  void (*push_roots)(void);
  void (*before_resume)(void);
  void (*after_pause)(void);
  // At most once in a pause, when marking is complete and no weak reference or finalizer has been
  // processed. What it reports to the visitor is marked as well.
  void (*after_marking)(tine_visitor *visitor);
  // In a pause, once the trace has reached all that finalizers need: for the front end's weak
  // references.
  void (*remove_dead)(const struct trace *trace);
  // In a pause: whether this static data holds roots.
  bool (*scans_data)(const char *path, struct range data);
  // Under the heap lock, after an allocation that may have changed the heap's size.
  void (*after_refill)(void);
  // Under the heap lock, on a thread that thread_launch started, before its creator continues.
  void (*on_thread_start)(void);
  // Without the lock, as the destructors of an attached thread begin.
  void (*on_thread_finish)(void);
  // Without the lock, while finalizers are due. It replaces running them.
  void (*finalizers_due)(void);
  // For heap dumps. Under the heap lock, around the dump's pause: these may add and remove roots.
  void (*before_dump)(void);
  void (*after_dump)(void);
  // In that pause: an object's class. Objects of one class share the name's address.
  const char *(*describe_object)(uintptr_t object, size_t *external_bytes);
  // Under the heap lock: `tine dump` is waiting. If this is set, the front end calls
  // dump_request_serve from a safepoint of its own, and does so on RING_DUMP_SIGNAL too.
  void (*schedule_dump)(void);
  // Without the lock. Its result is the allocation's.
  tine_out_of_memory_fn out_of_memory;
};

// A front end that is linked in defines this; otherwise it is empty.
extern struct embedder_hooks embedder;
