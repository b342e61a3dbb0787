// Ageing, the barriers, pacing and the statistics that show them.
#include <signal.h>

#include "support/support.h"

enum { MANY = 50000, MANY_BYTES = MANY * (sizeof(struct node) + sizeof(void *)) };

static void assert_about(uint64_t size_bytes, size_t expected_bytes) {
  assert_in_range(size_bytes + 32 * KIB, expected_bytes, expected_bytes + 96 * KIB);
}

CASE(objects_go_from_eden_to_survivors_to_tenured, .environment = "TINE_TENURING_THRESHOLD=3") {
  tine_handle *batch = create_batch(MANY);
  assert_about(get_stats().eden_bytes, MANY_BYTES);
  for (int age = 1; age <= 3; age++) {
    collect_young();
    assert_about(get_stats().eden_bytes, 0);
    assert_about(get_stats().survivor_bytes, age < 3 ? MANY_BYTES : 0);
    assert_about(get_stats().tenured_bytes, age < 3 ? 0 : MANY_BYTES);
  }
  assert_about(get_stats().promoted_bytes, MANY_BYTES);
  assert_int_equal(get_stats().young_collections, 3);
  assert_int_equal(get_stats().tenuring_threshold, 3);
  collect();
  assert_about(get_stats().live_bytes, MANY_BYTES);
  assert_int_equal(get_stats().full_collections, 1);
  assert_int_equal(get_stats().pauses, 4);
  assert_int_equal(get_member(batch, 7)->value, 7);
}

CASE(the_threshold_falls_when_survivors_live_on, .environment = "TINE_YOUNG_SIZE=256k") {
  create_batch(1);
  assert_true(get_stats().tenuring_threshold > 1);
  create_batch(MANY * 2);
  assert_int_equal(get_stats().tenuring_threshold, 1);
}

CASE(young_size_spaces_young_collections, .environment = "TINE_YOUNG_SIZE=1m") {
  churn_bytes(32 * MIB);
  assert_in_range(get_stats().young_collections, 24, 40);
  assert_in_range(get_stats().peak_resident_bytes, MIB, 4 * MIB);
}

CASE(initial_heap_puts_off_the_first_full_collection,
     .environment = "TINE_INITIAL_HEAP=64m TINE_GENERATIONAL=off") {
  churn_bytes(48 * MIB);
  assert_int_equal(get_stats().pauses, 0);
  churn_bytes(32 * MIB);
  assert_int_equal(get_stats().full_collections, 1);
}

CASE(the_growth_factor_sets_the_target, .environment = "TINE_GROWTH_FACTOR=3") {
  create_batch(10 * MANY);
  collect();
  size_t headroom_bytes = get_stats().target_bytes - get_stats().live_bytes;
  assert_true(headroom_bytes > get_stats().live_bytes * 3 / 2);
  set_option("growth-factor", "2");
  assert_in_range(get_stats().target_bytes - get_stats().live_bytes, headroom_bytes / 3,
                  headroom_bytes * 2 / 3);
}

CASE(serial_mode_starts_no_thread, .environment = "TINE_MODE=serial") {
  create_batch(20 * MANY);
  collect();
  assert_int_equal(get_stats().marker_threads, 1);
  assert_int_equal(read_status_field("Threads"), 1);
}

static size_t pause_thread_count;

// No other thread of the program is stopped, so the tracer may use stdio.
static void record_thread_count(void *, tine_visitor *, void *) {
  pause_thread_count = read_status_field("Threads");
}

CASE(parallel_mode_starts_the_threads_asked_for,
     .environment = "TINE_MODE=parallel TINE_THREADS=3") {
  case_skip_if_emulated("qemu-user has a thread of its own");
  create_batch(MANY);
  tine_add_root_tracer("thread counter", record_thread_count, nullptr);
  collect();
  assert_int_equal(pause_thread_count, 3);
  assert_int_equal(read_status_field("Threads"), 1);
}

CASE(disabling_nests) {
  tine_disable();
  tine_disable();
  tine_enable();
  churn_bytes(16 * MIB);
  collect();
  assert_int_equal(get_stats().pauses, 0);
  tine_enable();
  churn_bytes(MIB);
  assert_true(get_stats().pauses > 0);
}

CASE(external_memory_counts_toward_a_collection) {
  new_node(0);
  for (int i = 0; i < 64; i++) tine_report_external((ptrdiff_t)MIB);
  assert_true(get_stats().pauses > 0);
  assert_int_equal(get_stats().external_bytes, 64 * MIB);
  tine_report_external(-(ptrdiff_t)GIB);
  assert_int_equal(get_stats().external_bytes, 0);
}

CASE(a_thread_knows_what_it_has_allocated) {
  assert_int_equal(tine_thread_allocated_bytes(), 0);
  churn_bytes(10 * MIB);
  assert_int_equal(tine_thread_allocated_bytes(), 10 * MIB);
  assert_int_equal(get_stats().allocated_bytes, 10 * MIB);
  uint64_t older_layout[3] = {1, 1, 1};
  tine_get_stats((tine_stats *)older_layout, 2 * sizeof(uint64_t));
  assert_int_equal(older_layout[2], 1);
}

static void trace_outside(void *, tine_visitor *visitor, void *slots) {
  for (size_t i = 0; i < BATCH_SIZE; i++) tine_visit(visitor, (void **)slots + i);
}

CASE(each_form_of_the_barrier_keeps_young_targets, .environment = "TINE_VERIFY=1") {
  void **outside = allocate_unscanned_words(BATCH_SIZE);
  void *owner = tine_new(
      tine_define_type(&(tine_layout){"owner", 8, .trace = trace_outside, .context = outside}));
  void **copied = new_array(BATCH_SIZE), **plain = new_array(BATCH_SIZE);
  collect();
  tine_handle *source = create_batch(BATCH_SIZE);
  tine_copy(copied, tine_handle_get(source), BATCH_SIZE * sizeof *copied);
  tine_free_handle(source);
  for (long i = 0; i < BATCH_SIZE; i++) {
    tine_write_external(owner, &outside[i], (uintptr_t)new_node(i));
    plain[i] = new_node(i);
    tine_written(plain);
  }
  collect_young();
  churn_bytes(64 * KIB);
  for (long i = 0; i < BATCH_SIZE; i++) {
    void *const *arrays[] = {outside, copied, plain};
    for (size_t j = 0; j < COUNT_OF(arrays); j++)
      assert_int_equal(((struct node *)arrays[j][i])->value, i);
  }
  assert_string_equal(tine_type_name(tine_type_of(owner)), "owner");
}

static void omit_the_barrier(void) {
  tine_handle *batch = create_batch(BATCH_SIZE);
  collect();
  for (long i = 0; i < BATCH_SIZE; i++) get_member(batch, i)->next = new_node(i);
  collect_young();
}

CASE(the_checker_names_the_field_of_a_missing_barrier, .environment = "TINE_VERIFY=1") {
  assert_contains(capture_output(omit_the_barrier, SIGABRT),
                  "missing write barrier: the field next (offset 0) of the struct node object");
}

static bool reads_through;

static void keep_addresses_across_a_move(void) {
  tine_handle *batch = create_batch(BATCH_SIZE);
  struct node **stale = (struct node **)copy_addresses(batch, BATCH_SIZE);
  collect();
  for (size_t i = 0; i < BATCH_SIZE; i++)
    TINE_WRITE(get_member(batch, i)->next, reads_through ? stale[i]->next : stale[i]);
  churn_bytes(64 * KIB);
  collect_young();
}

CASE(the_checker_names_the_field_of_a_stale_pointer,
     .environment = "TINE_VERIFY=1 TINE_STRESS=1000000") {
  assert_contains(capture_output(keep_addresses_across_a_move, SIGABRT),
                  "heap check: stale pointer: the field next (offset 0) of the struct node object");
  reads_through = true;
  assert_contains(capture_output(keep_addresses_across_a_move, SIGABRT),
                  "copied through a stale pointer: the field next");
}
