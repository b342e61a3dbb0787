// Toggle references, long links and the rarer ways to finalize.
#include "support/support.h"

#include <gc/javaxfc.h>

static void *slots[BATCH_SIZE];
static atomic_size_t finalized, questions;
static GC_ToggleRefStatus answer;

static GC_ToggleRefStatus return_toggle_status(void *object) {
  assert_ptr_equal(GC_base(object), object);
  questions++;
  return answer;
}

static OWN_FRAME struct tracker *add_toggle_references(void) {
  GC_INIT();
  GC_set_toggleref_func(return_toggle_status);
  assert_ptr_equal(GC_get_toggleref_func(), return_toggle_status);
  answer = GC_TOGGLE_REF_STRONG;
  struct tracker *tracker = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++)
    assert_int_equal(GC_toggleref_add(create_tracked_object(tracker), i % 2), GC_SUCCESS);
  return tracker;
}

CASE(toggle_reference_is_strong_and_then_weak) {
  struct tracker *tracker = add_toggle_references();
  assert_kept(tracker);
  answer = GC_TOGGLE_REF_WEAK;
  assert_collected(tracker);
  questions = 0;
  collect();
  assert_in_range(questions, 0, MAX_FALSE_RETENTIONS);
}

CASE(dropped_toggle_reference_is_not_asked_about_again) {
  struct tracker *tracker = add_toggle_references();
  answer = GC_TOGGLE_REF_DROP;
  questions = 0;
  assert_collected(tracker);
  assert_int_equal(questions, BATCH_SIZE);
}

static void resurrect_object(void *object, void *slot) {
  *(void **)slot = object;
}

static size_t count_set(void *const *links) {
  size_t count = 0;
  for (size_t i = 0; i < BATCH_SIZE; i++) count += links[i] != nullptr;
  return count;
}

static OWN_FRAME struct tracker *link_to_reviving_objects(void **links) {
  struct tracker *tracker = create_tracker();
  void **other_links = allocate_unscanned_words(1);
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    void *object = links[i] = track_object(tracker, GC_malloc(16));
    assert_int_equal(GC_register_long_link(other_links, object), GC_SUCCESS);
    assert_int_equal(GC_move_long_link(other_links, &links[i]), GC_SUCCESS);
    assert_int_equal(GC_unregister_long_link(other_links), 0);
    assert_int_equal(GC_unregister_disappearing_link(&links[i]), 0);
    GC_register_finalizer(object, resurrect_object, &slots[i], nullptr, nullptr);
  }
  return tracker;
}

CASE(long_link_survives_resurrection) {
  GC_INIT();
  void **links = allocate_unscanned_words(BATCH_SIZE);
  assert_collected(link_to_reviving_objects(links));
  assert_int_equal(count_set(links), BATCH_SIZE);
  assert_int_equal(GC_unregister_long_link(links), 1);
  explicit_bzero(slots, sizeof slots);
  collect();
  assert_non_null(links[0]);
  assert_in_range(count_set(links), 1, MAX_FALSE_RETENTIONS);
}

static OWN_FRAME void make_pairs_broken_by_links(void) {
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    void **owner = GC_malloc(16), **part = GC_malloc(16);
    owner[1] = part, part[1] = owner;
    assert_int_equal(GC_register_disappearing_link(&part[1]), GC_SUCCESS);
    GC_register_finalizer(owner, count_finalization, &finalized, nullptr, nullptr);
    GC_register_finalizer(part, count_finalization, &finalized, nullptr, nullptr);
  }
}

CASE(disappearing_link_breaks_a_cycle) {
  GC_INIT();
  make_pairs_broken_by_links();
  for (int i = 0; i < 3; i++) collect();
  assert_in_range(finalized, 2 * (BATCH_SIZE - MAX_FALSE_RETENTIONS), 2 * BATCH_SIZE);
}

static OWN_FRAME void make_owners_of_resources(void) {
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    void **owner = GC_malloc(16);
    *owner = GC_malloc(16);
    GC_register_finalizer_no_order(owner, resurrect_object, &slots[i], nullptr, nullptr);
    GC_register_finalizer_unreachable(*owner, count_finalization, &finalized, nullptr, nullptr);
  }
}

CASE(unreachable_finalizer_waits_for_unordered_ones) {
  GC_set_java_finalization(true);
  GC_INIT();
  make_owners_of_resources();
  collect();
  collect();
  assert_in_range(count_set(slots), BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
  assert_int_equal(finalized, 0);
  explicit_bzero(slots, sizeof slots);
  collect();
  assert_in_range(finalized, BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
}

static void record_waiting(void *object) {
  assert_ptr_equal(GC_base(object), object);
  questions++;
}

static void fill_with_finalizable_objects(GC_finalization_proc finalizer) {
  GC_INIT();
  for (size_t i = 0; i < BATCH_SIZE; i++)
    GC_register_finalizer(slots[i] = GC_malloc(16), finalizer, &finalized, nullptr, nullptr);
}

CASE(client_is_notified_of_each_object_queued_for_finalization) {
  GC_set_finalize_on_demand(true);
  fill_with_finalizable_objects(count_finalization);
  GC_set_await_finalize_proc(record_waiting);
  assert_ptr_equal(GC_get_await_finalize_proc(), record_waiting);
  explicit_bzero(slots, sizeof slots);
  collect();
  assert_in_range(questions, BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
  assert_int_equal(GC_invoke_finalizers(), questions);
}

static void register_a_successor(void *object, void *counter) {
  GC_register_finalizer(object, count_finalization, counter, nullptr, nullptr);
}

CASE(finalize_all_reaches_live_objects_and_new_finalizers) {
  fill_with_finalizable_objects(register_a_successor);
  GC_finalize_all();
  assert_int_equal(finalized, BATCH_SIZE);
}
