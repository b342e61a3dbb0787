// Weak maps and the string pool.
#include "support/support.h"

CASE(a_weak_map_is_a_map) {
  tine_weak_map *map = tine_new_weak_map(), *other = tine_new_weak_map();
  struct node *key = new_node(1), *value = new_node(2);
  assert_false(tine_weak_map_has(map, key));
  assert_true(tine_weak_map_set(map, key, nullptr));
  assert_true(tine_weak_map_has(map, key));
  assert_true(tine_weak_map_set(map, key, value));
  assert_true(tine_weak_map_set(other, key, key));
  assert_true(tine_weak_map_set(map, (void *)7, (void *)9));
  collect();
  assert_ptr_equal(tine_weak_map_get(map, key), value);
  assert_ptr_equal(tine_weak_map_get(map, (void *)7), 9);
  assert_int_equal(tine_weak_map_count(map), 2);
  assert_true(tine_weak_map_remove(map, key));
  assert_false(tine_weak_map_remove(map, key));
  assert_ptr_equal(tine_weak_map_get(other, key), key);
  assert_false(tine_weak_map_set(map, nullptr, value));
}

// Each value refers to its key.
static OWN_FRAME void map_batch(tine_weak_map *map, const tine_handle *keys) {
  for (long i = 0; i < BATCH_SIZE; i++) {
    struct node *value = new_node(-i);
    TINE_WRITE(value->next, get_member(keys, i));
    assert_true(tine_weak_map_set(map, get_member(keys, i), value));
  }
}

static OWN_FRAME void check_mapped(tine_weak_map *map, const tine_handle *keys) {
  churn_bytes(64 * KIB);
  for (long i = 0; i < BATCH_SIZE; i++) {
    const struct node *value = tine_weak_map_get(map, get_member(keys, i));
    assert_int_equal(value->value, -i);
    assert_ptr_equal(value->next, get_member(keys, i));
  }
}

CASE(an_entry_lives_as_long_as_its_key, .environment = "TINE_VERIFY=1 TINE_STRESS=1000000") {
  tine_weak_map *map = tine_new_weak_map();
  tine_handle *keys = create_batch(BATCH_SIZE);
  for (int round = 0; round < 2; round++) { // The second gives old entries young values.
    map_batch(map, keys);
    collect_young();
    check_mapped(map, keys);
    collect();
    check_mapped(map, keys);
  }
  tine_free_handle(keys);
  collect();
  assert_in_range(tine_weak_map_count(map), 0, MAX_FALSE_RETENTIONS);
}

static OWN_FRAME void put_in_lost_maps(const void *key, const tine_handle *values) {
  for (size_t i = 0; i < BATCH_SIZE; i++)
    tine_weak_map_set(tine_new_weak_map(), key, get_member(values, i));
}

CASE(an_entry_dies_with_its_map) {
  static struct node *key;
  tine_handle *values = create_batch(BATCH_SIZE),
              *weak_batch = create_weak_batch(values, BATCH_SIZE);
  put_in_lost_maps(key = new_node(0), values);
  tine_free_handle(values);
  collect();
  assert_in_range(count_live_objects(weak_batch, BATCH_SIZE), 0, MAX_FALSE_RETENTIONS);
  assert_int_equal(key->value, 0);
}

// Added from its end, so that passes over the entries would each resolve just one of them.
CASE(a_long_chain_of_entries_is_resolved_at_once) {
  enum { LENGTH = 300000 };
  tine_weak_map *map = tine_new_weak_map();
  struct node *head = new_node(0);
  for (long i = 1; i <= LENGTH; i++) {
    struct node *key = new_node(i);
    tine_weak_map_set(map, key, head);
    head = key;
  }
  collect();
  churn_bytes(MIB);
  for (long i = LENGTH; i >= 0; i--, head = tine_weak_map_get(map, head))
    assert_int_equal(head->value, i);
}

static tine_weak_map *busy_map;
static atomic_bool writer_is_done;

static void *grow_and_shrink(void *unused) {
  for (int round = 0; round < 4; round++) {
    tine_handle *keys = create_batch(100000);
    for (size_t i = 0; i < 100000; i++) tine_weak_map_set(busy_map, get_member(keys, i), nullptr);
    for (size_t i = 0; i < 100000; i += 2)
      assert_true(tine_weak_map_remove(busy_map, get_member(keys, i)));
    tine_free_handle(keys);
    tine_collect();
  }
  writer_is_done = true;
  return unused;
}

CASE(a_reader_always_finds_its_entries_while_a_writer_changes_the_map) {
  tine_handle *keys = create_batch(BATCH_SIZE);
  map_batch(busy_map = tine_new_weak_map(), keys);
  pthread_t writer = start_thread(grow_and_shrink, nullptr);
  for (long i = 0; !writer_is_done; i = (i + 1) % BATCH_SIZE) {
    struct node *value = tine_weak_map_get(busy_map, get_member(keys, i));
    assert_int_equal(value->value, -i);
    if (i % 50 == 0) { // This puts the entry among the writer's.
      tine_weak_map_remove(busy_map, get_member(keys, i));
      tine_weak_map_set(busy_map, get_member(keys, i), value);
    }
  }
  join_thread(writer);
}

static tine_weak_map *notes;
static size_t notes_read;

static void read_note(void *object, void *) {
  const struct node *note = tine_weak_map_get(notes, object);
  assert_int_equal(note->value, -((struct node *)object)->value);
  notes_read++;
}

CASE(a_finalizer_finds_its_objects_entry) {
  tine_handle *keys = create_batch(BATCH_SIZE);
  map_batch(notes = tine_new_weak_map(), keys);
  for (size_t i = 0; i < BATCH_SIZE; i++)
    tine_set_finalizer(get_member(keys, i), read_note, nullptr);
  tine_free_handle(keys);
  collect();
  assert_in_range(notes_read, BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
}

CASE(equal_strings_are_one_object) {
  char text[100];
  memset(text, 'a', sizeof text);
  text[20] = '\0';
  const tine_string *strings[sizeof text];
  for (size_t length = 0; length < sizeof text; length++) {
    assert_null(tine_find_interned(text, length));
    strings[length] = tine_intern(text, length);
    assert_int_equal(strings[length]->length, length);
    assert_memory_equal(strings[length]->bytes, text, length);
    assert_int_equal(strings[length]->bytes[length], 0);
  }
  collect();
  for (size_t length = 0; length < sizeof text; length++)
    assert_ptr_equal(tine_intern(text, length), strings[length]);
  assert_ptr_equal(tine_intern(nullptr, 0), strings[0]);
  assert_null(tine_intern(text, 5 * GIB));
  assert_contains(tine_error(), "4 GiB");
}

enum { NUMBERS = 50000, THREADS = 4 };

static void *intern_numbers(void *) {
  void **strings = new_array(NUMBERS);
  for (size_t i = 0; i < NUMBERS; i++) TINE_WRITE(strings[i], tine_intern(&i, sizeof i));
  return tine_new_handle(strings);
}

static size_t count_pooled_numbers(void) {
  size_t count = 0;
  for (size_t i = 0; i < NUMBERS; i++) count += tine_find_interned(&i, sizeof i) != nullptr;
  return count;
}

CASE(threads_get_the_same_strings, .environment = "TINE_STRESS=20000") {
  pthread_t threads[THREADS];
  tine_handle *results[THREADS];
  for (size_t i = 0; i < THREADS; i++) threads[i] = start_thread(intern_numbers, nullptr);
  for (size_t i = 0; i < THREADS; i++) results[i] = join_thread(threads[i]);
  collect();
  for (size_t i = 0; i < NUMBERS; i++)
    for (size_t thread = 0; thread < THREADS; thread++)
      assert_ptr_equal(get_member(results[thread], i), tine_find_interned(&i, sizeof i));
}

CASE(a_young_collection_empties_the_pool_of_dead_strings) {
  tine_disable();
  tine_free_handle(join_thread(start_thread(intern_numbers, nullptr)));
  tine_enable();
  collect_young();
  assert_int_equal(count_pooled_numbers(), 0);
}

static void measure_lookups(void) {
  size_t before_bytes = read_private_dirty_bytes();
  assert_int_equal(count_pooled_numbers(), NUMBERS);
  for (size_t i = 0; i < NUMBERS; i++) assert_non_null(tine_intern(&i, sizeof i));
  assert_in_range(read_private_dirty_bytes() - before_bytes, 0, 32 * KIB);
}

CASE(lookups_in_a_worker_unshare_nothing) {
  intern_numbers(nullptr);
  read_private_dirty_bytes();
  tine_prefork();
  run_in_child(measure_lookups);
}
