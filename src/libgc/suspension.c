// Stopping threads at the client's request.
#include "libgc/hooks.h"

void GC_stop_world_external(void) {
  libgc_attach_thread();
  lock_heap();
  scheduler_disable();
  world_stop();
}

void GC_start_world_external(void) {
  world_resume();
  scheduler_enable();
  unlock_heap();
}

static void *suspend(void *handle) {
  HOLD_HEAP_LOCK;
  uint32_t *flags = libgc_find_finished_thread((pthread_t)handle);
  struct thread *thread = threads_find((pthread_t)handle);
  if (flags)
    *flags |= THREAD_SUSPENDED;
  else if (thread && !thread_is_suspended(thread))
    world_suspend_thread(thread);
  return nullptr;
}

// A thread that names itself waits on its way out of the blocked call.
void GC_suspend_thread(pthread_t handle) {
  libgc_attach_thread();
  runtime_call_blocked(suspend, (void *)handle);
}

void GC_resume_thread(pthread_t handle) {
  HOLD_HEAP_LOCK;
  uint32_t *flags = libgc_find_finished_thread(handle);
  if (flags) *flags &= ~THREAD_SUSPENDED;
  struct thread *thread = threads_find(handle);
  if (thread) world_resume_thread(thread);
}

int GC_is_thread_suspended(pthread_t handle) {
  HOLD_HEAP_LOCK;
  const struct thread *thread = threads_find(handle);
  const uint32_t *flags = libgc_find_finished_thread(handle);
  return (flags && *flags & THREAD_SUSPENDED) || (thread && thread_is_suspended(thread));
}
