#include "runtime/thread_launch.h"

#include <errno.h>

#include "mutator/thread.h"
#include "mutator/thread_results.h"
#include "runtime/runtime.h"
#include "support/report.h"

enum launch_state : uint32_t { LAUNCH_PENDING, LAUNCH_ATTACHED, LAUNCH_FAILED };

// On the creator's stack, which keeps the argument alive until the new thread has a copy.
struct launch {
  struct thread_entry entry;
  bool is_joinable;
  uint32_t state; // The release store pairs with the creator's acquire load.
};

static bool is_own_thread_joinable(void) {
  pthread_attr_t attributes;
  int state = PTHREAD_CREATE_JOINABLE;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return true;
  pthread_attr_getdetachstate(&attributes, &state);
  pthread_attr_destroy(&attributes);
  return state == PTHREAD_CREATE_JOINABLE;
}

static void *retain_result(void *result) {
  if (!heap_contains((uintptr_t)result) || !is_own_thread_joinable()) return result;
  HOLD_HEAP_LOCK;
  struct joinable_thread *thread = thread_results_find_own();
  if (!thread) thread = thread_results_add_own();
  if (!thread) report_fatal("out of memory while recording a thread's result");
  return thread->result = result;
}

// False if memory has run out.
static bool register_self(bool is_joinable) {
  if (!runtime_attach_thread()) return false;
  HOLD_HEAP_LOCK;
  if (!thread_results_find_own() && is_joinable && !thread_results_add_own()) return false;
  if (embedder.on_thread_start) embedder.on_thread_start();
  return true;
}

static void *run_thread(void *context) {
  struct launch *launch = context;
  bool is_registered = register_self(launch->is_joinable);
  struct thread_entry entry = launch->entry;
  STORE_RELEASE(launch->state, is_registered ? LAUNCH_ATTACHED : LAUNCH_FAILED);
  futex_wake(&launch->state, 1);
  if (!is_registered) return nullptr;
  return entry.function ? retain_result(entry.function(entry.argument))
                        : (void *)(intptr_t)entry.c11_function(entry.argument);
}

int thread_launch(pthread_t *thread, const pthread_attr_t *attributes, struct thread_entry entry) {
  if (!runtime_attach_thread()) return EAGAIN;
  int detach_state = PTHREAD_CREATE_JOINABLE;
  if (attributes) pthread_attr_getdetachstate(attributes, &detach_state);
  struct launch launch = {entry, detach_state == PTHREAD_CREATE_JOINABLE, LAUNCH_PENDING};
  int error = pthread_create(thread, attributes, run_thread, &launch);
  while (!error && LOAD_ACQUIRE(launch.state) == LAUNCH_PENDING)
    futex_wait_stoppably(&launch.state, LAUNCH_PENDING);
  if (launch.state == LAUNCH_FAILED) {
    if (launch.is_joinable) pthread_join(*thread, nullptr);
    error = EAGAIN;
  }
  explicit_bzero(&launch, sizeof launch);
  return error;
}

static uint64_t get_serial_number(pthread_t handle) {
  HOLD_HEAP_LOCK;
  const struct joinable_thread *thread = thread_results_find(handle);
  return thread ? thread->serial_number : 0;
}

// The id may be reused as soon as the join returns, so the entry is removed only if it is the same.
int thread_join(pthread_t handle, void **result) {
  uint64_t serial_number = get_serial_number(handle);
  void *joined = nullptr;
  int error = pthread_join(handle, &joined);
  if (error) return error;
  if (result) *result = joined;
  bool is_object = heap_contains((uintptr_t)joined) && runtime_attach_thread();
  HOLD_HEAP_LOCK;
  struct joinable_thread *thread = thread_results_find(handle);
  if (thread && (serial_number ? thread->serial_number == serial_number
                               : is_object && thread->result == joined))
    thread_results_remove(thread);
  return 0;
}

int thread_make_unjoinable(pthread_t handle) {
  lock_heap();
  struct joinable_thread *thread = thread_results_find(handle);
  if (thread) thread_results_remove(thread);
  unlock_heap();
  return pthread_detach(handle);
}

void thread_exit(void *result) {
  pthread_exit(retain_result(result));
}
