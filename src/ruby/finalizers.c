// ObjectSpace.define_finalizer, and the free functions that must wait until Ruby code may run.
//
// Neither needs the dead object itself, so its slot is freed at once.
#include "ruby/module.h"

struct finalizer_entry {
  struct table_entry entry; // The key is the object, which has FL_FINALIZE.
  VALUE callables;          // A hidden array. Copies of the object share it, as on Ruby's own GC.
};

struct pending_finalizer {
  void (*free_data)(void *); // May be null.
  void *data;
  VALUE object_id, callables; // Both are Qfalse if there are no callables.
};

static struct table finalizers = TABLE_OF(struct finalizer_entry);
static struct vector pending; // Of struct pending_finalizer.
static size_t next_pending_index;
static unsigned postponed_job;
static bool is_running; // Atomic. Only one thread runs finalizers at a time.

void ruby_visit_finalizers(tine_visitor *visitor) {
  VECTOR_EACH(struct finalizer_entry, finalizer, &finalizers.entries)
    tine_visit_pinned(visitor, (void *)finalizer->callables);
  VECTOR_EACH(struct pending_finalizer, finalizer, &pending)
    tine_visit_pinned(visitor, (void *)finalizer->callables);
}

// Qfalse if there are none.
static VALUE get_callables(VALUE object) {
  if (!(get_fields(object)->flags & FL_FINALIZE)) return Qfalse;
  HOLD_VM_LOCK;
  struct finalizer_entry *finalizer = table_find(&finalizers, object);
  return finalizer ? finalizer->callables : Qfalse;
}

static void set_callables(VALUE object, VALUE callables) {
  HOLD_VM_LOCK;
  struct finalizer_entry *finalizer = table_find(&finalizers, object);
  if (!finalizer) finalizer = require_memory(table_add(&finalizers, object));
  finalizer->callables = callables;
  get_fields(object)->flags |= FL_FINALIZE;
}

VALUE rb_gc_impl_define_finalizer(void *, VALUE object, VALUE callable) {
  volatile VALUE callables = get_callables(object);
  if (!callables) callables = rb_obj_hide(rb_ary_new());
  for (size_t index = 0; index < get_array_length(callables); index++) {
    VALUE existing = get_array_elements(callables)[index];
    if (rb_equal(existing, callable)) return existing;
  }
  set_callables(object, rb_ary_push(callables, callable));
  return callable;
}

void rb_gc_impl_undefine_finalizer(void *, VALUE object) {
  if (is_immediate(object) || !(get_fields(object)->flags & FL_FINALIZE)) return;
  HOLD_VM_LOCK;
  struct finalizer_entry *finalizer = table_find(&finalizers, object);
  if (finalizer) table_remove(&finalizers, finalizer);
  get_fields(object)->flags &= ~FL_FINALIZE;
}

void rb_gc_impl_copy_finalizer(void *, VALUE copy, VALUE original) {
  VALUE callables = is_immediate(original) ? Qfalse : get_callables(original);
  if (callables) set_callables(copy, callables);
}

// Under the VM lock.
static void queue_finalizer(VALUE object, void (*free_data)(void *), void *data) {
  VALUE callables = get_callables(object);
  struct pending_finalizer finalizer = {
      free_data, data, callables ? rb_gc_impl_object_id(nullptr, object) : Qfalse, callables};
  rb_gc_impl_undefine_finalizer(nullptr, object);
  *(struct pending_finalizer *)require_memory(VECTOR_ADD(&pending, struct pending_finalizer)) =
      finalizer;
}

void rb_gc_impl_make_zombie(void *, VALUE object, void (*free_data)(void *), void *data) {
  queue_finalizer(object, free_data, data);
  if (ruby_collector.is_ready) rb_postponed_job_trigger(postponed_job);
}

// The one that was taken last stays in the queue, which keeps its callables alive while they run.
static bool take_pending(struct pending_finalizer *finalizer) {
  HOLD_VM_LOCK;
  struct pending_finalizer *all = pending.items;
  if (next_pending_index) all[next_pending_index - 1].callables = Qfalse;
  if (next_pending_index < pending.count) return *finalizer = all[next_pending_index++], true;
  pending.count = next_pending_index = 0;
  vector_trim(&pending, sizeof *finalizer);
  table_trim(&finalizers);
  return false;
}

static VALUE get_callable(long index, void *callables) {
  return get_array_elements((VALUE)callables)[index];
}

void ruby_run_pending_finalizers(void) {
  rb_gc_set_pending_interrupt();
  for (struct pending_finalizer finalizer; take_pending(&finalizer);) {
    if (finalizer.free_data) finalizer.free_data(finalizer.data);
    if (finalizer.callables)
      rb_gc_run_obj_finalizer(finalizer.object_id, (long)get_array_length(finalizer.callables),
                              get_callable, (void *)finalizer.callables);
  }
  rb_gc_unset_pending_interrupt();
}

bool ruby_begin_finalizing(void) {
  return !__atomic_exchange_n(&is_running, true, __ATOMIC_ACQUIRE);
}

void ruby_run_finalizers(void) {
  if (!ruby_begin_finalizing()) return;
  ruby_run_pending_finalizers();
  STORE_RELEASE(is_running, false);
}

static void run_postponed_job(void *) {
  ruby_run_finalizers();
}

void ruby_start_finalizers(void) {
  postponed_job = rb_postponed_job_preregister(0, run_postponed_job, nullptr);
}

bool ruby_queue_all_finalizers(void) {
  HOLD_VM_LOCK;
  // From the end, so that no entry moves; and then reversed into the order of definition.
  size_t first = pending.count;
  for (size_t count; (count = table_count(&finalizers));)
    queue_finalizer(((struct table_entry *)table_get_entry(&finalizers, count - 1))->key, nullptr,
                    nullptr);
  struct pending_finalizer *all = pending.items;
  for (size_t end = pending.count; first + 1 < end; first++, end--) {
    struct pending_finalizer swapped = all[first];
    all[first] = all[end - 1];
    all[end - 1] = swapped;
  }
  return pending.count;
}
