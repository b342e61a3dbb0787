// What the files of CRuby's GC module share.
//
// The heap lock is only taken under Ruby's VM lock, which with one Ractor is the GVL. So no thread
// ever waits for the heap lock, and its holder may stop the other Ractors at any time. The VM lock
// guards all state here, unless a comment names another rule.
#pragma once

#include "ruby/abi.h"
#include "runtime/embedder.h"

// ---- slot_sizes.c

enum { SIZE_COUNT = 12, MAX_OBJECT_BYTES = 1000 };
extern size_t ruby_slot_sizes[SIZE_COUNT + 1];

void ruby_start_slot_sizes(void);

// ---- timer.c

// The collector's CPU time runs from the first start to the next stop.
void ruby_start_timer(void);
void ruby_stop_timer(void);
// At the end of a pause: divides its time between marking and sweeping.
void ruby_record_pause_time(const struct event *event);
// The time until the next stop is marking time.
void ruby_record_marking_slice(void);
uint64_t ruby_get_marking_ns(void);

// ---- collector_calls.c

// What Ruby reports as the cause of a collection.
enum ruby_trigger { TRIGGER_NONE, TRIGGER_NEWOBJ, TRIGGER_MALLOC, TRIGGER_METHOD };

struct ruby_collector {
  bool is_ready;      // The VM can report its roots.
  bool is_disabled;   // By GC.disable. Requested collections still run.
  bool is_collecting; // The other Ractors are stopped, and no object may be allocated.
  bool is_stressed;
  bool forbids_majors; // By GC.config.
  enum ruby_trigger trigger;
  struct thread *shared_mutator; // For calls that allocate no object.
  tine_visitor *visitor;         // Set while one of Ruby's mark functions runs.
};
extern struct ruby_collector ruby_collector;

// Calls `action` under the VM lock and the heap lock, as `mutator` unless that is null. It does
// nothing from within another action.
void ruby_call_collector(struct thread *mutator, enum ruby_trigger trigger, void (*action)(void *),
                         void *context);

// Within such an action: stops the other Ractors until it ends.
void ruby_begin_collecting(void);

// Within such an action: the collection that GC.stress calls for, if any.
void ruby_apply_stress(void);

// Frees the dead objects of a cycle that is sweeping, and may abandon one that is marking.
void ruby_end_cycle(bool abandons_marking);

// ---- collection.c

void ruby_start_collector(void);

// ---- allocation.c

void ruby_define_types(void);
uint64_t ruby_count_allocated_objects(size_t size_index);

// ---- heap_limit.c. These need the heap lock.

// Records the failure, and raises max-heap by a reserve in which the program can handle it.
void ruby_open_reserve(size_t request_bytes);
void ruby_close_reserve_if_unused(void);
// Whether objects and buffers leave room under max-heap for this much more. It may collect.
bool ruby_make_room(size_t request_bytes);

// ---- buffer_usage.c

// The calling thread's change that others cannot see yet. These three need no lock.
extern THREAD_LOCAL ptrdiff_t ruby_unpublished_bytes;
void ruby_publish_buffer_changes(void);
size_t ruby_get_buffer_bytes(void);

// The rest need the heap lock.
// Tells the scheduler how much the buffers have grown or shrunk.
void ruby_report_buffers(void);
// Returns malloc's free memory to the kernel, once the buffers have stayed well below their peak.
void ruby_trim_buffers_if_due(void);
// The same without delay. With `is_forced`, however little they have shrunk.
void ruby_trim_buffers(bool is_forced);

// ---- tracing.c

void ruby_trace_object(void *address, tine_visitor *visitor, void *context);
void ruby_trace_roots(void *unused, tine_visitor *visitor, void *context);
void ruby_clear_weak_references(const struct trace *trace);

// ---- sweeping.c

void ruby_free_object(VALUE object);
void ruby_free_dead_objects(uintptr_t start, size_t slot_bytes, uint64_t slots);
uint64_t ruby_count_freed_objects(size_t size_index);

// ---- finalizers.c

void ruby_start_finalizers(void);
void ruby_visit_finalizers(tine_visitor *visitor);
void ruby_run_finalizers(void);
// False if another call is running finalizers. Otherwise only the caller may, with the next two.
bool ruby_begin_finalizing(void);
bool ruby_queue_all_finalizers(void); // Of live objects too. Returns whether any is pending.
void ruby_run_pending_finalizers(void);

// ---- object_ids.c

void ruby_remove_object_id(VALUE object);

// ---- heap_walk.c

// The first live object at or after `address`, or zero. `end` is a former ruby_get_heap_end().
VALUE ruby_find_object(uintptr_t address, uintptr_t end);
uintptr_t ruby_get_heap_end(void);

// ---- dumps.c

void ruby_start_dumps(void);
void ruby_trap_dump_signal(void);

// During a dump: the visitor to use for the references of `holder`, or of the VM if that is Qfalse.
extern bool ruby_is_dumping;
tine_visitor *ruby_filter_for_dump(VALUE holder, tine_visitor *visitor);

// ---- statistics.c

void ruby_start_statistics(void);
// At the end of a pause that collected.
void ruby_record_collection(const struct event *event);

// ---- profiler.c

void ruby_define_profiler(void);
void ruby_record_profile(const struct event *event, VALUE major_reason, VALUE trigger);

// ---- Helpers

static inline VALUE make_symbol(const char *name) {
  return rb_id2sym(rb_intern(name));
}

#define DEFINE_METHOD(object, name, function, argument_count)                                      \
  rb_define_singleton_method(object, name, (VALUE (*)(void))(void (*)(void))(function),            \
                             argument_count)

static inline void *require_memory(void *memory) {
  if (!memory) report_fatal("out of memory while growing a table of the Ruby module");
  return memory;
}

static inline void unlock_vm_at_scope_end(const unsigned *level) {
  rb_gc_vm_unlock(*level);
}

// Holds the VM lock until the enclosing block ends, which must not raise an exception.
#define HOLD_VM_LOCK                                                                               \
  __attribute__((cleanup(unlock_vm_at_scope_end), unused)) const unsigned vm_lock_level_ =         \
      rb_gc_vm_lock()
