// What the collector prints about itself.
#include <sys/mman.h>

#include "support/support.h"

static void *slots[BATCH_SIZE];

static char *format_address(const void *address) {
  static char text[32];
  (void)snprintf(text, sizeof text, "%p", address);
  return text;
}

static void dump_by_name(void) {
  GC_dump_named("named dump");
}

CASE(dumps_show_the_heap_and_what_is_registered) {
  GC_INIT();
  void **link = allocate_unscanned_words(1);
  slots[0] = GC_malloc(MIB);
  GC_register_finalizer(slots[0], count_finalization, nullptr, nullptr, nullptr);
  GC_general_register_disappearing_link(link, slots[0]);
  assert_contains(capture_output(dump_by_name, 0), "named dump");
  assert_true(strlen(capture_output(GC_dump, 0)) > 0);
  assert_contains(capture_output(GC_dump_regions, 0), format_address(slots[0]));
  const char *registered = capture_output(GC_dump_finalization, 0);
  assert_contains(registered, format_address(slots[0]));
  assert_contains(registered, format_address(link));
}

static void free_one_and_print_the_list(void) {
  GC_free(slots[0]);
  GC_print_free_list(GC_I_NORMAL, 32);
}

CASE(free_list_shows_a_freed_object) {
  GC_INIT();
  slots[0] = GC_malloc(500);
  slots[1] = GC_malloc(500);
  assert_int_equal(GC_size(slots[0]), 32 * GC_GRANULE_BYTES);
  assert_contains(capture_output(free_one_and_print_the_list, 0), format_address(slots[0]));
}

CASE(log_goes_to_the_chosen_descriptor, .environment = "GC_PRINT_STATS=1") {
  int log = memfd_create("log", 0);
  GC_set_log_fd(log);
  GC_INIT();
  collect();
  assert_true(strlen(read_file_text(log)) > 0);
}

static void print_on_each_stream(void) {
  GC_INIT();
  GC_printf("output %d\n", 1);
  GC_err_printf("errors %d\n", 2);
  GC_log_printf("log %d\n", 3);
}

CASE(clients_print_through_the_collector) {
  assert_string_equal(capture_output(print_on_each_stream, 0), "output 1\nerrors 2\nlog 3\n");
}

static void close_descriptors_and_print(void) {
  GC_INIT();
  closefrom(STDERR_FILENO + 1);
  assert_int_equal(chdir("/"), 0);
  print_on_each_stream();
}

CASE(log_file_survives_closing_its_descriptor, .tine_only = true,
     .environment = "GC_ONLY_LOG_TO_FILE=1") {
  char name[] = "tine-log-XXXXXX";
  assert_int_equal(chdir(P_tmpdir), 0);
  int log = mkstemp(name);
  setenv("GC_LOG_FILE", name, true);
  bool others_stayed =
      strcmp(capture_output(close_descriptors_and_print, 0), "output 1\nerrors 2\n") == 0;
  unlink(name);
  assert_true(others_stayed);
  assert_string_equal(read_file_text(log), "log 3\n");
}

static void collect_a_large_object(void) {
  slots[0] = GC_malloc(MIB);
  collect();
}

CASE(each_collection_dumps_on_request, .tine_only = true,
     .environment = "GC_DUMP_REGULARLY=1 GC_PRINT_ADDRESS_MAP=1") {
  const char *dump = capture_output(collect_a_large_object, 0);
  assert_contains(dump, "1 of 1 slots");
  assert_contains(dump, "[stack]");
}
