// Leak-finding mode.
#include <signal.h>

#include "support/support.h"

#define HERE "origin.c", 4711

static void *slots[BATCH_SIZE];

static OWN_FRAME void leak_objects(void) {
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    slots[i] = GC_debug_malloc(24, "kept.c", 1);
    GC_debug_free(GC_debug_malloc(24, "freed.c", 2));
    GC_debug_malloc(24, HERE);
  }
}

static void leak_and_check(void) {
  GC_set_find_leak(true);
  GC_INIT();
  assert_true(GC_get_find_leak());
  assert_int_equal(GC_general_register_disappearing_link(slots, GC_base(slots[0] = GC_malloc(8))),
                   GC_UNIMPLEMENTED);
  leak_objects();
  for (int i = 0; i < 4; i++) collect();
}

static void expect_leak_report(const char *report) {
  assert_in_range(count_occurrences(report, "origin.c:4711"), BATCH_SIZE / 3, BATCH_SIZE);
  assert_int_equal(count_occurrences(report, "kept.c") + count_occurrences(report, "freed.c"), 0);
}

CASE(leaks_are_reported_once) {
  expect_leak_report(capture_output(leak_and_check, 0));
}

CASE(leaks_are_reported_at_exit, .environment = "GC_FIND_LEAK=1") {
  expect_leak_report(capture_output(leak_objects, 0));
}

CASE(leak_ends_the_program_on_request, .environment = "GC_ABORT_ON_LEAK=1") {
  expect_leak_report(capture_output(leak_and_check, SIGABRT));
}

static void describe_as_gadget(void *, char *description) {
  (void)snprintf(description, GC_TYPE_DESCR_LEN, "gadget");
}

static void leak_gadgets(void) {
  GC_INIT();
  int kind = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, true, true);
  GC_register_describe_type_fn(kind, describe_as_gadget);
  for (size_t i = 0; i < BATCH_SIZE; i++) GC_debug_generic_or_special_malloc(24, kind, HERE);
  collect();
}

CASE(leaked_objects_are_described_by_the_client, .tine_only = true,
     .environment = "GC_FIND_LEAK=1") {
  assert_contains(capture_output(leak_gadgets, 0), "gadget");
}

static void write_after_free(void) {
  char *volatile object = GC_debug_malloc(64, HERE);
  slots[0] = object;
  GC_debug_free(object);
  object[20] = 'x';
  slots[0] = object = nullptr;
  collect();
}

static void write_after_many_frees(void) {
  for (int i = 0; i < 2 * MAX_FALSE_RETENTIONS; i++) write_after_free();
}

CASE(delayed_free_reveals_later_writes, .environment = "GC_FIND_LEAK=1 GC_FINDLEAK_DELAY_FREE=1") {
  assert_contains(capture_output(write_after_many_frees, 0), "origin.c:4711");
}
