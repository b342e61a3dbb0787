// Process.warmup and fork. The VM lock and the heap lock are held across a fork, with the other
// Ractors stopped.
#include "ruby/module.h"

constexpr size_t MIN_PREPARED_GROWTH_BYTES = 8 * MIB;

static size_t prepared_heap_bytes; // heap.span_bytes when the strings were last prepared.

// Ruby caches in each string whether it is validly encoded. A worker that did so would copy the
// string's page. Unless the program asked, a string that C code may still be filling is left out.
static void prepare_strings(bool is_requested) {
  uintptr_t end = ruby_get_heap_end();
  for (VALUE object = heap.base; (object = ruby_find_object(object + 1, end));)
    if (get_builtin_type(object) == T_STRING &&
        (is_requested || (address_is_old(object) && !remembered_set_is_remembered(object))))
      rb_gc_prepare_heap_process_object(object);
  prepared_heap_bytes = heap.span_bytes;
}

// It waits for the heap to grow by half, so that its cost stays in proportion to allocation.
// Another thread could be writing to a string without the GVL.
static bool should_prepare_strings(void) {
  prepared_heap_bytes = min_size(prepared_heap_bytes, heap.span_bytes);
  return heap.span_bytes - prepared_heap_bytes >=
             max_size(MIN_PREPARED_GROWTH_BYTES, prepared_heap_bytes / 2) &&
         !rb_gc_multi_ractor_p() && rb_thread_alone();
}

static void collect_before_fork(void *) {
  scheduler_collect_full(CAUSE_PREFORK, false);
  maintenance_decommit_on_request(true);
  ruby_trim_buffers(true);
}

// Process.warmup.
void rb_gc_impl_prepare_heap(void *) {
  ruby_call_collector(nullptr, TRIGGER_METHOD, collect_before_fork, nullptr);
  prepare_strings(true);
}

static struct {
  unsigned vm_lock_level;
  struct thread *previous_mutator;
} forking;

void rb_gc_impl_before_fork(void *) {
  unsigned level = rb_gc_vm_lock();
  ruby_end_cycle(false);
  if (should_prepare_strings()) prepare_strings(false);
  rb_gc_vm_barrier();
  forking = (typeof(forking)){level, cooperative_enter(ruby_collector.shared_mutator)};
  fork_prepare();
}

void rb_gc_impl_after_fork(void *, pid_t child) {
  child ? fork_resume_parent() : fork_resume_child();
  cooperative_leave(forking.previous_mutator);
  rb_gc_vm_unlock(forking.vm_lock_level);
}
