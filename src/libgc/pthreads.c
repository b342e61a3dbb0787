// Thread registration, and the wrappers that libgc's header puts around pthreads.
//
// The collector attaches any thread that allocates, and keeps it attached through its destructors.
// Being registered is separate from that: it is the state that libgc would report.

#include "libgc/hooks.h"

static THREAD_LOCAL bool is_registered, was_launched;

uint32_t *libgc_find_finished_thread(pthread_t handle) {
  struct joinable_thread *thread = thread_results_find(handle);
  return thread && thread->entry.flags & THREAD_FINISHED ? &thread->entry.flags : nullptr;
}

void libgc_set_registered(bool registered) {
  HOLD_HEAP_LOCK;
  is_registered = registered;
  struct joinable_thread *thread = thread_results_find_own();
  if (thread)
    thread->entry.flags =
        (thread->entry.flags & THREAD_SUSPENDED) | (registered ? 0 : THREAD_FINISHED);
}

void libgc_start_thread(void) {
  was_launched = true;
  libgc_set_registered(true);
}

void libgc_finish_thread(void) {
  if (was_launched) libgc_set_registered(false);
}

// In a blocked call. A thread that was suspended while it was finished waits at that call's end.
static void *register_again(void *) {
  HOLD_HEAP_LOCK;
  libgc_set_registered(true);
  struct joinable_thread *thread = thread_results_find_own();
  if (!thread || !(thread->entry.flags & THREAD_SUSPENDED)) return nullptr;
  thread->entry.flags = 0;
  world_suspend_thread(runtime_attach_thread());
  return nullptr;
}

int GC_register_my_thread(const struct GC_stack_base *base) {
  bool was_registered = is_registered;
  libgc_attach_thread();
  if (was_registered) return GC_DUPLICATE;
  if (base) GC_set_stackbottom(nullptr, base);
  if (was_launched)
    runtime_call_blocked(register_again, nullptr);
  else
    libgc_set_registered(true);
  return GC_SUCCESS;
}

int GC_unregister_my_thread(void) {
  HOLD_HEAP_LOCK;
  libgc_set_registered(false);
  thread_detach();
  return GC_SUCCESS;
}

int GC_thread_is_registered(void) {
  return is_registered;
}

int GC_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                      void *(*function)(void *), void *argument) {
  GC_start_mark_threads();
  return thread_launch(thread, attributes,
                       (struct thread_entry){.function = function, .argument = argument});
}

int GC_pthread_join(pthread_t thread, void **result) {
  return thread_join(thread, result);
}

int GC_pthread_detach(pthread_t thread) {
  return thread_make_unjoinable(thread);
}

int GC_pthread_cancel(pthread_t thread) {
  return pthread_cancel(thread);
}

void GC_pthread_exit(void *value) {
  thread_exit(value);
}

int GC_pthread_sigmask(int how, const sigset_t *signals, sigset_t *previous) {
  if (!signals || how == SIG_UNBLOCK) return pthread_sigmask(how, signals, previous);
  sigset_t allowed = *signals;
  sigdelset(&allowed, GC_get_suspend_signal());
  return pthread_sigmask(how, &allowed, previous);
}
