// Kinds that clients define, and the mark procedures that trace them.
#include "support/support.h"

enum { ENVIRONMENT = 5 };

// Like a Guile thread: its stack is memory that only the procedure knows.
struct machine {
  void *free_list_link;
  void **stack;
  size_t depth;
};

static struct machine *volatile machine;
static atomic_size_t procedure_calls;

static struct GC_ms_entry *mark_machine(GC_word *object, struct GC_ms_entry *top,
                                        struct GC_ms_entry *limit, GC_word environment) {
  const struct machine *self = (struct machine *)object;
  assert_int_equal(environment, ENVIRONMENT);
  procedure_calls++;
  for (size_t i = 0; i < self->depth; i++)
    top = GC_MARK_AND_PUSH(self->stack[i], top, limit, nullptr);
  return top;
}

static void start_machine(GC_mark_proc procedure, size_t depth) {
  GC_INIT();
  machine = GC_generic_malloc(sizeof *machine, create_procedure_kind(procedure, ENVIRONMENT));
  machine->stack = allocate_unscanned_words(depth);
  machine->depth = depth;
}

CASE(procedure_decides_what_lives) {
  start_machine(mark_machine, BATCH_SIZE);
  struct tracker *tracker = fill_with_tracked_objects(machine->stack);
  assert_kept(tracker);
  machine->depth = 0;
  assert_collected(tracker);
}

CASE(procedure_of_an_old_object_runs_in_every_collection) {
  start_machine(mark_machine, BATCH_SIZE);
  collect();
  collect();
  for (int round = 0; round < 4; round++) {
    struct tracker *tracker = fill_with_tracked_objects(machine->stack);
    churn_through_collections(2);
    assert_alive(tracker);
  }
}

static struct GC_ms_entry *mark_with_mark_bits(GC_word *object, struct GC_ms_entry *top,
                                               struct GC_ms_entry *, GC_word) {
  const struct machine *self = (struct machine *)object;
  for (size_t i = 0; i < self->depth; i++)
    if (self->stack[i] && !GC_is_marked(self->stack[i])) GC_set_mark_bit(self->stack[i]);
  return top;
}

CASE(procedure_sets_mark_bits) {
  start_machine(mark_with_mark_bits, BATCH_SIZE);
  assert_kept(fill_with_tracked_objects(machine->stack));
}

static struct GC_ms_entry *push_stack(GC_word *object, struct GC_ms_entry *top,
                                      struct GC_ms_entry *, GC_word) {
  const struct machine *self = (struct machine *)object;
  GC_push_all(self->stack, self->stack + self->depth);
  return top;
}

CASE(procedure_pushes_a_range, .tine_only = true) {
  start_machine(push_stack, BATCH_SIZE);
  assert_kept(fill_with_tracked_objects(machine->stack));
}

CASE(one_call_pushes_any_number_of_entries) {
  enum { DEPTH = 300000 };
  start_machine(mark_machine, DEPTH);
  struct tracker *tracker = create_tracker();
  GC_disable();
  for (size_t i = 0; i < DEPTH; i++) {
    void **holder = machine->stack[i] = GC_malloc(sizeof *holder);
    if (i % (DEPTH / BATCH_SIZE) == 0) *holder = create_tracked_object(tracker);
  }
  GC_enable();
  collect();
  assert_alive(tracker);
}

static struct GC_ms_entry *mark_while_world_is_stopped(GC_word *object, struct GC_ms_entry *top,
                                                       struct GC_ms_entry *limit,
                                                       GC_word environment) {
  assert_not_spinning();
  return mark_machine(object, top, limit, environment);
}

CASE(procedures_run_with_the_world_stopped) {
  start_machine(mark_while_world_is_stopped, BATCH_SIZE);
  pthread_t spinner = start_thread(spin, nullptr);
  assert_kept(fill_with_tracked_objects(machine->stack));
  stop_spinning();
  join_thread(spinner);
  assert_true(procedure_calls > 0);
}

CASE(plausible_addresses_cover_a_growing_heap) {
  GC_INIT();
  GC_disable();
  for (size_t size_bytes = 16; size_bytes <= 64 * MIB; size_bytes *= 2) {
    uintptr_t object = (uintptr_t)GC_malloc_atomic(size_bytes);
    assert_true(object >= (uintptr_t)GC_least_plausible_heap_addr);
    assert_true(object + size_bytes <= (uintptr_t)GC_greatest_plausible_heap_addr);
  }
}

enum { TAG = 0x7a9, TAGGED_WORDS = 4 };

static struct GC_ms_entry *expect_tag_or_zeros(GC_word *object, struct GC_ms_entry *top,
                                               struct GC_ms_entry *, GC_word) {
  procedure_calls++;
  if (object[1] != TAG) assert_filled(object + 1, 0, (TAGGED_WORDS - 1) * sizeof *object);
  return top;
}

CASE(procedures_never_see_what_a_freed_object_held) {
  static GC_word *volatile stale[BATCH_SIZE];
  GC_INIT();
  int kind = create_procedure_kind(expect_tag_or_zeros, 0);
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    stale[i] = GC_generic_malloc(TAGGED_WORDS * sizeof(GC_word), kind);
    stale[i][1] = TAG;
  }
  GC_disable();
  for (size_t i = 0; i < BATCH_SIZE; i += 2) {
    memset(stale[i], 0xff, TAGGED_WORDS * sizeof(GC_word));
    GC_free(stale[i]);
  }
  GC_enable();
  churn_through_collections(1);
  collect();
  assert_true(procedure_calls >= BATCH_SIZE / 2);
}

// Checks that objects of the kind keep word 2 alive, and not word 3.
static void expect_only_third_word(int kind, GC_word first_word) {
  static void **holders[BATCH_SIZE] ROOT;
  struct tracker *traced = create_tracker(), *ignored = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    holders[i] = GC_generic_malloc(5 * sizeof(void *), kind);
    memcpy(holders[i], &first_word, sizeof first_word);
    holders[i][2] = create_tracked_object(traced);
    holders[i][3] = create_tracked_object(ignored);
  }
  assert_collected(ignored);
  assert_kept(traced);
}

static const GC_word THIRD_WORD_BITMAP = (GC_word)1 << 61 | GC_DS_BITMAP;

static int create_kind(GC_word descriptor) {
  GC_INIT();
  return (int)GC_new_kind(GC_new_free_list(), descriptor, false, true);
}

CASE(kind_with_a_length_descriptor) {
  expect_only_third_word(create_kind(3 * sizeof(void *) | GC_DS_LENGTH), 0);
}

CASE(kind_with_a_bitmap_descriptor) {
  expect_only_third_word(create_kind(THIRD_WORD_BITMAP), 0);
}

CASE(kind_with_a_descriptor_made_from_a_layout) {
  expect_only_third_word(create_kind(GC_make_descriptor(&(GC_word){1 << 2}, 4)), 0);
}

CASE(kind_with_a_descriptor_in_each_object) {
  expect_only_third_word(create_kind(0 | GC_DS_PER_OBJECT), THIRD_WORD_BITMAP);
}

CASE(kind_with_a_descriptor_behind_the_first_word) {
  static GC_word type[] = {0, THIRD_WORD_BITMAP};
  GC_word offset = -(sizeof(GC_word) + GC_INDIR_PER_OBJ_BIAS);
  expect_only_third_word(create_kind(offset | GC_DS_PER_OBJECT), (GC_word)type);
}

CASE(kind_whose_length_follows_the_size) {
  GC_INIT();
  int kind = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, true, true);
  void **holder = GC_generic_malloc(BATCH_SIZE * sizeof *holder, kind);
  assert_kept(fill_with_tracked_objects(holder));
  GC_reachable_here(holder);
}
