// Stopping threads that are being cancelled, or that have signals blocked.
#include <link.h>
#include <signal.h>

#include "support/support.h"

static void *read_forever(void *descriptor) {
  char byte;
  while (read(*(int *)descriptor, &byte, 1) < 0) continue;
  return nullptr;
}

CASE(a_thread_is_cancelled_as_a_collection_starts) {
  case_skip_if_sanitized("unwinding through the sanitizer's interceptors leaves poisoned frames");
  alarm(60);
  GC_INIT();
  int pipe_ends[2];
  assert_int_equal(pipe(pipe_ends), 0);
  for (int round = 0; round < 200; round++) {
    pthread_t thread;
    void *result;
    assert_int_equal(GC_pthread_create(&thread, nullptr, read_forever, pipe_ends), 0);
    usleep(300);
    GC_pthread_cancel(thread);
    GC_gcollect();
    assert_int_equal(GC_pthread_join(thread, &result), 0);
    assert_ptr_equal(result, PTHREAD_CANCELED);
  }
}

static void reach_cancellation_point(void) {
  pthread_testcancel();
}

static void *collect_with_cancellation_pending(void *has_returned) {
  pthread_cancel(pthread_self());
  GC_gcollect();
  *(bool *)has_returned = true;
  pthread_testcancel();
  return nullptr;
}

CASE(a_callback_is_no_cancellation_point) {
  case_skip_if_sanitized("unwinding through the sanitizer's interceptors leaves poisoned frames");
  alarm(60);
  GC_INIT();
  GC_set_start_callback(reach_cancellation_point);
  bool has_returned = false;
  pthread_t thread;
  GC_pthread_create(&thread, nullptr, collect_with_cancellation_pending, &has_returned);
  GC_pthread_join(thread, nullptr);
  assert_true(has_returned);
}

static atomic_bool has_blocked_signals;

static int skip_module(struct dl_phdr_info *, size_t, void *) {
  return 0;
}

static void *list_modules_with_signals_blocked(void *) {
  sigset_t all_signals, previous_mask;
  sigfillset(&all_signals);
  pthread_sigmask(SIG_BLOCK, &all_signals, &previous_mask);
  has_blocked_signals = true;
  usleep(50000);
  dl_iterate_phdr(skip_module, nullptr);
  pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
  return nullptr;
}

CASE(a_thread_waits_for_the_loader_with_signals_blocked) {
  alarm(60);
  GC_INIT();
  pthread_t thread;
  GC_pthread_create(&thread, nullptr, list_modules_with_signals_blocked, nullptr);
  while (!has_blocked_signals) usleep(1000);
  GC_word collection_count = GC_get_gc_no();
  GC_gcollect();
  assert_int_equal(GC_get_gc_no(), collection_count + 1);
  GC_pthread_join(thread, nullptr);
}

static void *allocate_with_signals_blocked(void *) {
  sigset_t all_signals;
  sigfillset(&all_signals);
  pthread_sigmask(SIG_BLOCK, &all_signals, nullptr);
  void *slots[BATCH_SIZE];
  struct tracker *tracker = fill_with_tracked_objects(slots);
  churn_through_collections(5);
  assert_alive(tracker);
  GC_reachable_here(slots);
  return nullptr;
}

CASE(threads_allocate_with_signals_blocked, .tine_only = true) {
  alarm(60);
  GC_INIT();
  pthread_t threads[3];
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    GC_pthread_create(&threads[i], nullptr, allocate_with_signals_blocked, nullptr);
  for (size_t i = 0; i < COUNT_OF(threads); i++) GC_pthread_join(threads[i], nullptr);
}
