// Disappearing links, and the exactly typed objects that weak tables keep them in.
#include "support/support.h"

struct entry {
  void *weak_key, *value;
};

static struct entry *table[BATCH_SIZE];
static void *keys[BATCH_SIZE];

static struct entry *create_entry(void) {
  static GC_descr descriptor;
  if (!descriptor) descriptor = GC_make_descriptor(&(GC_word){0x2}, GC_WORD_LEN(struct entry));
  return GC_malloc_explicitly_typed(sizeof(struct entry), descriptor);
}

static int link_to(void **link, void *target) {
  *link = target;
  return GC_general_register_disappearing_link(link, target);
}

static OWN_FRAME struct tracker *fill_table(void) {
  GC_set_all_interior_pointers(false);
  GC_INIT();
  struct tracker *values = create_tracker();
  fill_with_tracked_objects(keys);
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    table[i] = create_entry();
    table[i]->value = create_tracked_object(values);
    assert_int_equal(link_to(&table[i]->weak_key, keys[i]), GC_SUCCESS);
  }
  return values;
}

static size_t count_keys_after_dropping_them(void) {
  explicit_bzero(keys, sizeof keys);
  collect();
  size_t count = 0;
  for (size_t i = 0; i < BATCH_SIZE; i++) count += table[i]->weak_key != nullptr;
  return count;
}

CASE(weak_table_keeps_values_and_loses_keys) {
  struct tracker *values = fill_table();
  assert_kept(values);
  for (size_t i = 0; i < BATCH_SIZE; i++) assert_ptr_equal(table[i]->weak_key, keys[i]);
  assert_in_range(count_keys_after_dropping_them(), 0, MAX_FALSE_RETENTIONS);
  assert_kept(values);
}

CASE(moved_link_is_cleared_at_its_new_address_only) {
  fill_table();
  static struct entry *former[BATCH_SIZE];
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    former[i] = table[i];
    table[i] = create_entry();
    *table[i] = *former[i];
    assert_int_equal(GC_move_disappearing_link(&former[i]->weak_key, &table[i]->weak_key),
                     GC_SUCCESS);
  }
  assert_in_range(count_keys_after_dropping_them(), 0, MAX_FALSE_RETENTIONS);
  for (size_t i = 0; i < BATCH_SIZE; i++) assert_non_null(former[i]->weak_key);
}

CASE(unregistered_link_is_not_cleared) {
  fill_table();
  for (size_t i = 0; i < BATCH_SIZE; i++)
    assert_int_equal(GC_unregister_disappearing_link(&table[i]->weak_key), 1);
  assert_int_equal(count_keys_after_dropping_them(), BATCH_SIZE);
}

CASE(link_operations_report_what_they_found) {
  fill_table();
  void **first = &table[0]->weak_key, **second = &table[1]->weak_key,
       **other_links = allocate_unscanned_words(2);
  assert_int_equal(link_to(first, keys[0]), GC_DUPLICATE);
  assert_int_equal(GC_move_disappearing_link(first, first), GC_SUCCESS);
  assert_int_equal(GC_move_disappearing_link(first, second), GC_DUPLICATE);
  assert_int_equal(GC_move_disappearing_link(other_links, other_links + 1), GC_NOT_FOUND);
  assert_int_equal(GC_unregister_disappearing_link(other_links), 0);
  assert_int_equal(GC_unregister_disappearing_link(first), 1);
  assert_int_equal(GC_unregister_disappearing_link(first), 0);
}

CASE(link_follows_the_last_object_registered) {
  fill_table();
  void *lasting = GC_malloc(16);
  for (size_t i = 0; i < BATCH_SIZE; i++)
    assert_int_equal(link_to(&table[i]->weak_key, lasting), GC_DUPLICATE);
  assert_int_equal(count_keys_after_dropping_them(), BATCH_SIZE);
  GC_reachable_here(lasting);
}

CASE(link_in_a_dead_object_does_not_clear_the_reused_slot) {
  enum { SUCCESSORS = 20000 };
  fill_table();
  explicit_bzero(table, sizeof table);
  collect();
  struct entry **successors = GC_malloc(SUCCESSORS * sizeof(void *));
  for (size_t i = 0; i < SUCCESSORS; i++) (successors[i] = create_entry())->weak_key = table;
  explicit_bzero(keys, sizeof keys);
  collect();
  for (size_t i = 0; i < SUCCESSORS; i++) assert_ptr_equal(successors[i]->weak_key, table);
}

static atomic_bool finished;

static void *collect_until_finished(void *unused) {
  while (!finished) {
    GC_gcollect();
    usleep(100);
  }
  return unused;
}

static void *expect_no_collection(void *result) {
  GC_word before = GC_get_gc_no();
  usleep(2000);
  assert_int_equal(GC_get_gc_no(), before);
  return result;
}

CASE(allocation_lock_excludes_collection) {
  GC_INIT();
  pthread_t collector = start_thread(collect_until_finished, nullptr);
  for (GC_word goal = GC_get_gc_no() + 10; GC_get_gc_no() < goal; usleep(200))
    assert_ptr_equal(GC_call_with_alloc_lock(expect_no_collection, keys), keys);
  finished = true;
  join_thread(collector);
}

static void *read_link(void *link) {
  return *(void **)link;
}

// A reader that revives a target while a collection is under way must get a live object.
CASE(link_read_under_the_lock_gives_a_live_object) {
  GC_INIT();
  void **links = allocate_unscanned_words(BATCH_SIZE);
  for (GC_word goal = GC_get_gc_no() + 6; GC_get_gc_no() < goal;) {
    for (size_t i = 0; i < BATCH_SIZE; i++) {
      void **target = GC_call_with_alloc_lock(read_link, &links[i]);
      if (target) {
        assert_ptr_equal(*target, &links[i]);
      } else {
        target = GC_malloc(TRACKED_OBJECT_BYTES);
        *target = &links[i];
        link_to(&links[i], target);
      }
      keys[i] = GC_get_gc_no() % 3 == i % 3 ? target : nullptr;
      churn_bytes(256);
    }
  }
}

CASE(many_links_are_all_cleared) {
  enum { LINKS = 300000 };
  GC_INIT();
  void **links = allocate_unscanned_words(LINKS);
  for (size_t i = 0; i < LINKS; i++) assert_int_equal(link_to(&links[i], GC_malloc(8)), GC_SUCCESS);
  collect();
  size_t left = 0;
  for (size_t i = 0; i < LINKS; i++) left += links[i] != nullptr;
  assert_in_range(left, 0, BATCH_SIZE);
}

CASE(links_in_dying_objects_do_not_accumulate) {
  GC_INIT();
  void *lasting = GC_malloc(16);
  size_t early_bytes = 0;
  for (int round = 0; round < 8; round++) {
    for (size_t i = 0; i < 200000; i++) link_to(GC_malloc_atomic(56), lasting);
    if (round == 2) early_bytes = read_peak_resident_bytes();
  }
  assert_in_range(read_peak_resident_bytes(), 0, early_bytes + 8 * MIB);
}
