// Requests that cannot be met, and object graphs that are hard to mark.
#include <sys/resource.h>

#include "seccomp.h"
#include "support/support.h"

static void *slots[BATCH_SIZE];
static size_t refused_bytes, refusals;

static void *record_refusal(size_t size_bytes) {
  refused_bytes = size_bytes;
  refusals++;
  return nullptr;
}

static void init_without_warnings(void) {
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_INIT();
}

CASE(impossible_sizes_give_null) {
  void *(*const allocators[])(size_t) = {GC_malloc, GC_malloc_atomic, GC_malloc_uncollectable,
                                         GC_malloc_atomic_uncollectable, GC_malloc_ignore_off_page};
  static volatile size_t sizes[] = {SIZE_MAX, SIZE_MAX - 15, SIZE_MAX - 4096, SIZE_MAX / 2 + 1,
                                    (size_t)1 << 50};
  init_without_warnings();
  char *text = GC_strdup("unchanged");
  for (size_t size = 0; size < COUNT_OF(sizes); size++) {
    for (size_t i = 0; i < COUNT_OF(allocators); i++) assert_null(allocators[i](sizes[size]));
    assert_null(GC_realloc(text, sizes[size]));
  }
  assert_kept(fill_with_tracked_objects(slots));
  assert_string_equal(text, "unchanged");
}

static void *return_reserve(size_t size_bytes) {
  record_refusal(size_bytes);
  GC_gcollect();
  return slots[0];
}

CASE(handler_gets_the_size_and_gives_the_result) {
  init_without_warnings();
  slots[0] = GC_malloc(16);
  GC_set_oom_fn(return_reserve);
  assert_ptr_equal(GC_get_oom_fn(), return_reserve);
  void *volatile result = GC_malloc((size_t)1 << 50);
  assert_ptr_equal(result, slots[0]);
  assert_int_equal(refused_bytes, (size_t)1 << 50);
}

// Returns the bytes allocated, all now unreachable. A stale word can retain only one short segment.
static OWN_FRAME size_t fill_heap(size_t size_bytes) {
  static void *segments[1024];
  size_t total_bytes = 0;
  for (void **object; (object = GC_malloc(size_bytes)); total_bytes += size_bytes) {
    void **segment = &segments[total_bytes / (256 * KIB) % COUNT_OF(segments)];
    *object = *segment;
    *segment = object;
  }
  explicit_bzero(segments, sizeof segments);
  return total_bytes;
}

static void expect_to_fill_repeatedly(size_t least_bytes, size_t most_bytes) {
  const size_t sizes[] = {200, 100 * KIB, 3000, 200};
  GC_set_oom_fn(record_refusal);
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    assert_in_range(fill_heap(sizes[i]), least_bytes, most_bytes);
    assert_int_equal(refusals, i + 1);
    scrub_stack();
  }
}

CASE(full_heap_refuses_and_then_recovers, .tine_only = true) {
  init_without_warnings();
  GC_set_max_heap_size(16 * MIB);
  expect_to_fill_repeatedly(10 * MIB, 16 * MIB);
}

CASE(full_heap_gives_no_chain) {
  init_without_warnings();
  GC_set_max_heap_size(8 * MIB);
  GC_disable();
  size_t chains = 0;
  while (GC_malloc_many(64)) chains++;
  assert_true(chains > 0);
  GC_enable();
  collect();
  assert_non_null(GC_malloc_many(64));
}

static void limit_address_space(size_t headroom_bytes) {
  rlim_t limit = read_status_field("VmSize") * KIB + headroom_bytes;
  assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
}

CASE(address_space_limit_refuses_and_then_recovers, .tine_only = true) {
  limit_address_space(128 * MIB);
  init_without_warnings();
  expect_to_fill_repeatedly(48 * MIB, 128 * MIB);
}

CASE(address_space_limit_leaves_headroom_for_malloc_and_threads) {
  limit_address_space(512 * MIB);
  init_without_warnings();
  assert_kept(fill_with_tracked_objects(slots));
  void *volatile other = malloc(128 * MIB);
  assert_non_null(other);
  free(other);
}

CASE(data_limit_refuses_and_then_recovers, .tine_only = true) {
  case_skip_if_sanitized("the sanitizer's shadow memory counts as data");
  case_skip_if_emulated("the emulator ignores limits on memory");
  assert_int_equal(setrlimit(RLIMIT_DATA, &(struct rlimit){96 * MIB, 96 * MIB}), 0);
  init_without_warnings();
  expect_to_fill_repeatedly(32 * MIB, 96 * MIB);
}

static void expect_cheap_marking(const struct tracker *far_end) {
  size_t before_bytes = read_peak_resident_bytes();
  collect();
  assert_alive(far_end);
  assert_in_range(read_peak_resident_bytes(), 0, before_bytes + before_bytes / 4);
}

enum { VERY_MANY = 2000000 };

// Every link also has a side branch, on alternating sides, which fills a depth-first mark stack.
CASE(very_long_list_is_marked) {
  assert_int_equal(setrlimit(RLIMIT_STACK, &(struct rlimit){MIB, MIB}), 0);
  GC_set_all_interior_pointers(false);
  GC_INIT();
  GC_disable();
  struct tracker *far_end = create_tracker();
  void *list = create_tracked_object(far_end);
  for (size_t i = 0; i < VERY_MANY; i++) {
    void **pair = GC_malloc(2 * sizeof *pair);
    pair[i % 2] = list;
    pair[1 - i % 2] = GC_malloc(sizeof(void *));
    list = pair;
  }
  GC_enable();
  expect_cheap_marking(far_end);
  GC_reachable_here(list);
}

CASE(very_wide_array_is_marked) {
  GC_INIT();
  GC_disable();
  struct tracker *far_end = create_tracker();
  void ***array = GC_malloc(VERY_MANY * sizeof *array);
  for (size_t i = 0; i < VERY_MANY; i++) array[i] = GC_malloc(sizeof(void *));
  for (size_t i = 1; i <= BATCH_SIZE; i++)
    *array[i * (VERY_MANY / BATCH_SIZE) - 1] = create_tracked_object(far_end);
  GC_enable();
  expect_cheap_marking(far_end);
  GC_reachable_here(array);
}

CASE(out_of_memory_abort_prints_its_cause) {
  assert_contains(capture_output(GC_abort_on_oom, EXIT_FAILURE << 8), "memory");
}

CASE(full_heap_allocates_from_larger_size_classes, .tine_only = true) {
  enum { LARGER_BYTES = 1000, KEPT_DIVISOR = 8, SMALL_OBJECT_COUNT = 1000 };
  GC_set_max_heap_size(4 * MIB);
  init_without_warnings();
  static void **volatile kept;
  for (void **object; (object = GC_malloc(LARGER_BYTES)); kept = object) *object = kept;
  for (void **object = kept; object; object = *object)
    for (int i = 1; i < KEPT_DIVISOR && *object; i++) *object = *(void **)*object;
  for (size_t i = 0; i < SMALL_OBJECT_COUNT; i++) {
    void **object = i % 2 ? GC_malloc(24) : GC_memalign(64, 100);
    assert_non_null(object);
    assert_int_equal((uintptr_t)object % (i % 2 ? 16 : 64), 0);
    assert_filled(object, 0, 24);
    *object = kept;
    kept = object;
  }
}

static atomic_size_t procedure_calls;

static struct GC_ms_entry *mark_next(GC_word *object, struct GC_ms_entry *top,
                                     struct GC_ms_entry *limit, GC_word) {
  procedure_calls++;
  return GC_MARK_AND_PUSH((void *)object[1], top, limit, nullptr);
}

CASE(heap_of_procedure_objects_is_not_traced_repeatedly) {
  enum { LIVE_COUNT = 400000, ROUND_COUNT = 5 };
  GC_INIT();
  int kind = create_procedure_kind(mark_next, 0);
  void **volatile objects = GC_malloc(LIVE_COUNT * sizeof(void *));
  for (size_t i = 0; i < ROUND_COUNT * LIVE_COUNT; i++)
    objects[i % LIVE_COUNT] = GC_generic_malloc(32, kind);
  assert_in_range(procedure_calls, 1, 3 * ROUND_COUNT * LIVE_COUNT);
}

// The helpers cannot list the objects that they must leave to the collecting thread.
CASE(procedure_objects_are_marked_when_no_table_can_grow, .tine_only = true,
     .environment = "TINE_MODE=parallel TINE_THREADS=3") {
  enum { LIVE_COUNT = 200000 };
  case_skip_if_emulated("the emulator has no seccomp");
  GC_INIT();
  GC_disable();
  int kind = create_procedure_kind(mark_next, 0);
  struct tracker *tracker = create_tracker();
  void ***volatile objects = GC_malloc(LIVE_COUNT * sizeof(void *));
  for (size_t i = 0; i < LIVE_COUNT; i++) objects[i] = GC_generic_malloc(32, kind);
  for (size_t i = 0; i < BATCH_SIZE; i++)
    objects[i * (LIVE_COUNT / BATCH_SIZE)][1] = create_tracked_object(tracker);
  GC_enable();
  assert_true(seccomp_refuse(SYS_mremap)); // The helpers start later, and inherit that.
  for (int i = 0; i < 3; i++) collect();
  assert_alive(tracker);
}
