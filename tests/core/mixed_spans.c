// Programs with many types, whose rarely allocated objects share spans.
#include "support/support.h"

enum { TYPE_COUNT = 2000, FIELD_COUNT = 7 };

static const tine_type *types[TYPE_COUNT];
static size_t death_counts[TYPE_COUNT];

static void count_death(void *, void *death_count) {
  ++*(size_t *)death_count;
}

// Type `i` has one reference, in field `i % FIELD_COUNT`.
static void define_types(tine_layout layout) {
  for (size_t i = 0; i < TYPE_COUNT; i++) {
    layout.name = "record";
    layout.size_bytes = FIELD_COUNT * sizeof(void *);
    layout.references = (size_t[]){i % FIELD_COUNT * sizeof(void *)};
    layout.reference_count = 1;
    layout.context = &death_counts[i];
    assert_non_null(types[i] = tine_define_type(&layout));
  }
}

// The field after each reference holds the address of a member of `unreferenced`.
OWN_FRAME static tine_handle *create_records(const tine_handle *referenced,
                                             const tine_handle *unreferenced) {
  void **records = new_array(TYPE_COUNT);
  for (size_t i = 0; i < TYPE_COUNT; i++) {
    void **record = tine_new(types[i]);
    TINE_WRITE(record[i % FIELD_COUNT], get_member(referenced, i));
    record[(i + 1) % FIELD_COUNT] = get_member(unreferenced, i);
    TINE_WRITE(records[i], record);
  }
  return tine_new_handle(records);
}

CASE(each_object_keeps_its_type_and_layout_when_it_moves, .environment = MOVE_ALL) {
  define_types((tine_layout){.flags = TINE_TYPE_MOVABLE});
  tine_handle *referenced = create_batch(TYPE_COUNT), *unreferenced = create_batch(TYPE_COUNT);
  tine_handle *weak_batch = create_weak_batch(unreferenced, TYPE_COUNT);
  tine_handle *records = create_records(referenced, unreferenced);
  void **addresses = copy_addresses(records, TYPE_COUNT);
  tine_free_handle(referenced);
  tine_free_handle(unreferenced);
  collect_young();
  collect();
  size_t unmoved_count = 0;
  assert_in_range(count_live_objects(weak_batch, TYPE_COUNT), 0, MAX_FALSE_RETENTIONS);
  for (size_t i = 0; i < TYPE_COUNT; i++) {
    struct node **record = (struct node **)get_member(records, i);
    unmoved_count += record == addresses[i];
    assert_ptr_equal(tine_type_of(record), types[i]);
    assert_int_equal(record[i % FIELD_COUNT]->value, i);
  }
  assert_in_range(unmoved_count, 0, MAX_FALSE_RETENTIONS);
  void **listed = tine_list_objects(types[TYPE_COUNT - 1]);
  assert_ptr_equal(listed[0], get_member(records, TYPE_COUNT - 1));
  assert_null(listed[1]);
}

OWN_FRAME static void allocate_each_type(size_t round_count) {
  for (size_t i = 0; i < round_count * TYPE_COUNT; i++)
    assert_non_null(tine_new_array(types[i % TYPE_COUNT], i / TYPE_COUNT % 16));
}

CASE(each_death_is_reported_to_its_own_type) {
  define_types((tine_layout){.element_bytes = 8, .on_death = count_death});
  tine_free(tine_new(types[TYPE_COUNT - 1]));
  assert_int_equal(death_counts[TYPE_COUNT - 1]--, 1);
  allocate_each_type(3);
  collect();
  size_t total_count = 0;
  for (size_t i = 0; i < TYPE_COUNT; i++) {
    assert_in_range(death_counts[i], 0, 3);
    total_count += death_counts[i];
  }
  assert_true(total_count >= 3 * TYPE_COUNT - MAX_FALSE_RETENTIONS);
}

CASE(resizing_keeps_the_type) {
  define_types((tine_layout){.element_bytes = 8});
  const tine_type *type = types[TYPE_COUNT - 1];
  void *object = tine_new(type);
  for (size_t size_bytes = 64; size_bytes <= MIB; size_bytes *= 4) {
    object = tine_realloc(object, size_bytes);
    assert_ptr_equal(tine_type_of(object), type);
    assert_true(tine_object_size(object) >= size_bytes);
  }
}

// A block for each type and size would take 500 MiB.
CASE(rare_types_take_no_block_of_their_own) {
  define_types((tine_layout){.element_bytes = 8});
  tine_disable();
  allocate_each_type(16);
  assert_in_range(get_stats().block_bytes, MIB, 32 * MIB);
}

CASE(a_frequent_type_gets_an_inline_path) {
  define_types((tine_layout){});
  const tine_type *frequent = types[TYPE_COUNT - 1], *rare = types[TYPE_COUNT - 2];
  void *first = tine_new(frequent);
  for (int i = 0; i < 100000; i++) assert_non_null(tine_new(i % 1000 ? frequent : rare));
  assert_true(frequent->cursor_offset < tine_cursors_.size_bytes);
  assert_false(rare->cursor_offset < tine_cursors_.size_bytes);
  assert_ptr_equal(tine_type_of(first), frequent);
  assert_ptr_equal(tine_type_of(tine_new(frequent)), frequent);

  tine_fast_paths paths;
  assert_true(tine_describe_fast_paths(rare, &paths));
  char *object = tine_new(rare);
  assert_ptr_equal(((tine_cursor *)(tine_cursors_.cursors + paths.cursor_offset))->next,
                   object + paths.slot_bytes);
}

static void free_objects_of(const tine_type *type, size_t count) {
  void **objects = new_array(count);
  for (size_t i = 0; i < count; i++) TINE_WRITE(objects[i], tine_new(type));
  for (size_t i = 0; i < count; i++) {
    void *object = objects[i];
    objects[i] = nullptr;
    tine_free(object);
  }
}

// A child takes every slot that another thread had claimed for a dead object.
static void *claim_slots_and_wait(void *barrier) {
  void *volatile object = tine_new(types[TYPE_COUNT - 2]);
  for (int i = 0; i < 200; i++) object = tine_new(types[TYPE_COUNT - 2]);
  pthread_barrier_wait(barrier);
  pthread_barrier_wait(barrier);
  return object;
}

static void check_no_second_death(void) {
  size_t death_count = death_counts[TYPE_COUNT - 1];
  collect();
  assert_int_equal(death_counts[TYPE_COUNT - 1], death_count);
}

CASE(a_free_slot_does_not_keep_its_last_type) {
  define_types((tine_layout){.on_death = count_death});
  tine_handle *survivor = tine_new_handle(tine_new(types[TYPE_COUNT - 3]));
  free_objects_of(types[TYPE_COUNT - 1], 500);
  collect();
  assert_int_equal(death_counts[TYPE_COUNT - 1], 500);
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, 2);
  pthread_t thread = start_thread(claim_slots_and_wait, &barrier);
  pthread_barrier_wait(&barrier);
  assert_int_equal(wait_for_child(start_child(check_no_second_death)), 0);
  pthread_barrier_wait(&barrier);
  join_thread(thread);
  tine_free_handle(survivor);
}
