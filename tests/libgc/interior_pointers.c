// Which addresses inside an object keep it alive, and the extra byte that this takes.
#include "support/support.h"

static char *static_slots[BATCH_SIZE] ROOT;

static OWN_FRAME struct tracker *point_inside(char **slots, size_t size_bytes, size_t offset) {
  struct tracker *tracker = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++)
    slots[i] = (char *)track_object(tracker, GC_malloc(size_bytes)) + offset;
  return tracker;
}

static void expect_from_data_and_heap(void (*expect)(const struct tracker *), size_t size_bytes,
                                      size_t offset) {
  char **holder = GC_malloc(BATCH_SIZE * sizeof *holder);
  expect(point_inside(static_slots, size_bytes, offset));
  expect(point_inside(holder, size_bytes, offset));
  GC_reachable_here(holder);
}

static void start_without_interior_pointers(void) {
  GC_set_all_interior_pointers(false);
  GC_INIT();
}

CASE(pointer_past_the_end_keeps_an_object) {
  GC_INIT();
  assert_true(GC_get_all_interior_pointers());
  assert_true(GC_size(GC_malloc(16)) > 16);
  const size_t sizes[] = {16, 2 * KIB, 64 * KIB};
  for (size_t i = 0; i < COUNT_OF(sizes); i++)
    expect_from_data_and_heap(assert_kept, sizes[i], sizes[i]);
}

CASE(chains_have_no_extra_byte) {
  static void *list;
  GC_INIT();
  GC_generic_malloc_many(16, GC_I_NORMAL, &list);
  assert_int_equal(GC_size(list), 16);
}

CASE(no_extra_byte_without_interior_pointers) {
  start_without_interior_pointers();
  assert_int_equal(GC_size(GC_malloc(16)), 16);
  assert_int_equal(GC_size(GC_malloc_atomic(32)), 32);
}

CASE(last_word_is_scanned_without_interior_pointers) {
  start_without_interior_pointers();
  void **holder = GC_malloc(BATCH_SIZE * sizeof *holder);
  assert_kept(fill_with_tracked_objects(holder));
  GC_reachable_here(holder);
}

CASE(interior_pointers_then_count_from_stacks_only) {
  start_without_interior_pointers();
  char *on_stack[BATCH_SIZE];
  assert_kept(point_inside(on_stack, 64, 40));
  assert_kept(point_inside(on_stack, 40 * KIB, 30 * KIB));
  GC_reachable_here(on_stack);
  expect_from_data_and_heap(assert_collected, 64, 40);
}

CASE(registered_displacements_count_everywhere) {
  start_without_interior_pointers();
  GC_register_displacement(1);
  GC_register_displacement(24);
  expect_from_data_and_heap(assert_kept, 64, 1);
  expect_from_data_and_heap(assert_kept, 40 * KIB, 24);
  expect_from_data_and_heap(assert_collected, 64, 2);
}

CASE(base_finds_the_object_around_any_address) {
  start_without_interior_pointers();
  for (size_t size_bytes = 1; size_bytes < 4 * MIB; size_bytes += size_bytes / 3 + 1) {
    char *object = GC_malloc(size_bytes);
    assert_ptr_equal(GC_base(object + size_bytes / 2), object);
    assert_ptr_equal(GC_base(object + size_bytes - 1), object);
    assert_true(GC_is_heap_ptr(object + size_bytes - 1));
  }
  void *outside[] = {nullptr, static_slots, outside, allocate_unscanned_words(1)};
  for (size_t i = 0; i < COUNT_OF(outside); i++) {
    assert_null(GC_base(outside[i]));
    assert_false(GC_is_heap_ptr(outside[i]));
  }
}
