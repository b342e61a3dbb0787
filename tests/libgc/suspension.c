// Clients that stop threads themselves, or choose how the collector does.
#include <signal.h>

#include "support/support.h"

#include <gc/javaxfc.h>

static void *spin_with_objects(void *unused) {
  assert_true(GC_thread_is_registered());
  hold_objects_while(spin);
  return unused;
}

static pthread_t start_spinner(void) {
  GC_INIT();
  pthread_t thread = start_thread(spin_with_objects, nullptr);
  wait_until_spinning();
  return thread;
}

static void finish_spinner(pthread_t spinner) {
  wait_until_spinning();
  stop_spinning();
  join_thread(spinner);
}

CASE(client_stops_and_starts_the_world) {
  pthread_t spinner = start_spinner();
  GC_stop_world_external();
  assert_not_spinning();
  GC_start_world_external();
  finish_spinner(spinner);
}

CASE(suspended_thread_stays_still_through_collections) {
  pthread_t spinner = start_spinner();
  for (int round = 0; round < 3; round++) {
    assert_false(GC_is_thread_suspended(spinner));
    GC_suspend_thread(spinner);
    GC_suspend_thread(spinner);
    unsigned long before = get_spin_count();
    churn_through_collections(2);
    collect();
    assert_not_spinning();
    assert_int_equal(get_spin_count(), before);
    assert_true(GC_is_thread_suspended(spinner));
    GC_resume_thread(spinner);
    wait_until_spinning();
  }
  finish_spinner(spinner);
}

static void *block_and_then_spin(void *unused) {
  GC_do_blocking(wait_for_release, nullptr);
  return spin_with_objects(unused);
}

CASE(thread_suspended_while_blocking_stops_on_its_return) {
  GC_INIT();
  pthread_t thread = start_thread(block_and_then_spin, nullptr);
  wait_until_ready();
  GC_suspend_thread(thread);
  release_waiter();
  assert_not_spinning();
  collect();
  assert_int_equal(get_spin_count(), 0);
  GC_resume_thread(thread);
  finish_spinner(thread);
}

static void *suspend_self_and_then_spin(void *unused) {
  GC_suspend_thread(pthread_self());
  return spin_with_objects(unused);
}

CASE(thread_suspends_itself, .tine_only = true) {
  GC_INIT();
  pthread_t thread = start_thread(suspend_self_and_then_spin, nullptr);
  while (!GC_is_thread_suspended(thread)) usleep(100);
  collect();
  assert_not_spinning();
  GC_resume_thread(thread);
  finish_spinner(thread);
}

static void *expect_to_be_unknown(void *unused) {
  assert_false(GC_thread_is_registered());
  return wait_for_release(unused);
}

CASE(unknown_thread_is_not_suspended) {
  GC_INIT();
  pthread_t thread = start_unknown_thread(expect_to_be_unknown, nullptr);
  wait_until_ready();
  GC_suspend_thread(thread);
  assert_false(GC_is_thread_suspended(thread));
  GC_resume_thread(thread);
  release_waiter();
  join_unknown_thread(thread);
}

CASE(client_chooses_the_signals) {
  GC_set_suspend_signal(SIGUSR1);
  GC_set_thr_restart_signal(SIGUSR2);
  pthread_t spinner = start_spinner();
  GC_set_suspend_signal(SIGHUP);
  assert_int_equal(GC_get_suspend_signal(), SIGUSR1);
  assert_int_equal(GC_get_thr_restart_signal(), SIGUSR2);
  assert_true(signal(SIGPWR, SIG_IGN) == SIG_DFL);
  collect();
  finish_spinner(spinner);
}
