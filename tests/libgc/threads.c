// Threads that the collector starts, that register, or that it attaches on their first allocation.
#include <errno.h>
#include <signal.h>

#include "support/support.h"

static void *hold_objects(void *) {
  return hold_objects_while(wait_for_release);
}

static void expect_objects_to_live_as_long_as(pthread_t thread) {
  collect_then_release();
  assert_collected(join_unknown_thread(thread));
}

CASE(stack_of_a_started_thread_is_a_root) {
  GC_INIT();
  expect_objects_to_live_as_long_as(start_thread(hold_objects, nullptr));
}

static void *register_and_hold(void *unused) {
  struct GC_stack_base base;
  assert_int_equal(GC_get_stack_base(&base), GC_SUCCESS);
  assert_true((char *)base.mem_base > (char *)&base);
  assert_int_equal(GC_register_my_thread(&base), GC_SUCCESS);
  assert_int_equal(GC_register_my_thread(&base), GC_DUPLICATE);
  void *tracker = hold_objects(unused);
  assert_int_equal(GC_unregister_my_thread(), GC_SUCCESS);
  return tracker;
}

CASE(thread_registers_itself) {
  GC_INIT();
  GC_allow_register_threads();
  expect_objects_to_live_as_long_as(start_unknown_thread(register_and_hold, nullptr));
}

static void *block_signals_and_hold(void *unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  return hold_objects(unused);
}

CASE(unknown_thread_with_blocked_signals_is_attached, .tine_only = true) {
  GC_INIT();
  expect_objects_to_live_as_long_as(start_unknown_thread(block_signals_and_hold, nullptr));
}

static void *mask_through_libgc_and_hold(void *unused) {
  sigset_t all, now;
  sigfillset(&all);
  assert_int_equal(GC_pthread_sigmask(SIG_SETMASK, &all, nullptr), 0);
  pthread_sigmask(SIG_BLOCK, nullptr, &now);
  assert_true(sigismember(&now, SIGTERM));
  return hold_objects(unused);
}

CASE(signal_mask_wrapper_leaves_a_thread_stoppable) {
  GC_INIT();
  assert_int_equal(GC_get_suspend_signal(), SIGPWR);
  assert_int_equal(GC_get_thr_restart_signal(), SIGXCPU);
  expect_objects_to_live_as_long_as(start_thread(mask_through_libgc_and_hold, nullptr));
}

static void *wait_while_blocking(void *result) {
  return GC_do_blocking(wait_for_release, result);
}

static void *hold_while_blocking(void *) {
  return hold_objects_while(wait_while_blocking);
}

CASE(frames_above_a_blocking_call_are_roots) {
  GC_INIT();
  expect_objects_to_live_as_long_as(start_thread(hold_while_blocking, nullptr));
}

static void *become_active(void *unused) {
  return GC_call_with_gc_active(hold_while_blocking, unused);
}

static void *block_then_become_active(void *unused) {
  return GC_do_blocking(become_active, unused);
}

static void *hold_in_nested_states(void *) {
  return hold_objects_while(block_then_become_active);
}

CASE(blocking_and_active_calls_nest) {
  GC_INIT();
  expect_objects_to_live_as_long_as(start_thread(hold_in_nested_states, nullptr));
}

static void *wait_without_interruption(void *event) {
  signal_ready();
  struct timespec far = {.tv_sec = time(nullptr) + 1000};
  assert_int_equal(sem_timedwait(event, &far), 0);
  return nullptr;
}

static void *block_without_interruption(void *event) {
  return GC_do_blocking(wait_without_interruption, event);
}

CASE(blocking_thread_gets_no_signal) {
  GC_INIT();
  sem_t *collected = create_semaphore();
  pthread_t thread = start_thread(block_without_interruption, collected);
  collect_then_release();
  sem_post(collected);
  join_thread(thread);
}

static void *return_argument(void *argument) {
  return argument;
}

static void *exit_with_argument(void *argument) {
  GC_pthread_exit(argument);
}

CASE(argument_and_result_live_until_the_join, .tine_only = true) {
  GC_INIT();
  struct tracker *tracker = create_tracker();
  pthread_t threads[20];
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    threads[i] =
        start_thread(i % 2 ? return_argument : exit_with_argument, create_tracked_object(tracker));
  assert_kept(tracker);
  assert_kept(tracker);
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    assert_true(GC_is_heap_ptr(join_thread(threads[i])));
}

CASE(many_threads_are_stopped_and_scanned) {
  GC_INIT();
  pthread_t threads[300];
  for (size_t i = 0; i < COUNT_OF(threads); i++) threads[i] = start_thread(hold_objects, nullptr);
  for (size_t i = 0; i < COUNT_OF(threads); i++) wait_until_ready();
  collect();
  for (size_t i = 0; i < COUNT_OF(threads); i++) release_waiter();
  for (size_t i = 0; i < COUNT_OF(threads); i++) join_thread(threads[i]);
}

static void *allocate_small_batch(void *unused) {
  churn_bytes(32 * KIB);
  signal_ready();
  return unused;
}

CASE(threads_start_and_exit_during_collections) {
  GC_INIT();
  for (int round = 0; round < 50; round++) {
    for (int i = 0; i < 4; i++)
      assert_int_equal(GC_pthread_detach(start_thread(allocate_small_batch, nullptr)), 0);
    GC_gcollect();
    for (int i = 0; i < 4; i++) wait_until_ready();
  }
  assert_in_range(GC_get_heap_size(), 0, 32 * MIB);
}

static void *keep_errno(void *stop) {
  errno = EDOM;
  signal_ready();
  while (!*(atomic_bool *)stop) assert_true(*(volatile int *)&errno == EDOM);
  return nullptr;
}

CASE(suspension_preserves_errno) {
  GC_INIT();
  atomic_bool stop = false;
  pthread_t thread = start_thread(keep_errno, &stop);
  wait_until_ready();
  for (int i = 0; i < 10; i++) GC_gcollect();
  stop = true;
  join_thread(thread);
}

enum { ALLOCATORS = 8 };

static void *allocate_before_and_under_the_lock(void *number) {
  size_t size_bytes = 256 + (uintptr_t)number * (1500 - 256) / (ALLOCATORS - 1);
  for (size_t done = 0; done < 2 * MIB; done += size_bytes) GC_malloc(size_bytes);
  wait_for_release(nullptr);
  for (int i = 0; i < 16; i++) GC_malloc(size_bytes);
  signal_ready();
  return nullptr;
}

// A few may just have used up their share of the heap, and must wait for more.
static void *wait_for_most_allocators(void *unused) {
  for (size_t i = 0; i < ALLOCATORS; i++) release_waiter();
  for (size_t i = 0; i < ALLOCATORS / 2; i++) wait_until_ready();
  return unused;
}

CASE(medium_objects_need_no_shared_lock, .tine_only = true) {
  GC_INIT();
  GC_disable();
  pthread_t threads[ALLOCATORS];
  for (size_t i = 0; i < ALLOCATORS; i++)
    threads[i] = start_thread(allocate_before_and_under_the_lock, (void *)i);
  for (size_t i = 0; i < ALLOCATORS; i++) wait_until_ready();
  GC_call_with_alloc_lock(wait_for_most_allocators, nullptr);
  for (size_t i = 0; i < ALLOCATORS; i++) join_thread(threads[i]);
}

CASE(tiny_heap_starts_no_helper_threads, .tine_only = true, .environment = "GC_NPROCS=64") {
  GC_INIT();
  GC_allow_register_threads();
  churn_through_collections(10);
  collect();
  assert_int_equal(read_status_field("Threads"), 1);
}

CASE(cancelled_thread_is_unregistered) {
  GC_INIT();
  pthread_t thread = start_thread(wait_for_release, nullptr);
  wait_until_ready();
  assert_int_equal(GC_pthread_cancel(thread), 0);
  assert_ptr_equal(join_thread(thread), PTHREAD_CANCELED);
  collect();
}

static void *expect_base_above(struct GC_stack_base *base, void *result) {
  assert_true((char *)base->mem_base > (char *)__builtin_frame_address(0));
  return result;
}

CASE(stack_base_lies_above_the_callee) {
  int result;
  assert_ptr_equal(GC_call_with_stack_base(expect_base_above, &result), &result);
}
