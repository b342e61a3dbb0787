// Registering threads, their stacks and signals, and fork.
#include "libgc/hooks.h"

int GC_parallel;

// Threads resume without a signal, but clients ask which one they must not use.
static int restart_signal = SIGXCPU;

void GC_set_suspend_signal(int signal) {
  if (!heap_has_started()) libgc_set_option("suspend-signal", "%d", signal);
}

int GC_get_suspend_signal(void) {
  HOLD_HEAP_LOCK;
  settings_load();
  return world_get_suspend_signal();
}

void GC_set_thr_restart_signal(int signal) {
  if (!heap_has_started()) restart_signal = signal;
}

int GC_get_thr_restart_signal(void) {
  return restart_signal;
}

void GC_set_markers_count(unsigned count) {
  if (!heap_has_started()) libgc_set_option("threads", "%u", count);
}

// The collector starts them itself, in each pause that is long enough to benefit.
void GC_start_mark_threads(void) {
  libgc_start();
  HOLD_HEAP_LOCK;
  GC_parallel = (int)threads_permit_markers();
}

int GC_get_parallel(void) {
  return LOAD_RELAXED(GC_parallel);
}

// Any thread may register at any time.
void GC_allow_register_threads(void) ALIAS_OF(GC_start_mark_threads);

// Every fork is handled, and calling the handlers as well does no harm.
void GC_set_handle_fork(int) {}

void GC_atfork_prepare(void) {
  libgc_start();
  fork_prepare();
}

void GC_atfork_parent(void) {
  fork_resume_parent();
}

void GC_atfork_child(void) {
  fork_resume_child();
}

int GC_get_stack_base(struct GC_stack_base *base) {
  uintptr_t end = thread_find_native_stack_end();
  if (!end) return GC_UNIMPLEMENTED;
  base->mem_base = (void *)end;
  return GC_SUCCESS;
}

void *GC_get_my_stackbottom(struct GC_stack_base *base) {
  libgc_attach_thread();
  HOLD_HEAP_LOCK;
  struct thread *thread = runtime_attach_thread();
  base->mem_base = (void *)thread_get_stack_end(thread);
  return thread;
}

void GC_set_stackbottom(void *handle, const struct GC_stack_base *base) {
  struct thread *thread = handle ? handle : heap_has_started() ? runtime_attach_thread() : nullptr;
  if (!thread || thread_has_bound_stack_end(thread))
    GC_stackbottom = base->mem_base;
  else
    thread_set_stack_end(thread, (uintptr_t)base->mem_base);
}

// The kernel is asked about a thread's signal stack whenever the thread stops.
void GC_register_altstack(void *, GC_word, void *, GC_word) {}

static GC_sp_corrector_proc corrector;
LOCKED_ACCESSORS(GC_sp_corrector_proc, sp_corrector, corrector)

// The correction can only add to what the collector finds by itself.
void libgc_push_corrected_stacks(void) {
  if (corrector) threads_push_corrected_stacks(corrector);
}

void *GC_call_with_stack_base(GC_stack_base_func function, void *argument) {
  struct GC_stack_base base = {.mem_base = __builtin_frame_address(0)};
  void *result = function(&base, argument);
  __asm__ volatile("" : : "m"(base)); // The frame must outlast the call.
  return result;
}

void *GC_do_blocking(GC_fn_type function, void *argument) {
  return runtime_call_blocked(function, argument);
}

void *GC_call_with_gc_active(GC_fn_type function, void *argument) {
  return runtime_call_unblocked(function, argument);
}

// Guile moves a VM stack under the lock, but stores the new stack pointer only after the call, and
// a collection in between clears that stack. So a pause first waits for this call to return.
FLATTEN void *GC_call_with_alloc_lock(GC_fn_type function, void *argument) {
  lock_heap();
  void *result = function(argument);
  heap_lock_hand_off();
  return result;
}

FLATTEN void GC_alloc_lock(void) {
  lock_heap();
}

FLATTEN void GC_alloc_unlock(void) {
  unlock_heap();
}
