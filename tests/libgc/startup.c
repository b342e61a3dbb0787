// Clients set up the collector in any order, and some through its exported variables.
#include "support/support.h"

static void *slots[BATCH_SIZE];

static void expect_working_collector(void) {
  struct tracker *tracker = fill_with_tracked_objects(slots);
  assert_kept(tracker);
  explicit_bzero(slots, sizeof slots);
  assert_collected(tracker);
}

CASE(init_is_never_called) {
  expect_working_collector();
}

CASE(init_follows_allocation_and_is_repeated) {
  struct tracker *early = fill_with_tracked_objects(slots);
  GC_init();
  GC_init();
  assert_kept(early);
}

static size_t first_call;

static void make_first_call(void) {
  static void *list;
  switch (first_call) {
  case 0:
    GC_gcollect();
    break;
  case 1:
    assert_null(GC_base(slots));
    GC_free(nullptr);
    break;
  case 2:
    assert_true(GC_expand_hp(MIB));
    break;
  case 3:
    GC_generic_malloc_many(16, GC_I_NORMAL, &list);
    assert_non_null(list);
    break;
  case 4:
    GC_add_roots(slots, slots + BATCH_SIZE);
    break;
  case 5:
    assert_non_null(GC_realloc(nullptr, MIB));
    break;
  case 6:
    assert_non_null(GC_malloc_uncollectable(8));
    break;
  case 7:
    GC_disable();
    GC_enable();
    break;
  default:
    assert_string_equal(GC_strdup("first"), "first");
  }
  expect_working_collector();
}

CASE(any_function_may_be_the_first_called) {
  for (first_call = 0; first_call <= 8; first_call++) run_in_child(make_first_call);
}

static void *allocate_first(void *unused) {
  expect_working_collector();
  return unused;
}

CASE(first_call_comes_from_a_second_thread, .tine_only = true) {
  join_unknown_thread(start_unknown_thread(allocate_first, nullptr));
  void *locals[BATCH_SIZE];
  assert_kept(fill_with_tracked_objects(locals));
  GC_reachable_here(locals);
}

CASE(variables_are_written_before_and_after_init) {
  GC_all_interior_pointers = false;
  GC_java_finalization = true;
  GC_init();
  GC_no_dls = true;
  assert_false(GC_get_all_interior_pointers());
  assert_int_equal(GC_size(GC_malloc(16)), 16);
  assert_true(GC_get_java_finalization());
  void *locals[BATCH_SIZE];
  assert_kept(fill_with_tracked_objects(locals));
  GC_reachable_here(locals);
}

CASE(variables_in_the_program_are_the_ones_that_the_library_uses) {
  case_skip_if_static();
  Dl_info variable = {0}, program = {0};
  assert_true(dladdr(&GC_stackbottom, &variable) && dladdr(slots, &program));
  if (variable.dli_fbase != program.dli_fbase) case_skip("the linker made no copy relocations");
  GC_init();
  assert_true(GC_stackbottom > (char *)&variable);
  GC_set_no_dls(true);
  assert_true(GC_no_dls);
}

CASE(heap_expansion_is_only_a_hint, .tine_only = true) {
  GC_INIT();
  assert_true(GC_expand_hp(384 * MIB));
  churn_bytes(256 * MIB);
  assert_in_range(read_peak_resident_bytes(), 0, 128 * MIB);
}

CASE(version_is_at_least_that_of_the_headers) {
  assert_true(GC_get_version() >= (GC_VERSION_MAJOR << 16 | GC_VERSION_MINOR << 8));
}
