// libgc's environment variables.
#include "support/support.h"

static GC_word count_collections_during(size_t garbage_bytes) {
  GC_INIT();
  GC_word before = GC_get_gc_no();
  churn_bytes(garbage_bytes);
  return GC_get_gc_no() - before;
}

CASE(initial_heap_size_defers_collection, .environment = "GC_INITIAL_HEAP_SIZE=64M") {
  assert_int_equal(count_collections_during(24 * MIB), 0);
}

static void expect_eight_mebibyte_limit(void) {
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_INIT();
  assert_null(GC_malloc_atomic(9 * MIB));
  assert_non_null(GC_malloc_atomic(4 * MIB));
}

CASE(maximum_heap_size_takes_any_unit) {
  const char *spellings[] = {"8388608", "8192k", "8192K", "8m", "8M"};
  for (size_t i = 0; i < COUNT_OF(spellings); i++) {
    setenv("GC_MAXIMUM_HEAP_SIZE", spellings[i], true);
    run_in_child(expect_eight_mebibyte_limit);
  }
}

static void allocate_and_collect(void) {
  GC_INIT();
  assert_non_null(GC_malloc(16 * MIB));
  collect();
}

CASE(bad_value_is_named_and_ignored, .tine_only = true, .environment = "GC_MAXIMUM_HEAP_SIZE=8x") {
  assert_contains(capture_output(allocate_and_collect, 0), "GC_MAXIMUM_HEAP_SIZE");
}

static void print_collections_with_live_data(void) {
  void *live = GC_malloc(16 * MIB);
  collect();
  printf("%lu", count_collections_during(96 * MIB));
  GC_reachable_here(live);
}

static long count_collections_with_divisor(const char *divisor) {
  setenv("GC_FREE_SPACE_DIVISOR", divisor, true);
  return strtol(capture_output(print_collections_with_live_data, 0), nullptr, 10);
}

// Young collections would count too, and their number follows the clock.
#define FULL_COLLECTIONS_ONLY "TINE_GENERATIONAL=off"

CASE(larger_divisor_collects_more_often, .environment = FULL_COLLECTIONS_ONLY) {
  assert_true(count_collections_with_divisor("12") > count_collections_with_divisor("1"));
  GC_INIT();
  assert_int_equal(GC_get_free_space_divisor(), 1);
}

static void print_collections_without_expanding(void) {
  GC_set_dont_expand(true);
  print_collections_with_live_data();
}

CASE(heap_that_may_not_expand_is_collected_more_often, .tine_only = true,
     .environment = FULL_COLLECTIONS_ONLY) {
  long usual = count_collections_with_divisor("3");
  assert_true(strtol(capture_output(print_collections_without_expanding, 0), nullptr, 10) > usual);
}

CASE(tuning_variables_reach_their_settings,
     .environment = "GC_PAUSE_TIME_TARGET=7 GC_FULL_FREQUENCY=9 GC_USE_ENTIRE_HEAP=1") {
  GC_INIT();
  assert_true(GC_get_time_limit() == 7 && GC_get_full_freq() == 9 && GC_use_entire_heap);
}

CASE(collection_is_turned_off, .environment = "GC_DONT_GC=1") {
  assert_int_equal(count_collections_during(32 * MIB), 0);
  assert_true(GC_is_disabled());
}

CASE(interior_pointers_are_turned_on, .environment = "GC_ALL_INTERIOR_POINTERS=1") {
  GC_set_all_interior_pointers(false);
  GC_INIT();
  assert_true(GC_get_all_interior_pointers());
}

CASE(one_marker_means_no_helper_threads, .environment = "GC_MARKERS=1") {
  GC_INIT();
  GC_allow_register_threads();
  void *live = memset(GC_malloc(64 * MIB), 1, 64 * MIB);
  collect();
  collect();
  assert_int_equal(GC_get_parallel(), 0);
  assert_int_equal(read_status_field("Threads"), 1);
  GC_reachable_here(live);
}

CASE(marker_count_is_reported, .environment = "GC_MARKERS=3") {
  GC_INIT();
  GC_allow_register_threads();
  assert_int_equal(GC_get_parallel(), 2);
}

CASE(statistics_are_printed, .environment = "GC_PRINT_STATS=1") {
  assert_true(strlen(capture_output(allocate_and_collect, 0)) > 0);
}

CASE(statistics_go_to_the_log_file, .environment = "GC_PRINT_STATS=1") {
  char path[] = P_tmpdir "/tine-log-XXXXXX";
  int log = mkstemp(path);
  setenv("GC_LOG_FILE", path, true);
  size_t printed = strlen(capture_output(allocate_and_collect, 0));
  unlink(path);
  assert_int_equal(printed, 0);
  assert_true(strlen(read_file_text(log)) > 0);
}
