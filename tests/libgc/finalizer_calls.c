// Finalizers that exit abnormally, have tagged addresses, or wait for other finalizers.
#include <setjmp.h>

#include "support/support.h"

static jmp_buf handler;
static atomic_size_t call_count;

static void exit_by_longjmp(void *, void *) {
  if (!call_count++) longjmp(handler, 1);
}

static OWN_FRAME void register_batch(GC_finalization_proc function) {
  for (size_t i = 0; i < BATCH_SIZE; i++)
    GC_register_finalizer(GC_malloc(32), function, &call_count, nullptr, nullptr);
}

static OWN_FRAME void expect_finalizers_to_run(void) {
  size_t initial_count = call_count;
  register_batch(count_finalization);
  GC_gcollect();
  assert_true(call_count >= initial_count + BATCH_SIZE - MAX_FALSE_RETENTIONS);
}

static OWN_FRAME void abandon_finalizer(void) {
  GC_INIT();
  register_batch(exit_by_longjmp);
  if (setjmp(handler)) return;
  collect();
  fail_msg("no finalizer ran");
}

CASE(finalizers_run_after_a_longjmp) {
  abandon_finalizer();
  expect_finalizers_to_run();
}

// The abandoned frames lie intact inside the buffer, so they look like those of a running
// finalizer.
static OWN_FRAME void expect_finalizers_to_run_deeper(void) {
  char buffer[256 << 10];
  GC_reachable_here(buffer);
  expect_finalizers_to_run();
  GC_reachable_here(buffer);
}

CASE(finalizers_run_below_the_frames_that_a_longjmp_left) {
  abandon_finalizer();
  expect_finalizers_to_run_deeper();
}

static size_t depth, max_depth;

static void allocate_in_finalizer(void *, void *) {
  if (++depth > max_depth) max_depth = depth;
  GC_reachable_here(GC_malloc(256 * KIB));
  call_count++;
  depth--;
}

CASE(allocating_finalizers_nest_to_a_logarithmic_depth) {
  GC_INIT();
  register_batch(allocate_in_finalizer);
  collect();
  assert_in_range(call_count, BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
  assert_in_range(max_depth, 1, 10);
}

static void expect_tag(void *address, void *tag) {
  assert_ptr_equal(address, (char *)GC_base(address) + (uintptr_t)tag);
  assert_filled(GC_base(address), 0x5a, 16);
  call_count++;
}

static OWN_FRAME void register_tagged_batch(struct tracker *tracker, void **links) {
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    char *start = track_object(tracker, memset(GC_malloc_atomic(16), 0x5a, 16));
    GC_finalization_proc previous;
    for (uintptr_t tag = 0; tag < 8; tag += 7) {
      GC_register_finalizer_no_order(start + tag, expect_tag, (void *)tag, &previous, nullptr);
      assert_null(previous);
    }
    links[i] = start + 1;
    GC_general_register_disappearing_link(&links[i], start + 1);
  }
}

CASE(each_tagged_address_has_its_own_finalizer_and_link) {
  GC_set_all_interior_pointers(false);
  GC_set_finalize_on_demand(true);
  GC_INIT();
  GC_register_displacement(7);
  struct tracker *tracker = create_tracker();
  void **links = allocate_unscanned_words(BATCH_SIZE);
  register_tagged_batch(tracker, links);
  assert_collected(tracker);
  size_t link_count = 0;
  for (size_t i = 0; i < BATCH_SIZE; i++) link_count += links[i] != nullptr;
  assert_int_equal(link_count, count_live_objects(tracker));
  for (size_t i = 0; i < 10000; i++) memset(GC_malloc_atomic(16), 0, 16);
  GC_invoke_finalizers();
  assert_in_range(call_count, 2 * (BATCH_SIZE - MAX_FALSE_RETENTIONS), 2 * BATCH_SIZE);
}

struct resource {
  struct resource *dependency;
  bool is_finalized;
};

static void expect_live_dependency(void *object, void *) {
  struct resource *resource = object;
  resource->is_finalized = true;
  if (resource->dependency) assert_false(resource->dependency->is_finalized);
  call_count++;
}

static OWN_FRAME void create_chains(void) {
  typeof(GC_register_finalizer) *const register_functions[] = {
      GC_register_finalizer, GC_register_finalizer_unreachable, GC_register_finalizer_unreachable,
      GC_register_finalizer_no_order};
  for (size_t chain = 0; chain < BATCH_SIZE; chain++) {
    struct resource *head = nullptr;
    for (size_t i = 0; i < COUNT_OF(register_functions); i++) {
      struct resource *resource = GC_malloc(sizeof *resource);
      resource->dependency = head;
      register_functions[i](head = resource, expect_live_dependency, nullptr, nullptr, nullptr);
    }
  }
}

CASE(unreachable_finalizers_run_after_their_owners_and_before_their_dependencies) {
  GC_set_java_finalization(true);
  GC_INIT();
  create_chains();
  for (int round = 0; round < 6; round++) collect();
  assert_in_range(call_count, 4 * (BATCH_SIZE - MAX_FALSE_RETENTIONS), 4 * BATCH_SIZE);
}

enum { CYCLE_LENGTH = 3 };
static char member_addresses[CYCLE_LENGTH][24], warning[512];

static void record_warning(char *format, GC_word argument) {
  (void)snprintf(warning, sizeof warning, format, argument);
}

static void *create_cycle(void *) {
  void **first = GC_malloc(16), **member = first;
  for (size_t i = 0; i < CYCLE_LENGTH; i++, member = *member) {
    (void)snprintf(member_addresses[i], sizeof member_addresses[i], "%p", (void *)member);
    *member = i + 1 < CYCLE_LENGTH ? GC_malloc(16) : first;
  }
  GC_register_finalizer(first, count_finalization, &call_count, nullptr, nullptr);
  return nullptr;
}

CASE(cycle_warning_lists_the_members_and_locates_the_finalizer, .tine_only = true) {
  GC_INIT();
  GC_set_warn_proc(record_warning);
  join_thread(start_thread(create_cycle, nullptr));
  collect();
  char path[128];
  (void)snprintf(path, sizeof path, "%s -> %s -> %s -> %s\n", member_addresses[0],
                 member_addresses[1], member_addresses[2], member_addresses[0]);
  assert_contains(warning, path);
  assert_contains(warning, "libgc_tests+0x");
}
