// Aligned, typed, gcj and disclaimed objects, and allocation by kind number.
#include <errno.h>
#include <gc/gc.h>
#include <gc/gc_disclaim.h>
#include <gc/gc_gcj.h>

#include "support/support.h"

static void *slots[BATCH_SIZE];

CASE(aligned_objects_are_kept_by_their_aligned_address) {
  GC_set_all_interior_pointers(false);
  GC_INIT();
  struct tracker *tracker = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    size_t alignment = (size_t)8 << i % 9, size_bytes = 1 + i * 37;
    if (i % 2) slots[i] = GC_memalign(alignment, size_bytes);
    if (i % 2 == 0) assert_int_equal(GC_posix_memalign(&slots[i], alignment, size_bytes), 0);
    assert_int_equal((uintptr_t)slots[i] % alignment, 0);
    assert_filled(slots[i], 0, size_bytes);
    track_object(tracker, GC_base(slots[i]));
  }
  assert_kept(tracker);
  assert_int_equal(GC_posix_memalign(slots, 24, 8), EINVAL);
  assert_int_equal(GC_posix_memalign(slots, 4, 8), EINVAL);
}

CASE(alignment_may_exceed_a_page, .tine_only = true) {
  GC_set_all_interior_pointers(false);
  GC_INIT();
  struct tracker *tracker = create_tracker();
  for (size_t i = 0; i < 10; i++) {
    slots[i] = GC_memalign(4 * KIB << i, 100);
    assert_int_equal((uintptr_t)slots[i] % (4 * KIB << i), 0);
    track_object(tracker, GC_base(slots[i]));
  }
  assert_kept(tracker);
  GC_set_warn_proc(GC_ignore_warn_proc);
  assert_int_equal(GC_posix_memalign(slots, 64, SIZE_MAX / 2), ENOMEM);
}

static void expect_exact_array(size_t element_words) {
  GC_word bitmap[4] = {0};
  GC_set_bit(bitmap, element_words - 2);
  void **array = GC_calloc_explicitly_typed(BATCH_SIZE, element_words * sizeof *array,
                                            GC_make_descriptor(bitmap, element_words - 1));
  assert_filled(array, 0, BATCH_SIZE * element_words * sizeof *array);
  struct tracker *traced = create_tracker(), *ignored = create_tracker();
  for (size_t i = 1; i <= BATCH_SIZE; i++) {
    array[i * element_words - 2] = create_tracked_object(traced);
    array[i * element_words - 1] = create_tracked_object(ignored);
  }
  assert_collected(ignored);
  assert_kept(traced);
  GC_reachable_here(array);
}

CASE(typed_arrays_are_exact) {
  GC_INIT();
  expect_exact_array(2);
  expect_exact_array(7);
  expect_exact_array(150);
}

CASE(typed_array_that_overflows_gives_null) {
  GC_INIT();
  static volatile size_t count = SIZE_MAX / 8;
  assert_null(GC_calloc_explicitly_typed(count, 16, GC_make_descriptor(&(GC_word){2}, 2)));
}

CASE(words_past_a_typed_layout_are_not_scanned) {
  GC_INIT();
  void **object =
      GC_malloc_explicitly_typed_ignore_off_page(64 * KIB, GC_make_descriptor(&(GC_word){1}, 1));
  assert_collected(fill_with_tracked_objects(object + 1));
  GC_reachable_here(object);
}

CASE(typed_object_takes_a_literal_descriptor) {
  GC_INIT();
  GC_make_descriptor(&(GC_word){1}, 1); // libgc sets up typed allocation here.
  struct tracker *traced = create_tracker(), *ignored = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    void **object = slots[i] = GC_malloc_explicitly_typed(16, (GC_word)1 << 62 | GC_DS_BITMAP);
    object[0] = create_tracked_object(ignored);
    object[1] = create_tracked_object(traced);
  }
  assert_collected(ignored);
  assert_kept(traced);
}

CASE(kind_of_an_object_can_be_used_to_allocate) {
  GC_INIT();
  void *samples[] = {GC_malloc_atomic(8), GC_malloc_stubborn(8), GC_malloc_uncollectable(8),
                     GC_malloc_atomic_uncollectable(8)};
  for (int kind = 0; kind < (int)COUNT_OF(samples); kind++) {
    size_t size_bytes = 0;
    assert_int_equal(GC_get_kind_and_size(samples[kind], &size_bytes), kind);
    assert_int_equal(size_bytes, GC_size(samples[kind]));
    assert_int_equal(GC_get_kind_and_size(GC_generic_or_special_malloc(99, kind), nullptr), kind);
    void *(*const collectable[])(size_t, int) = {GC_malloc_kind, GC_malloc_kind_global,
                                                 GC_generic_malloc_ignore_off_page};
    for (size_t i = 0; i < COUNT_OF(collectable); i++)
      assert_int_equal(GC_get_kind_and_size(collectable[i](99, kind % 2), nullptr), kind % 2);
  }
  void **hidden_slot = allocate_unscanned_words(1);
  *hidden_slot = GC_generic_malloc_uncollectable(KIB, GC_get_kind_and_size(samples[2], nullptr));
  assert_kept(fill_with_tracked_objects(*hidden_slot));
}

static struct GC_ms_entry *mark_second_word(GC_word *object, struct GC_ms_entry *top,
                                            struct GC_ms_entry *limit, GC_word has_debug_header) {
  void **words = has_debug_header ? GC_USR_PTR_FROM_BASE(object) : object;
  return GC_MARK_AND_PUSH(words[1], top, limit, nullptr);
}

static void *define_kind(void *kind) {
  GC_word descriptor = GC_MAKE_PROC(GC_new_proc_inner(mark_second_word), 0);
  *(unsigned *)kind = GC_new_kind_inner(GC_new_free_list_inner(), descriptor, false, true);
  return nullptr;
}

static int locked_kind;
static GC_word gcj_class[2];

static void *allocate_of_locked_kind(size_t size_bytes, void *) {
  return GC_generic_malloc(size_bytes, locked_kind);
}

static void *allocate_debug_gcj(size_t size_bytes, void *class) {
  return GC_debug_gcj_malloc(size_bytes, class, GC_EXTRAS);
}

static void expect_second_word_only(void *(*allocate)(size_t, void *)) {
  struct tracker *traced = create_tracker(), *ignored = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    void **object = slots[i] = allocate(4 * sizeof *object, gcj_class);
    assert_true(object[0] == gcj_class || allocate == allocate_of_locked_kind);
    object[1] = create_tracked_object(traced);
    object[2] = create_tracked_object(ignored);
  }
  assert_collected(ignored);
  assert_kept(traced);
}

CASE(kind_is_defined_under_the_lock) {
  GC_INIT();
  GC_call_with_alloc_lock(define_kind, &locked_kind);
  expect_second_word_only(allocate_of_locked_kind);
}

CASE(gcj_objects_follow_the_descriptor_in_their_class) {
  GC_INIT();
  GC_init_gcj_malloc(GC_GCJ_RESERVED_MARK_PROC_INDEX, mark_second_word);
  gcj_class[1] = (GC_word)1 << 62 | GC_DS_BITMAP;
  expect_second_word_only(GC_gcj_malloc);
  assert_int_equal(GC_get_kind_and_size(slots[0], nullptr), GC_gcj_kind);
  expect_second_word_only(allocate_debug_gcj);
  assert_int_equal(GC_get_kind_and_size(GC_base(slots[0]), nullptr), GC_gcj_debug_kind);
  gcj_class[1] = GC_MAKE_PROC(GC_GCJ_RESERVED_MARK_PROC_INDEX, 0);
  expect_second_word_only(GC_gcj_malloc_ignore_off_page);
}

CASE(gcj_descriptors_are_ignored_on_request, .environment = "GC_IGNORE_GCJ_INFO=1") {
  GC_INIT();
  GC_init_gcj_malloc(GC_GCJ_RESERVED_MARK_PROC_INDEX, mark_second_word);
  void **object = GC_gcj_malloc(2 * KIB, gcj_class);
  assert_kept(fill_with_tracked_objects(object + 1));
  GC_reachable_here(object);
}

static atomic_size_t disclaimed;

// libgc reports dead objects only as it reuses their blocks.
static void collect_and_sweep(void) {
  collect();
  collect();
}

static void expect_intact_part(void *object, void *counter) {
  assert_filled(*(void **)object, 'p', TRACKED_OBJECT_BYTES);
  count_finalization(object, counter);
}

static OWN_FRAME void make_finalized_objects(void) {
  static const struct GC_finalizer_closure closure = {expect_intact_part, &disclaimed};
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    void **object = slots[i] = GC_finalized_malloc(24, &closure);
    assert_ptr_equal(GC_base(object), object - 1);
    *object = memset(GC_malloc(TRACKED_OBJECT_BYTES), 'p', TRACKED_OBJECT_BYTES);
  }
}

CASE(finalized_objects_call_their_closure_once) {
  GC_set_all_interior_pointers(false);
  GC_INIT();
  GC_init_finalized_malloc();
  make_finalized_objects();
  collect_and_sweep();
  assert_int_equal(disclaimed, 0);
  explicit_bzero(slots, sizeof slots);
  churn_through_collections(2);
  collect_and_sweep();
  assert_in_range(disclaimed, BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
}

CASE(stream_of_finalized_objects_keeps_the_heap_small) {
  static const struct GC_finalizer_closure closure = {count_finalization, &disclaimed};
  enum { COUNT = 3000000 };
  GC_INIT();
  GC_init_finalized_malloc();
  for (size_t i = 0; i < COUNT; i++) assert_non_null(GC_finalized_malloc(48, &closure));
  assert_in_range(GC_get_heap_size(), 0, 12 * MIB);
  assert_in_range(disclaimed, COUNT * 9 / 10, COUNT);
}

static int free_part(void *object) {
  void **words = object;
  GC_free(words[1]);
  words[1] = nullptr;
  return false;
}

CASE(disclaim_procedure_frees_another_dead_object, .tine_only = true) {
  enum { SIZE_BYTES = 24, REUSED_COUNT = 20000 };
  GC_INIT();
  int kind = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, true, true);
  GC_register_disclaim_proc(kind, free_part, false);
  for (size_t i = 0; i < BATCH_SIZE; i++)
    ((void **)GC_generic_malloc(SIZE_BYTES, kind))[1] = GC_generic_malloc(SIZE_BYTES, kind);
  collect();
  size_t **objects = GC_malloc(REUSED_COUNT * sizeof *objects);
  for (size_t i = 0; i < REUSED_COUNT; i++)
    (objects[i] = GC_generic_malloc(SIZE_BYTES, kind))[2] = i;
  for (size_t i = 0; i < REUSED_COUNT; i++) assert_int_equal(objects[i][2], i);
}

enum { IN_USE = 0x71 };
static bool refusing;

static int disclaim_object(void *object) {
  GC_word *words = object;
  if (words[1] != IN_USE) return false;
  if (refusing) return true;
  words[1] = 0;
  disclaimed++;
  return false;
}

static OWN_FRAME void **make_disclaimed_objects(int kind) {
  void **hidden = allocate_unscanned_words(BATCH_SIZE);
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    GC_word *object = hidden[i] = GC_generic_malloc(32, kind), *freed = GC_generic_malloc(32, kind);
    object[1] = freed[1] = IN_USE;
    GC_free(freed);
  }
  return hidden;
}

CASE(disclaim_procedure_may_keep_its_object) {
  GC_INIT();
  int kind = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, true, true);
  GC_register_disclaim_proc(kind, disclaim_object, false);
  refusing = true;
  void **hidden = make_disclaimed_objects(kind);
  collect_and_sweep();
  for (size_t i = 0; i < 10000; i++) GC_generic_malloc(32, kind);
  for (size_t i = 0; i < BATCH_SIZE; i++) assert_int_equal(((GC_word *)hidden[i])[1], IN_USE);
  refusing = false;
  collect_and_sweep();
  assert_in_range(disclaimed, BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
}
