// Allocating, types and their layouts, and running out of memory.
#include <errno.h>
#include <signal.h>

#include "support/support.h"

CASE(untyped_objects_have_a_start_and_a_size) {
  for (size_t size_bytes = 0; size_bytes < 4 * MIB; size_bytes += size_bytes / 3 + 1) {
    char *words = tine_malloc(size_bytes), *data = tine_malloc_data(size_bytes);
    assert_int_equal(((uintptr_t)words | (uintptr_t)data) % 16, 0);
    assert_in_range(tine_object_size(words), size_bytes, size_bytes + size_bytes / 8 + 16);
    assert_ptr_equal(tine_object_start(data + size_bytes / 2), data);
    for (size_t i = 0; i < size_bytes; i += 7) assert_int_equal(words[i], 0);
    memset(words, 0xff, size_bytes);
    tine_free(words);
  }
  assert_null(tine_object_start(&errno));
  assert_null(tine_type_of(nullptr));
}

CASE(resizing_keeps_contents_and_references, .environment = "TINE_VERIFY=1 TINE_STRESS=50") {
  void **array = new_array(1);
  for (long count = 1; count < 400; count++) {
    assert_non_null(array = tine_realloc(array, count * 64 * sizeof *array));
    assert_null(array[count * 64 - 1]);
    TINE_WRITE(array[count * 64 - 1], new_node(count));
  }
  for (long count = 1; count < 400; count++)
    assert_int_equal(((struct node *)array[count * 64 - 1])->value, count);
  assert_null(tine_realloc(new_node(0), 64));
  assert_contains(tine_error(), "struct node");
}

static void free_an_interior_pointer(void) {
  tine_free(&new_node(0)->value);
}

CASE(freeing_what_is_no_object_is_reported) {
  assert_contains(capture_output(free_an_interior_pointer, SIGABRT), "is not the start of");
}

CASE(a_struct_has_one_named_type) {
  const tine_type *type = TINE_MOVABLE_STRUCT(struct node, next);
  assert_string_equal(tine_type_name(type), "struct node");
  assert_ptr_equal(tine_type_of(&new_node(0)->value), type);
  assert_ptr_not_equal(TINE_STRUCT(struct node), type);
  assert_null(tine_new_array(type, 3));
  assert_contains(tine_error(), "has no elements");
}

static void trace_nothing(void *, tine_visitor *, void *) {}

CASE(impossible_layouts_are_refused) {
  static const size_t at_4[] = {4}, at_16[] = {16}, at_0[] = {0};
  static const struct {
    tine_layout layout;
    const char *complaint;
  } cases[] = {
      {{.size_bytes = 8}, "needs a name"},
      {{.name = "t"}, "neither a size nor elements"},
      {{"t", .size_bytes = SIZE_MAX}, "larger than"},
      {{"t", 16, at_4, .reference_count = 1}, "offset 4 of the fixed part is not aligned"},
      {{"t", 20, at_16, .reference_count = 1}, "offset 16 lies outside"},
      {{"t", 16, .reference_count = 1}, "missing"},
      {{"t", 16, at_0, 1, .trace = trace_nothing}, "both a trace function and"},
      {{"t", 16, at_0, 1, .flags = TINE_TYPE_UNZEROED}, "TINE_TYPE_UNZEROED"},
      {{"t", 16, .flags = 1 << 20}, "unknown flags"},
      {{"t", 16, at_0, 1, .tagging = {1, 2, 0}}, "outside tag_mask"},
      {{"t", 4, .element_bytes = 8, at_0, 1}, "multiples of 8"},
      {{"t", 8, .element_references = at_0, 1}, "outside an element"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    assert_null(tine_define_type(&cases[i].layout));
    assert_contains(tine_error(), cases[i].complaint);
  }
  assert_null(tine_define_type(nullptr));
}

// Of each element's three words, only the middle one is a reference, and only with tag 1.
CASE(only_declared_and_tagged_words_are_references, .environment = "TINE_VERIFY=1") {
  const tine_type *type = tine_define_type(&(tine_layout){.name = "tagged",
                                                          .element_bytes = 24,
                                                          .element_references = (size_t[]){8},
                                                          .element_reference_count = 1,
                                                          .tagging = {7, 1, 7}});
  static uintptr_t (*volatile elements)[3];
  elements = tine_new_array(type, BATCH_SIZE);
  tine_handle *batch = create_batch(BATCH_SIZE), *weak_batch = create_weak_batch(batch, BATCH_SIZE);
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    elements[i][0] = elements[i][2] = (uintptr_t)get_member(batch, i) + 1;
    TINE_WRITE(elements[i][1], (uintptr_t)get_member(batch, i) + i % 2);
  }
  memset(tine_handle_get(batch), 0, BATCH_SIZE * sizeof(void *));
  collect();
  assert_in_range(count_live_objects(weak_batch, BATCH_SIZE), BATCH_SIZE / 2,
                  BATCH_SIZE / 2 + MAX_FALSE_RETENTIONS);
}

static void count_death(void *object, void *count) {
  assert_int_equal(*(long *)object, 7);
  ++*(size_t *)count;
}

CASE(on_death_hears_of_each_dead_object_but_not_of_a_move, .environment = "TINE_STRESS=1000000") {
  static size_t deaths;
  const tine_type *type = tine_define_type(
      &(tine_layout){"mortal", sizeof(long), .on_death = count_death, .context = &deaths});
  void **volatile kept = new_array(BATCH_SIZE);
  for (size_t i = 0; i < 2 * BATCH_SIZE; i++) {
    TINE_WRITE(kept[i / 2], tine_new(type));
    *(long *)kept[i / 2] = 7;
  }
  collect();
  assert_in_range(deaths, BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
  size_t before = deaths;
  tine_free(kept[0]);
  assert_int_equal(deaths, before + 1);
}

CASE(permanent_objects_are_roots_and_are_counted_apart) {
  const tine_type *type = tine_define_type(
      &(tine_layout){"class", 1024, (size_t[]){0}, 1, .flags = TINE_TYPE_PERMANENT});
  tine_handle *batch = create_batch(BATCH_SIZE), *weak_batch = create_weak_batch(batch, BATCH_SIZE);
  for (size_t i = 0; i < BATCH_SIZE; i++)
    tine_write(tine_new(type), (uintptr_t)get_member(batch, i));
  tine_free_handle(batch);
  collect_young();
  collect();
  assert_int_equal(count_live_objects(weak_batch, BATCH_SIZE), BATCH_SIZE);
  assert_in_range(get_stats().permanent_bytes, BATCH_SIZE * KIB, (BATCH_SIZE + 1) * KIB);
  assert_in_range(get_stats().tenured_bytes, 1, 32 * KIB);
}

// What a compiler would emit from the description.
CASE(the_described_fast_paths_work, .environment = "TINE_VERIFY=1") {
  const tine_type *type = TINE_STRUCT(struct node, next);
  tine_fast_paths paths;
  assert_true(tine_describe_fast_paths(type, &paths));
  const tine_cursor_table *table =
      (const tine_cursor_table *)((char *)__builtin_thread_pointer() + paths.thread_offset);
  struct node *head = new_node(0), *tail = head;
  long slow_count = 0, count = 100000;
  for (long i = 1; i <= count; i++) {
    tine_cursor *cursor = (tine_cursor *)(table->cursors + paths.cursor_offset);
    bool is_fast = paths.cursor_offset < table->size_bytes && cursor->next != cursor->limit;
    struct node *node = is_fast ? (struct node *)cursor->next : tine_new_slowly(type, 0);
    if (is_fast) cursor->next += paths.slot_bytes;
    slow_count += !is_fast;
    node->value = i;
    tail->next = node;
    *(uint8_t *)(paths.card_base + ((uintptr_t)&tail->next >> paths.card_shift)) = paths.card_value;
    if (i % 10000 == 0) tine_collect_young();
    tail = node;
  }
  for (long i = 0; i <= count; i++, head = head->next) assert_int_equal(head->value, i);
  assert_in_range(slow_count, 1, count / 50);
  assert_false(tine_describe_fast_paths(tine_type_of(new_array(1)), &paths));
}

static void **ballast;

static void *drop_filler_objects(size_t size_bytes) {
  memset(ballast, 0, BATCH_SIZE * sizeof *ballast);
  tine_on_out_of_memory(nullptr);
  return tine_malloc_data(size_bytes);
}

CASE(a_program_recovers_from_running_out_of_memory, .environment = "TINE_MAX_HEAP=16m") {
  ballast = tine_malloc(BATCH_SIZE * sizeof *ballast);
  size_t count = 0;
  while ((ballast[count] = tine_malloc_data(MIB / 4))) count++;
  assert_in_range(count, 60, 64);
  assert_int_equal(errno, ENOMEM);
  assert_contains(tine_error(), "max-heap");
  tine_on_out_of_memory(drop_filler_objects);
  assert_non_null(tine_malloc_data(8 * MIB));
  assert_null(tine_new_array(tine_type_of(new_array(1)), SIZE_MAX / 4));
}
