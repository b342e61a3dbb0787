// Registered roots, handles, coroutines and threads.
#include <ucontext.h>

#include "support/support.h"

// A batch that only `slots` can keep alive.
static OWN_FRAME tine_handle *fill(void **slots) {
  tine_handle *batch = create_batch(BATCH_SIZE), *weak_batch = create_weak_batch(batch, BATCH_SIZE);
  memcpy(slots, tine_handle_get(batch), BATCH_SIZE * sizeof *slots);
  memset(tine_handle_get(batch), 0, BATCH_SIZE * sizeof *slots);
  tine_free_handle(batch);
  return weak_batch;
}

static void expect_kept(const tine_handle *weak_batch, void **slots) {
  collect_young();
  collect();
  assert_int_equal(count_live_objects(weak_batch, BATCH_SIZE), BATCH_SIZE);
  for (size_t i = 0; i < BATCH_SIZE; i++) assert_int_equal(((struct node *)slots[i])->value, i);
}

static void expect_collected(const tine_handle *weak_batch) {
  collect();
  assert_in_range(count_live_objects(weak_batch, BATCH_SIZE), 0, MAX_FALSE_RETENTIONS);
}

CASE(a_registered_range_is_a_root_until_it_is_removed, .environment = MOVE_ALL) {
  void **slots = allocate_unscanned_words(BATCH_SIZE);
  assert_true(tine_add_roots(slots, BATCH_SIZE * sizeof *slots));
  tine_handle *weak_batch = fill(slots);
  expect_kept(weak_batch, slots);
  tine_remove_roots(slots, BATCH_SIZE * sizeof *slots);
  expect_collected(weak_batch);
  assert_false(tine_add_roots(slots, SIZE_MAX));
}

CASE(root_slots_follow_their_targets, .environment = MOVE_ALL) {
  void **slots = allocate_unscanned_words(BATCH_SIZE);
  for (size_t i = 0; i < BATCH_SIZE; i++) assert_true(tine_add_root_slot(&slots[i]));
  tine_handle *weak_batch = fill(slots);
  expect_kept(weak_batch, slots);
  assert_true(get_stats().moved_bytes > BATCH_SIZE * (sizeof(struct node) + 48));
  for (size_t i = 0; i < BATCH_SIZE; i++) tine_remove_root_slot(&slots[i]);
  expect_collected(weak_batch);
  assert_false(tine_add_root_slot((char *)slots + 1));
}

static void trace_slots(void *object, tine_visitor *visitor, void *slots) {
  assert_null(object);
  for (size_t i = 0; i < BATCH_SIZE; i++) tine_visit(visitor, (void **)slots + i);
}

CASE(a_root_tracer_reports_exact_roots, .environment = MOVE_ALL) {
  void **slots = allocate_unscanned_words(BATCH_SIZE);
  assert_true(tine_add_root_tracer("value stack", trace_slots, slots));
  tine_handle *weak_batch = fill(slots);
  expect_kept(weak_batch, slots);
  tine_remove_root_tracer(trace_slots, slots);
  expect_collected(weak_batch);
}

CASE(a_pin_is_a_root, .environment = MOVE_ALL) {
  void **slots = allocate_unscanned_words(BATCH_SIZE);
  tine_handle *weak_batch = fill(slots);
  for (size_t i = 0; i < BATCH_SIZE; i++) assert_true(tine_pin(slots[i]));
  expect_kept(weak_batch, slots);
  for (size_t i = 0; i < BATCH_SIZE; i++) assert_true(tine_unpin(slots[i]));
  expect_collected(weak_batch);
}

CASE(an_old_handle_keeps_a_young_target, .environment = MOVE_ALL) {
  tine_handle **handles = (tine_handle **)allocate_unscanned_words(BATCH_SIZE);
  for (size_t i = 0; i < BATCH_SIZE; i++) handles[i] = tine_new_handle(nullptr);
  collect();
  for (long i = 0; i < BATCH_SIZE; i++) tine_handle_set(handles[i], new_node(i));
  collect_young();
  churn_bytes(64 * KIB);
  collect();
  for (long i = 0; i < BATCH_SIZE; i++)
    assert_int_equal(((struct node *)tine_handle_get(handles[i]))->value, i);
}

static struct {
  ucontext_t main, coroutine;
  tine_stack *stack;
} *contexts; // From malloc, so the saved registers are not scanned.
static tine_handle *coroutine_watch;

static void resume(void *) {
  swapcontext(&contexts->main, &contexts->coroutine);
}

static void suspend(void *) {
  swapcontext(&contexts->coroutine, &contexts->main);
}

static void run_coroutine(void) {
  void *slots[BATCH_SIZE];
  coroutine_watch = fill(slots);
  tine_switch_stack(contexts->stack, suspend, nullptr);
  expect_kept(coroutine_watch, slots);
  tine_switch_stack(contexts->stack, suspend, nullptr);
  fail_msg("resumed once too often, holding %p", (void *)slots);
}

CASE(a_coroutines_stack_is_a_root_until_it_is_removed, .environment = MOVE_ALL) {
  enum { STACK_BYTES = 256 << 10 };
  void *slots[BATCH_SIZE], *memory = allocate_unscanned_words(STACK_BYTES / sizeof(void *));
  tine_handle *weak_batch = fill(slots);
  contexts = calloc(1, sizeof *contexts);
  assert_non_null(contexts->stack = tine_add_stack(memory, STACK_BYTES));
  assert_null(tine_add_stack((char *)memory + 64, 64));
  assert_contains(tine_error(), "overlaps");
  getcontext(&contexts->coroutine);
  contexts->coroutine.uc_stack = (stack_t){.ss_sp = memory, .ss_size = STACK_BYTES};
  makecontext(&contexts->coroutine, run_coroutine, 0);
  for (int round = 0; round < 2; round++) {
    tine_switch_stack(nullptr, resume, nullptr);
    expect_kept(weak_batch, slots);
    assert_int_equal(count_live_objects(coroutine_watch, BATCH_SIZE), BATCH_SIZE);
  }
  tine_remove_stack(contexts->stack);
  expect_collected(coroutine_watch);
}

static sem_t *ready, *collected;

static void *allocate_one(void *) {
  return new_node(1);
}

static void *wait_blocked(void *unused) {
  assert_non_null(tine_unblocked(allocate_one, nullptr));
  sem_post(ready);
  assert_int_equal(sem_wait(collected), 0); // A pause would interrupt it.
  return unused;
}

static void *hold_while_blocked(void *) {
  void *slots[BATCH_SIZE];
  assert_true(tine_attach_thread());
  tine_handle *weak_batch = fill(slots);
  tine_blocking(wait_blocked, nullptr);
  expect_kept(weak_batch, slots);
  tine_detach_thread();
  return weak_batch;
}

CASE(a_blocked_thread_is_left_running_and_keeps_its_objects, .environment = MOVE_ALL) {
  ready = create_semaphore(), collected = create_semaphore();
  pthread_t thread = start_thread(hold_while_blocked, nullptr);
  wait_on_semaphore(ready);
  collect();
  churn_bytes(64 * KIB);
  sem_post(collected);
  expect_collected(join_thread(thread));
}
