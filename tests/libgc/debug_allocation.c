// Objects that record their allocation site, and detect writes past their ends.
#include <signal.h>

#include "support/support.h"

#define HERE "origin.c", 4711

static void *slots[BATCH_SIZE];

CASE(debug_objects_behave_like_plain_ones) {
  GC_set_all_interior_pointers(false);
  GC_INIT();
  void **scanned[] = {GC_debug_malloc(KIB, HERE),
                      GC_debug_malloc_ignore_off_page(KIB, HERE),
                      GC_debug_malloc_stubborn(KIB, HERE),
                      GC_debug_malloc_replacement(KIB),
                      GC_debug_malloc_uncollectable(KIB, HERE),
                      GC_debug_generic_or_special_malloc(KIB, GC_I_NORMAL, HERE)};
  for (size_t i = 0; i < COUNT_OF(scanned); i++) {
    assert_filled(scanned[i], 0, KIB);
    assert_int_equal((uintptr_t)scanned[i] % 16, 0);
    assert_ptr_equal(GC_USR_PTR_FROM_BASE(GC_base(scanned[i])), scanned[i]);
    assert_kept(fill_with_tracked_objects(scanned[i]));
    GC_debug_free(scanned[i]);
  }
  void **unscanned[] = {GC_debug_malloc_atomic(KIB, HERE),
                        GC_debug_malloc_atomic_ignore_off_page(KIB, HERE),
                        GC_debug_malloc_atomic_uncollectable(KIB, HERE)};
  for (size_t i = 0; i < COUNT_OF(unscanned); i++)
    assert_collected(fill_with_tracked_objects(unscanned[i]));
  GC_reachable_here(unscanned);
  assert_int_equal(GC_debug_header_size, GC_get_debug_header_size());
  GC_debug_free(nullptr);
}

CASE(pointer_to_a_debug_object_is_valid_without_interior_pointers) {
  GC_set_all_interior_pointers(false);
  GC_INIT();
  GC_debug_register_displacement(8);
  struct tracker *tracker = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    char *object = GC_debug_malloc(64, HERE);
    track_object(tracker, GC_base(object));
    slots[i] = object + i % 2 * 8;
  }
  assert_kept(tracker);
}

CASE(debug_strings_and_realloc_keep_contents) {
  GC_INIT();
  char *text = GC_debug_strdup("tine", HERE);
  assert_null(GC_debug_strdup(nullptr, HERE));
  assert_string_equal(GC_debug_strndup(text, 2, HERE), "ti");
  text = GC_debug_realloc(text, 100 * KIB, HERE);
  text = GC_debug_realloc_replacement(text, 5);
  assert_string_equal(text, "tine");
  assert_int_equal(GC_get_kind_and_size(GC_base(text), nullptr), GC_I_PTRFREE);
  assert_null(GC_debug_realloc(text, 0, HERE));
  assert_filled(GC_debug_realloc(nullptr, 64, HERE), 0, 64);
  collect();
}

static atomic_size_t finalized;

static void expect_user_pointer(void *object, void *counter) {
  assert_ptr_equal(GC_USR_PTR_FROM_BASE(GC_base(object)), object);
  count_finalization(object, counter);
}

CASE(debug_finalizers_get_the_pointer_that_the_client_has) {
  typeof(GC_register_finalizer) *register_functions[] = {
      GC_debug_register_finalizer, GC_debug_register_finalizer_ignore_self,
      GC_debug_register_finalizer_no_order, GC_debug_register_finalizer_unreachable};
  GC_INIT();
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    void *object = GC_debug_malloc(16, HERE), *data = nullptr;
    GC_finalization_proc earlier = nullptr;
    register_functions[i % 4](object, count_finalization, slots, nullptr, nullptr);
    register_functions[i % 4](object, expect_user_pointer, &finalized, &earlier, &data);
    assert_true(earlier == count_finalization && data == slots);
  }
  collect();
  assert_in_range(finalized, BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
}

static char *overrun_object(void) {
  GC_INIT();
  char *volatile object = GC_debug_malloc(16, HERE);
  object[16] = 'x';
  return object;
}

static void overrun_and_collect(void) {
  slots[0] = overrun_object();
  collect();
  collect();
}

static void overrun_and_free(void) {
  GC_debug_free(overrun_object());
}

CASE(overrun_is_reported_with_its_origin) {
  assert_contains(capture_output(overrun_and_collect, 0), "origin.c:4711");
  assert_contains(capture_output(overrun_and_free, 0), "origin.c:4711");
}

static void overrun_by_one_byte_and_underrun(void) {
  char *volatile object = GC_debug_malloc(13, "over.c", 1);
  object[13] = 'x';
  GC_debug_free(object);
  object = GC_debug_malloc(13, "under.c", 2);
  object[-1] = 'x';
  GC_debug_free(object);
}

CASE(a_single_byte_on_either_side_is_noticed, .tine_only = true) {
  const char *report = capture_output(overrun_by_one_byte_and_underrun, 0);
  assert_contains(report, "over.c:1");
  assert_contains(report, "under.c:2");
}

static void free_twice(void) {
  void *object = GC_debug_malloc(16, HERE);
  GC_debug_free(object);
  GC_debug_free(object);
}

static void print_abort_message(const char *message) {
  (void)fprintf(stderr, "abort hook got: %s", message);
}

static void free_static_data(void) {
  GC_INIT();
  GC_set_abort_func(print_abort_message);
  assert_ptr_equal(GC_get_abort_func(), print_abort_message);
  GC_debug_free(slots);
}

CASE(wrong_frees_are_reported) {
  assert_contains(capture_output(free_twice, 0), "GC_debug_free");
  assert_contains(capture_output(free_static_data, SIGABRT), "abort hook got: ");
}
