// What Ruby does at exit with the objects that are still alive.
#include "ruby/module.h"

static bool needs_freeing_at_exit(VALUE object) {
  VALUE type = get_builtin_type(object);
  return (type == T_DATA || type == T_FILE || type == T_SYMBOL || ruby_free_at_exit_p()) &&
         rb_gc_shutdown_call_finalizer_p(object);
}

static void free_remaining_objects(void *frees_all) {
  ruby_begin_collecting();
  uintptr_t end = ruby_get_heap_end();
  for (VALUE object = heap.base; (object = ruby_find_object(object + 1, end));) {
    if (!*(bool *)frees_all && !needs_freeing_at_exit(object)) continue;
    ruby_free_object(object);
    get_fields(object)->flags = T_NONE;
  }
}

// Flushes and closes files, and calls the free functions of C extensions' objects. That leaves
// dangling references, so no collection may follow.
static void free_resources(void) {
  ruby_end_cycle(true);
  ruby_collector.is_ready = false;
  ruby_call_collector(nullptr, TRIGGER_NONE, free_remaining_objects, &(bool){false});
}

// Under RUBY_FREE_AT_EXIT, when too little of the VM is left to lock it.
void rb_gc_impl_shutdown_free_objects(void *) {
  ruby_collector.is_collecting = true;
  free_remaining_objects(&(bool){true});
}

void rb_gc_impl_shutdown_call_finalizer(void *) {
  // A finalizer is running only if it is what ended the process.
  if (!ruby_begin_finalizing()) {
    ruby_collector.is_ready = false;
    return;
  }
  for (ruby_end_cycle(true); ruby_queue_all_finalizers(); ruby_end_cycle(true))
    ruby_run_pending_finalizers();
  free_resources();
  ruby_run_pending_finalizers();
}
