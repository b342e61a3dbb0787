// What moves, what stays, and the memory that is decommitted.
#include <time.h>

#include "support/support.h"

enum { STRINGS = 600000, KEPT_ONE_IN = 100, STRING_BYTES = 40 };

static const tine_type *string_type;
static size_t kept_count;

// All are alive at once, as after reading a large file.
static OWN_FRAME tine_handle *keep_scattered_strings(void) {
  string_type = tine_define_type(
      &(tine_layout){.name = "string", .size_bytes = STRING_BYTES, .flags = TINE_TYPE_MOVABLE});
  void **all = new_array(STRINGS), **kept = new_array(2 * STRINGS / KEPT_ONE_IN);
  uint64_t random = 1;
  for (size_t i = 0; i < STRINGS; i++) {
    TINE_WRITE(all[i], tine_new(string_type));
    if (random_below(&random, KEPT_ONE_IN)) continue;
    snprintf(all[i], STRING_BYTES, "string %zu", kept_count);
    TINE_WRITE(kept[kept_count], all[i]);
    kept_count++;
  }
  memset(all, 0, STRINGS * sizeof *all);
  tine_free(all);
  return tine_new_handle(kept);
}

static void check_strings(const tine_handle *kept) {
  for (size_t i = 0; i < kept_count; i++) {
    char expected[STRING_BYTES];
    snprintf(expected, sizeof expected, "string %zu", i);
    assert_string_equal((char *)get_member(kept, i), expected);
  }
}

static size_t get_allowed_bytes(void) {
  return kept_count * (STRING_BYTES + sizeof(void *)) * 3 / 2 + 2 * MIB;
}

static size_t read_anonymous_bytes(void) {
  return read_status_field("RssAnon") * KIB;
}

static bool is_compact(size_t baseline_bytes) {
  return get_stats().resident_bytes <= get_allowed_bytes() &&
         read_anonymous_bytes() <= baseline_bytes + get_allowed_bytes();
}

CASE(scattered_strings_are_compacted_on_request) {
  size_t baseline_bytes = read_anonymous_bytes();
  tine_handle *kept = keep_scattered_strings();
  assert_true(read_anonymous_bytes() > baseline_bytes + 20 * MIB);
  compact();
  printf("%zu strings: heap %zu KiB, process %zu KiB more, allowed %zu KiB\n", kept_count,
         (size_t)get_stats().resident_bytes / KIB, (read_anonymous_bytes() - baseline_bytes) / KIB,
         get_allowed_bytes() / KIB);
  assert_true(is_compact(baseline_bytes));
  check_strings(kept);
}

static void idle_briefly(void) {
  nanosleep(&(struct timespec){.tv_nsec = 20000000}, nullptr);
  tine_idle();
}

static void idle_until_compact(void) {
  size_t baseline_bytes = read_anonymous_bytes();
  tine_disable(); // On a slow machine, periodic collections would find all alive and back off.
  tine_handle *kept = keep_scattered_strings();
  tine_enable();
  while (!is_compact(baseline_bytes)) idle_briefly();
  check_strings(kept);
}

// The goal is generous so that a loaded machine makes no difference.
CASE(an_idle_program_compacts_scattered_strings, .environment = "TINE_PAUSE_GOAL=10s") {
  idle_until_compact();
}

CASE(compaction_follows_a_concurrent_cycle,
     .environment = "TINE_MODE=concurrent TINE_PAUSE_GOAL=10s") {
  idle_until_compact();
  assert_true(get_stats().concurrent_collections > 0);
}

CASE(an_idle_program_compacts_a_small_heap_too, .environment = "TINE_PAUSE_GOAL=10s") {
  enum { COUNT = 200000 };
  set_option("compaction", "off");
  tine_handle *batch = create_batch(COUNT);
  for (size_t i = 0; i < COUNT; i++)
    if (i % KEPT_ONE_IN) ((void **)tine_handle_get(batch))[i] = nullptr;
  collect();
  set_option("compaction", "on");
  while (!get_stats().compactions) idle_briefly();
  assert_in_range(get_stats().block_bytes, 0, 2 * MIB);
}

CASE(a_busy_program_compacts_blocks_that_it_no_longer_fills,
     .environment = "TINE_PAUSE_GOAL=10s TINE_GENERATIONAL=off") {
  tine_handle *kept = keep_scattered_strings();
  while (get_stats().full_collections < 30 && !get_stats().compactions) churn_bytes(MIB);
  assert_int_equal(get_stats().compactions, 1);
  check_strings(kept);
}

CASE(automatic_compaction_keeps_to_the_pause_goal,
     .environment = "TINE_PAUSE_GOAL=10us TINE_MODE=serial TINE_GENERATIONAL=off") {
  keep_scattered_strings();
  for (uint64_t end = get_stats().full_collections + 4; get_stats().full_collections < end;)
    churn_bytes(MIB);
  assert_int_equal(get_stats().compactions, 0);
}

CASE(compaction_comes_before_running_out_of_memory, .environment = "TINE_MAX_HEAP=32m") {
  tine_handle *kept = keep_scattered_strings();
  assert_non_null(tine_malloc_data(28 * MIB));
  check_strings(kept);
}

CASE(nothing_moves_with_compaction_off, .environment = MOVE_ALL " TINE_COMPACTION=off") {
  keep_scattered_strings();
  compact();
  assert_int_equal(get_stats().moved_bytes, 0);
}

CASE(stress_moves_all_that_can_move_and_hashes_stay, .environment = MOVE_ALL) {
  tine_handle *batch = create_batch(BATCH_SIZE), *weak_batch = create_weak_batch(batch, BATCH_SIZE);
  uint32_t hashes[BATCH_SIZE];
  for (size_t i = 0; i < BATCH_SIZE; i++) hashes[i] = tine_identity_hash(get_member(batch, i));
  for (int round = 0; round < 3; round++) {
    void **addresses = copy_addresses(batch, BATCH_SIZE);
    collect();
    assert_in_range(count_moved(batch, addresses, BATCH_SIZE), BATCH_SIZE - MAX_FALSE_RETENTIONS,
                    BATCH_SIZE);
    assert_int_equal(count_live_objects(weak_batch, BATCH_SIZE), BATCH_SIZE);
  }
  size_t equal_count = 0;
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    assert_int_equal(tine_identity_hash(get_member(batch, i)), hashes[i]);
    for (size_t j = 0; j < i; j++) equal_count += hashes[i] % 65536 == hashes[j] % 65536;
  }
  assert_in_range(equal_count, 0, 12);
}

static void expect_moves(tine_handle *batch, void **addresses, bool moves) {
  collect();
  size_t count = count_moved(batch, addresses, BATCH_SIZE);
  assert_in_range(count, moves ? BATCH_SIZE - MAX_FALSE_RETENTIONS : 0, moves ? BATCH_SIZE : 0);
}

CASE(pins_are_counted, .environment = MOVE_ALL) {
  tine_handle *batch = create_batch(BATCH_SIZE);
  void **addresses = copy_addresses(batch, BATCH_SIZE);
  for (size_t i = 0; i < 2 * BATCH_SIZE; i++) assert_true(tine_pin(addresses[i / 2]));
  for (int round = 0; round < 2; round++) {
    expect_moves(batch, addresses, false);
    for (size_t i = 0; i < BATCH_SIZE; i++) assert_true(tine_unpin(addresses[i]));
  }
  assert_false(tine_unpin(addresses[0]));
  assert_false(tine_pin(addresses));
  expect_moves(batch, addresses, true);
}

CASE(an_untyped_object_holds_its_targets_in_place, .environment = MOVE_ALL) {
  tine_handle *batch = create_batch(BATCH_SIZE);
  void **addresses = copy_addresses(batch, BATCH_SIZE);
  static void *volatile holder;
  holder = tine_malloc(BATCH_SIZE * sizeof(void *));
  memcpy(holder, addresses, BATCH_SIZE * sizeof(void *));
  expect_moves(batch, addresses, false);
  memset(holder, 0, BATCH_SIZE * sizeof(void *));
  expect_moves(batch, addresses, true);
}

CASE(a_shared_heap_does_not_move_until_the_worker_has_gone, .environment = MOVE_ALL) {
  tine_handle *batch = create_batch(BATCH_SIZE);
  void **addresses = copy_addresses(batch, BATCH_SIZE);
  sem_t *done = create_semaphore();
  pid_t child = fork();
  expect_moves(batch, addresses, false);
  if (!child) {
    // These are the worker's own, but a shared page points at them.
    void **array = tine_handle_get(batch);
    for (long i = 0; i < BATCH_SIZE; i++) TINE_WRITE(array[i], addresses[i] = new_node(i));
    expect_moves(batch, addresses, false);
    tine_handle *own = create_batch(BATCH_SIZE);
    void **own_addresses = copy_addresses(own, BATCH_SIZE);
    tine_handle_set(batch, nullptr);
    expect_moves(own, own_addresses, true);
    wait_on_semaphore(done);
    _exit(EXIT_SUCCESS);
  }
  sem_post(done);
  expect_success(child);
  expect_moves(batch, addresses, true);
}

// An instance's layout is in its class, which moves too.
struct instance {
  struct node *class;
  struct node *fields[2];
};

static void trace_instance(void *object, tine_visitor *visitor, void *) {
  struct instance *instance = object;
  long count = instance->class ? instance->class->next->value : 0;
  for (long i = 0; i < count; i++) tine_visit(visitor, &instance->fields[i]);
  tine_visit(visitor, &instance->class);
}

static OWN_FRAME tine_handle *new_instances(void) {
  const tine_type *type = tine_define_type(&(tine_layout){.flags = TINE_TYPE_MOVABLE,
                                                          .name = "instance",
                                                          .size_bytes = sizeof(struct instance),
                                                          .trace = trace_instance});
  void **array = new_array(BATCH_SIZE);
  for (long i = 0; i < BATCH_SIZE; i++) {
    struct node *class = new_node(0);
    TINE_WRITE(class->next, new_node(2));
    struct instance *instance = tine_new(type);
    TINE_WRITE(instance->class, class);
    TINE_WRITE(instance->fields[1], &new_node(i)->value);
    TINE_WRITE(array[i], instance);
  }
  return tine_new_handle(array);
}

CASE(a_trace_function_may_read_other_objects_and_hold_interior_pointers, .environment = MOVE_ALL) {
  tine_handle *instances = new_instances();
  collect();
  collect();
  for (long i = 0; i < BATCH_SIZE; i++)
    assert_int_equal(*(long *)((struct instance *)get_member(instances, i))->fields[1], i);
}
