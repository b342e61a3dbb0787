// The collection hook, and listing a type's objects.
#include "support/support.h"

struct collection_counts {
  uint64_t young_count, full_count, concurrent_count, freed_bytes;
};

static void count_collection(const tine_collection *collection, void *data) {
  struct collection_counts *counts = data;
  ++*(collection->is_full ? &counts->full_count : &counts->young_count);
  counts->concurrent_count += collection->is_concurrent;
  if (collection->before_bytes > collection->after_bytes)
    counts->freed_bytes += collection->before_bytes - collection->after_bytes;
  assert_int_equal(get_stats().young_collections, counts->young_count);
}

CASE(the_hook_is_called_for_every_collection_until_it_is_removed,
     .environment = "TINE_MODE=concurrent") {
  struct collection_counts counts = {};
  tine_on_collection(count_collection, &counts);
  tine_handle *batch = create_batch(100000);
  while (!get_stats().concurrent_collections) {
    tine_handle_set(batch, tine_handle_get(create_batch(10000)));
    churn_bytes(MIB);
  }
  churn_bytes(8 * MIB);
  collect();
  tine_stats stats = get_stats();
  assert_int_equal(counts.young_count, stats.young_collections);
  assert_int_equal(counts.full_count, stats.full_collections);
  assert_int_equal(counts.concurrent_count, stats.concurrent_collections);
  assert_true(counts.freed_bytes >= 7 * MIB);
  tine_on_collection(nullptr, nullptr);
  collect();
  assert_int_equal(counts.full_count, stats.full_collections);
}

static OWN_FRAME void keep_even_values(const tine_type *type, const tine_handle *kept, long count) {
  for (long value = 0; value < count; value++) {
    struct node *node = tine_new(type);
    node->value = value;
    if (value % 2 == 0) TINE_WRITE(((void **)tine_handle_get(kept))[value], node);
    new_node(-1);
  }
}

CASE(a_listing_has_each_live_object_of_the_type_once, .environment = "TINE_VERIFY=1") {
  enum { COUNT = 40000 };
  const tine_type *type =
      tine_define_type(&(tine_layout){.name = "listed", .size_bytes = sizeof(struct node)});
  assert_null(tine_list_objects(type)[0]);
  tine_handle *kept = tine_new_handle(new_array(COUNT));
  keep_even_values(type, kept, COUNT);
  scrub_stack();
  void **objects = tine_list_objects(type);
  tine_handle_set(kept, nullptr);
  churn_bytes(8 * MIB);
  collect();
  static bool is_listed[COUNT];
  size_t counts_by_parity[2] = {};
  for (size_t i = 0; objects[i]; i++) {
    long value = ((struct node *)objects[i])->value;
    assert_in_range(value, 0, COUNT - 1);
    assert_false(is_listed[value]);
    is_listed[value] = true;
    counts_by_parity[value % 2]++;
  }
  assert_int_equal(counts_by_parity[0], COUNT / 2);
  assert_in_range(counts_by_parity[1], 0, MAX_FALSE_RETENTIONS);
}

CASE(listing_is_refused_for_a_permanent_type_and_while_collection_is_disabled) {
  tine_layout layout = {.name = "metadata", .size_bytes = 16, .flags = TINE_TYPE_PERMANENT};
  assert_null(tine_list_objects(tine_define_type(&layout)));
  assert_contains(tine_error(), "metadata is permanent");
  const tine_type *type = TINE_STRUCT(struct node, next);
  tine_disable();
  assert_null(tine_list_objects(type));
  assert_contains(tine_error(), "collection is disabled");
}

enum { BUFFER_BYTES = 16 * 1024 * 1024, LISTING_COUNT = 40 };
static atomic_bool is_listing_over;

// Each zeroed object reuses the blocks of a filled one.
static void *allocate_on_filled_blocks(void *type) {
  while (!is_listing_over) {
    tine_free(memset(tine_malloc_data(BUFFER_BYTES), 1, BUFFER_BYTES));
    assert_non_null(tine_new_array(type, BUFFER_BYTES));
  }
  return nullptr;
}

CASE(a_listing_has_no_object_that_is_not_yet_zeroed, .environment = "TINE_VERIFY=0") {
  const tine_type *type = tine_define_type(&(tine_layout){.name = "zeros", .element_bytes = 1});
  pthread_t thread = start_thread(allocate_on_filled_blocks, (void *)type);
  for (int i = 0; i < LISTING_COUNT; i++) {
    for (void **object = tine_list_objects(type); *object; object++)
      assert_int_equal(((const char *)*object)[BUFFER_BYTES - 1], 0);
    usleep(1000);
  }
  is_listing_over = true;
  join_thread(thread);
}
