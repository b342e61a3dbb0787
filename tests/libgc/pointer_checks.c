// Checks on pointer arithmetic and stores.
#include <signal.h>

#include "support/support.h"

static void *slots[BATCH_SIZE];

static size_t error_text;

static void record_failure(void *) {
  error_text++;
}

static void record_pair_failure(void *first, void *) {
  record_failure(first);
}

CASE(pointer_arithmetic_is_checked) {
  GC_INIT();
  GC_same_obj_print_proc = record_pair_failure;
  char *object = GC_malloc(64), *other = GC_malloc(64);
  void *cursor = object;
  assert_ptr_equal(GC_same_obj(object + 64, object), object + 64);
  assert_ptr_equal(GC_same_obj(slots, &error_text), slots);
  assert_ptr_equal(GC_pre_incr(&cursor, 8), object + 8);
  assert_ptr_equal(GC_post_incr(&cursor, 8), object + 8);
  assert_ptr_equal(cursor, object + 16);
  assert_int_equal(error_text, 0);
  GC_same_obj(object, other);
  GC_same_obj(slots, object);
  GC_pre_incr(&cursor, 4 * KIB);
  assert_int_equal(error_text, 3);
}

CASE(displacements_are_checked) {
  GC_set_all_interior_pointers(false);
  GC_INIT();
  GC_register_displacement(8);
  GC_is_valid_displacement_print_proc = record_failure;
  char *object = GC_malloc(64);
  void *valid[] = {object, object + 8, slots, nullptr};
  for (size_t i = 0; i < COUNT_OF(valid); i++)
    assert_ptr_equal(GC_is_valid_displacement(valid[i]), valid[i]);
  assert_int_equal(error_text, 0);
  assert_ptr_equal(GC_is_valid_displacement(object + 24), object + 24);
  GC_is_visible_print_proc = record_failure;
  GC_is_visible(object + 1);
  assert_int_equal(error_text, 2);
}

CASE(visibility_check_returns_its_argument) {
  GC_INIT();
  void *addresses[] = {slots, addresses, GC_malloc(16)};
  for (size_t i = 0; i < COUNT_OF(addresses); i++)
    assert_ptr_equal(GC_is_visible(addresses[i]), addresses[i]);
}

static void compare_different_objects(void) {
  GC_same_obj(GC_malloc(8), GC_malloc(8));
}

CASE(failed_check_aborts_by_default) {
  assert_contains(capture_output(compare_different_objects, SIGABRT), "GC_same_obj");
}

CASE(store_functions_store) {
  GC_INIT();
  void **holder = GC_debug_malloc(2 * sizeof *holder, GC_EXTRAS);
  GC_change_stubborn(holder);
  GC_debug_change_stubborn(holder);
  GC_ptr_store_and_dirty(&holder[0], slots);
  GC_debug_ptr_store_and_dirty(&holder[1], holder);
  GC_end_stubborn_change(holder);
  GC_debug_end_stubborn_change(holder);
  assert_true(holder[0] == slots && holder[1] == holder);
}
