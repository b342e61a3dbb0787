// Settings, and the calls that control when and how the collector runs.
#include "support/support.h"

static void *slots[BATCH_SIZE];

#define EXPECT_ROUND_TRIP(setting, value)                                                          \
  GC_set_##setting(value);                                                                         \
  assert_int_equal(GC_get_##setting(), value)

CASE(getters_return_what_was_set) {
  EXPECT_ROUND_TRIP(allocd_bytes_per_finalizer, 77);
  EXPECT_ROUND_TRIP(disable_automatic_collection, 1);
  EXPECT_ROUND_TRIP(dont_expand, 1);
  EXPECT_ROUND_TRIP(dont_precollect, 1);
  EXPECT_ROUND_TRIP(finalize_on_demand, 1);
  EXPECT_ROUND_TRIP(force_unmap_on_gcollect, 1);
  EXPECT_ROUND_TRIP(free_space_divisor, 7);
  EXPECT_ROUND_TRIP(full_freq, 7);
  EXPECT_ROUND_TRIP(java_finalization, 0);
  EXPECT_ROUND_TRIP(manual_vdb_allowed, 1);
  EXPECT_ROUND_TRIP(max_prior_attempts, 7);
  EXPECT_ROUND_TRIP(max_retries, 7);
  EXPECT_ROUND_TRIP(min_bytes_allocd, 7);
  EXPECT_ROUND_TRIP(no_dls, 1);
  EXPECT_ROUND_TRIP(non_gc_bytes, 7);
  EXPECT_ROUND_TRIP(rate, 7);
  GC_set_time_limit_tv((struct GC_timeval_s){3, 500});
  EXPECT_ROUND_TRIP(time_limit, 4);
  assert_true(GC_get_time_limit_tv().tv_ms == 4 && GC_get_time_limit_tv().tv_nsec == 500);
  assert_true(GC_dont_expand && GC_free_space_divisor == 7 && GC_max_retries == 7);
  GC_set_finalizer_notifier(scrub_stack);
  assert_ptr_equal(GC_get_finalizer_notifier(), scrub_stack);
  GC_set_warn_proc(GC_ignore_warn_proc);
  assert_ptr_equal(GC_get_warn_proc(), GC_ignore_warn_proc);
}

CASE(initialisation_is_visible) {
  assert_false(GC_is_init_called());
  GC_INIT();
  assert_true(GC_is_init_called());
  assert_ptr_equal(GC_clear_stack(slots), slots);
  GC_deinit();
  GC_deinit();
  assert_false(GC_is_init_called());
}

CASE(collection_number_is_also_a_variable) {
  GC_INIT();
  GC_word before = GC_gc_no;
  collect();
  assert_int_equal(GC_gc_no, before + 1);
  assert_int_equal(GC_get_gc_no(), before + 1);
}

static void expect_no_automatic_collection(void) {
  GC_word before = GC_get_gc_no();
  churn_bytes(24 * MIB);
  assert_int_equal(GC_get_gc_no(), before);
}

CASE(automatic_collection_is_turned_off_alone) {
  GC_INIT();
  GC_set_disable_automatic_collection(true);
  expect_no_automatic_collection();
  assert_collected(fill_with_tracked_objects(allocate_unscanned_words(BATCH_SIZE)));
}

CASE(variable_disables_collection) {
  GC_INIT();
  GC_dont_gc = 1;
  expect_no_automatic_collection();
  assert_true(GC_is_disabled());
  GC_enable();
  churn_through_collections(1);
}

CASE(disabling_nests_and_overrides_requests) {
  GC_INIT();
  GC_word before = GC_get_gc_no();
  GC_disable();
  GC_disable();
  GC_enable();
  assert_true(GC_is_disabled());
  GC_gcollect();
  churn_bytes(16 * MIB);
  assert_int_equal(GC_get_gc_no(), before);
  GC_enable();
  assert_false(GC_is_disabled());
  GC_gcollect();
  assert_true(GC_get_gc_no() > before);
}

CASE(least_allocation_between_collections_is_respected) {
  GC_set_min_bytes_allocd(64 * MIB);
  GC_INIT();
  collect();
  expect_no_automatic_collection();
}

static int always_stop(void) {
  return true;
}

static int never_stop(void) {
  return false;
}

CASE(stop_function_abandons_a_collection) {
  GC_INIT();
  struct tracker *live = fill_with_tracked_objects(slots),
                 *dead = fill_with_tracked_objects(allocate_unscanned_words(BATCH_SIZE));
  assert_false(GC_try_to_collect(always_stop));
  GC_set_stop_func(always_stop);
  assert_ptr_equal(GC_get_stop_func(), always_stop);
  collect();
  assert_alive(dead);
  scrub_stack();
  assert_true(GC_try_to_collect(never_stop));
  assert_in_range(count_live_objects(dead), 0, MAX_FALSE_RETENTIONS);
  assert_alive(live);
  GC_disable();
  assert_false(GC_try_to_collect(never_stop));
}

CASE(incremental_collection_is_started_and_finished) {
  GC_INIT();
  assert_false(GC_is_incremental_mode());
  GC_enable_incremental();
  assert_true(GC_is_incremental_mode());
  GC_word before = GC_get_gc_no();
  GC_start_incremental_collection();
  while (GC_collect_a_little()) continue;
  assert_true(GC_get_gc_no() > before);
}

CASE(incremental_mode_loses_nothing) {
  GC_enable_incremental();
  GC_set_time_limit(5);
  assert_int_equal(GC_get_time_limit(), 5);
  void **holder = GC_malloc(BATCH_SIZE * sizeof *holder);
  for (int round = 0; round < 10; round++) {
    struct tracker *tracker = fill_with_tracked_objects(holder);
    churn_bytes(MIB);
    while (GC_collect_a_little()) continue;
    assert_alive(tracker);
  }
  GC_reachable_here(holder);
}

CASE(incremental_mode_protects_no_pages, .tine_only = true,
     .environment = "GC_ENABLE_INCREMENTAL=1") {
  GC_INIT();
  assert_true(GC_is_incremental_mode());
  assert_int_equal(GC_incremental_protection_needs(), GC_PROTECTS_NONE);
}

CASE(incremental_mode_is_forbidden, .environment = "GC_DISABLE_INCREMENTAL=1") {
  GC_enable_incremental();
  assert_false(GC_is_incremental_mode());
}

CASE(explicit_collection_unmaps_on_request, .tine_only = true,
     .environment = "GC_FORCE_UNMAP_ON_GCOLLECT=1") {
  GC_INIT();
  for (size_t i = 0; i < BATCH_SIZE; i++) slots[i] = memset(GC_malloc(MIB), 1, MIB);
  explicit_bzero(slots, sizeof slots);
  collect();
  assert_in_range(read_resident_bytes(), 0, 16 * MIB);
  assert_true(GC_get_unmapped_bytes() >= 80 * MIB);
}

static int return_constant(void) {
  return 42;
}

CASE(pages_are_executable_on_request) {
  enum { CODE_BYTES = 32 };
  assert_false(GC_get_pages_executable());
  GC_set_pages_executable(true);
  GC_INIT();
  assert_true(GC_get_pages_executable());
  char *code = memcpy(GC_malloc_atomic(CODE_BYTES), return_constant, CODE_BYTES);
  __builtin___clear_cache(code, code + CODE_BYTES);
  assert_int_equal(((int (*)(void))code)(), 42);
}

CASE(marker_count_is_set_before_starting) {
  GC_set_markers_count(4);
  GC_INIT();
  GC_start_mark_threads();
  assert_int_equal(GC_get_parallel(), 3);
  assert_int_equal(GC_parallel, 3);
  assert_kept(fill_with_tracked_objects(slots));
}

static char warning[512];

static void keep_warning(char *format, GC_word argument) {
  (void)snprintf(warning, sizeof warning, format, argument);
}

CASE(warnings_go_to_the_client, .tine_only = true, .environment = "GC_MARKERS=100%s%n") {
  GC_set_warn_proc(keep_warning);
  GC_INIT();
  assert_contains(warning, "100%s%n");
}
