// When finalizers are called: after one exits by longjmp, inside another, and with a notifier.
#include <setjmp.h>

#include "support/support.h"

static jmp_buf handler;
static size_t call_count;

static void count_call(void *, void *) {
  call_count++;
}

static OWN_FRAME void register_batch(tine_finalizer_fn finalizer) {
  for (size_t i = 0; i < BATCH_SIZE; i++)
    assert_true(tine_set_finalizer(new_node(0), finalizer, nullptr));
}

static void *exit_by_longjmp(size_t) {
  longjmp(handler, 1);
}

static void fail_first_allocation(void *, void *) {
  if (!call_count++) assert_non_null(tine_malloc(GIB));
}

static OWN_FRAME void abandon_finalizer(void) {
  set_option("max-heap", "64m");
  tine_on_out_of_memory(exit_by_longjmp);
  register_batch(fail_first_allocation);
  if (setjmp(handler)) return;
  collect();
  fail_msg("no finalizer ran");
}

CASE(finalizers_run_after_a_longjmp) {
  abandon_finalizer();
  tine_collect();
  assert_in_range(call_count, BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
}

// The abandoned frames lie intact inside the buffer, so they look like those of a running
// finalizer.
static OWN_FRAME void collect_deeper(void) {
  char buffer[256 << 10];
  __asm__ volatile("" : : "r"(buffer));
  tine_collect();
  tine_collect();
  __asm__ volatile("" : : "r"(buffer));
}

CASE(finalizers_run_below_the_frames_that_a_longjmp_left) {
  abandon_finalizer();
  collect_deeper();
  assert_in_range(call_count, BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
}

static void allocate_in_finalizer(void *, void *) {
  static bool is_running;
  assert_false(is_running);
  is_running = true;
  churn_bytes(200 * KIB);
  is_running = false;
  call_count++;
}

CASE(allocating_finalizers_do_not_nest, .environment = "TINE_YOUNG_SIZE=1m") {
  register_batch(allocate_in_finalizer);
  collect();
  assert_in_range(call_count, BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
  assert_true(get_stats().young_collections > 10);
}

static void count_notification(void *counter) {
  ++*(size_t *)counter;
}

CASE(notifier_replaces_automatic_calls_until_it_is_removed) {
  size_t notification_count = 0;
  tine_on_finalizers_due(count_notification, &notification_count);
  collect();
  assert_int_equal(notification_count, 0);
  for (size_t round = 1; round <= 2; round++) {
    register_batch(count_call);
    collect();
    churn_bytes(MIB);
    assert_int_equal(notification_count, round);
  }
  assert_int_equal(call_count, 0);
  assert_in_range(tine_run_finalizers(), 2 * (BATCH_SIZE - MAX_FALSE_RETENTIONS), 2 * BATCH_SIZE);

  tine_on_finalizers_due(nullptr, nullptr);
  register_batch(count_call);
  collect();
  assert_in_range(call_count, 3 * (BATCH_SIZE - MAX_FALSE_RETENTIONS), 3 * BATCH_SIZE);
  assert_int_equal(notification_count, 2);
}
