// What the allocation functions return, and what free and realloc do with it.
#include "support/support.h"

CASE(objects_are_aligned_cleared_and_big_enough) {
  void *(*const clearing[])(size_t) = {GC_malloc, GC_malloc_uncollectable,
                                       GC_malloc_ignore_off_page};
  GC_INIT();
  for (size_t round = 0; round < 2 * COUNT_OF(clearing); round++) {
    for (size_t size_bytes = 0; size_bytes < 2 * MIB; size_bytes += size_bytes / 8 + 1) {
      void *object = clearing[round % COUNT_OF(clearing)](size_bytes);
      assert_true(object && (uintptr_t)object % 16 == 0);
      assert_in_range(GC_size(object), size_bytes, 2 * size_bytes + 16);
      assert_filled(object, 0, size_bytes);
      memset(object, 0xff, size_bytes);
      if (size_bytes % 2) GC_free(object);
    }
    collect();
  }
}

CASE(realloc_keeps_contents_and_clears_growth) {
  GC_INIT();
  char *buffer = nullptr;
  size_t filled_bytes = 0;
  for (size_t size_bytes = 1; size_bytes < 4 * MIB; size_bytes += size_bytes / 4 + 1) {
    buffer = GC_realloc(buffer, size_bytes);
    assert_filled(buffer, 'r', filled_bytes);
    assert_filled(buffer + filled_bytes, 0, size_bytes - filled_bytes);
    memset(buffer, 'r', size_bytes);
    filled_bytes = size_bytes - size_bytes / 8;
    buffer = GC_realloc(buffer, filled_bytes);
  }
  assert_null(GC_realloc(buffer, 0));
}

CASE(realloc_keeps_the_kind) {
  GC_INIT();
  void **scanned = GC_realloc(GC_malloc(8), 64 * KIB);
  void **pointer_free = GC_realloc(GC_malloc_atomic(8), 64 * KIB);
  void **uncollectable = allocate_unscanned_words(1);
  *uncollectable = GC_realloc(GC_malloc_uncollectable(8), 64 * KIB);
  assert_kept(fill_with_tracked_objects(scanned));
  assert_kept(fill_with_tracked_objects(*uncollectable));
  assert_collected(fill_with_tracked_objects(pointer_free));
  GC_reachable_here(scanned);
  GC_reachable_here(pointer_free);
}

CASE(freed_memory_is_reused_without_collecting) {
  GC_INIT();
  GC_disable();
  const size_t sizes[] = {200, 3 * KIB, 100 * KIB, 2 * MIB};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    for (size_t done = 0; done < 64 * MIB; done += 4 * sizes[i]) {
      void *objects[4];
      for (size_t j = 0; j < 4; j++) objects[j] = GC_malloc_atomic_ignore_off_page(sizes[i]);
      for (size_t j = 0; j < 4; j++) GC_free(objects[j]);
    }
  }
  assert_in_range(GC_get_heap_size(), 0, 32 * MIB);
}

CASE(strings_are_copied) {
  GC_INIT();
  assert_string_equal(GC_strdup("tine"), "tine");
  assert_null(GC_strdup(nullptr));
  assert_string_equal(GC_strndup("tine", 3), "tin");
  assert_string_equal(GC_strndup("tine", 300), "tine");
  assert_true(GC_is_heap_ptr(GC_strdup("")));
}

CASE(long_typed_layout_is_exact) {
  enum { WORDS = 2 * BATCH_SIZE };
  GC_INIT();
  GC_word bitmap[(WORDS + GC_WORDSZ - 1) / GC_WORDSZ] = {0};
  for (size_t i = 1; i < WORDS; i += 2) GC_set_bit(bitmap, i);
  void **object =
      GC_malloc_explicitly_typed(WORDS * sizeof *object, GC_make_descriptor(bitmap, WORDS));
  struct tracker *trackers[] = {create_tracker(), create_tracker()};
  for (size_t i = 0; i < WORDS; i++) object[i] = create_tracked_object(trackers[i % 2]);
  assert_collected(trackers[0]);
  assert_kept(trackers[1]);
  GC_reachable_here(object);
}

CASE(statistics_follow_allocation) {
  GC_INIT();
  collect();
  GC_disable();
  size_t before_bytes = GC_get_total_bytes();
  void *kept = GC_malloc(4 * MIB);
  churn_bytes(4 * MIB);
  GC_word heap, unused, unmapped, since, total;
  GC_get_heap_usage_safe(&heap, &unused, &unmapped, &since, &total);
  GC_get_heap_usage_safe(nullptr, nullptr, nullptr, nullptr, nullptr);
  assert_in_range(total - before_bytes, 8 * MIB, 10 * MIB);
  assert_in_range(since, 8 * MIB, 10 * MIB);
  assert_in_range(heap - unused, 8 * MIB, 11 * MIB);
  assert_true(heap == GC_get_heap_size() && unused == GC_get_free_bytes());
  assert_int_equal(since, GC_get_bytes_since_gc());

  struct {
    struct GC_prof_stats_s known;
    GC_word from_a_later_version;
  } profile;
  assert_int_equal(GC_get_prof_stats(&profile.known, sizeof profile), sizeof profile.known);
  assert_int_equal(profile.from_a_later_version, (GC_word)-1);
  assert_int_equal(profile.known.heapsize_full, heap + unmapped);
  assert_int_equal(profile.known.allocd_bytes_before_gc, total - since);
  assert_int_equal(profile.known.gc_no, GC_get_gc_no());

  GC_enable();
  collect();
  assert_in_range(GC_get_bytes_since_gc(), 0, 64 * KIB);
  assert_in_range(GC_get_heap_size() - GC_get_free_bytes(), 4 * MIB, 6 * MIB);
  GC_noop1((GC_word)kept);
}
