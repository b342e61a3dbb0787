// Dumps, samples, the log and the per-thread count, in a program that uses tine.h.
#include "cli/heap_dump/allocation_sites.h"
#include "cli/process/flight_recorder/recorder.h"

#include "own_heap.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>

struct pair {
  struct pair *next;
  void *value;
};

static const tine_type *pair_type;
static struct pair *volatile pairs;
static tine_weak_map *volatile map;

static __attribute__((noinline)) void push_pair(void) {
  struct pair *pair = tine_new(pair_type);
  TINE_WRITE(pair->next, pairs);
  pairs = pair;
}

static uint64_t retained_by(const Graph *graph, const char *name) {
  for (uint32_t node = graph->dump->object_count; node < graph->top; node++)
    if (g_str_equal(node_get_root(graph, node)->name, name)) return graph->retained_bytes[node];
  return 0;
}

static void trace_slot(void *object, tine_visitor *visitor, void *slot) {
  (void)object;
  tine_visit(visitor, slot);
}

TEST(types_and_exact_roots_have_their_names) {
  g_autofree void **slot = g_new0(void *, 1);
  tine_add_root_tracer("value stack", trace_slot, slot);
  *slot = tine_malloc_data(4096);
  map = tine_new_weak_map();
  for (int i = 0; i < 1000; i++) push_pair();
  tine_weak_map_set(map, pairs, tine_malloc_data(8192));
  tine_stats before, after;
  tine_get_stats(&before, sizeof before);
  g_autoptr(Dump) dump = dump_own_heap();
  tine_get_stats(&after, sizeof after);
  tine_remove_root_tracer(trace_slot, slot);

  g_autoptr(Graph) graph = graph_build(dump, "");
  assert_int_equal(retained_by(graph, "pairs"), 1000 * sizeof(struct pair));
  assert_int_equal(retained_by(graph, "value stack"), 4096);
  assert_string_equal(object_get_group(dump, object_find_by_address(dump, (uintptr_t)pairs))->name,
                      "struct pair");
  assert_int_not_equal(object_find_by_address(dump, (uintptr_t)tine_weak_map_get(map, pairs)),
                       NO_NODE);
  assert_int_equal(after.allocated_bytes, before.allocated_bytes);
  assert_int_equal(after.full_collections, before.full_collections);
}

TEST(failures_name_their_cause) {
  assert_false(tine_dump_heap("/no/such/directory/heap.dump", 0));
  assert_non_null(strstr(tine_error(), "No such file"));
  assert_false(tine_dump_heap(g_get_tmp_dir(), 0));
  assert_non_null(strstr(tine_error(), "not a regular file"));
  assert_false(tine_set_option("log", "/no/such/directory/gc.log"));
  assert_non_null(strstr(tine_error(), "No such file"));
}

TEST(the_log_starts_and_stops) {
  g_autofree char *path = nullptr, *text = nullptr;
  close(g_file_open_tmp(nullptr, &path, nullptr));
  assert_true(tine_set_option("log", path));
  tine_collect();
  assert_true(tine_set_option("log", ""));
  tine_collect_young();
  g_file_get_contents(path, &text, nullptr, nullptr);
  unlink(path);
  assert_true(g_pattern_match_simple("*Pause Full (System.gc()) *ms\n", text));
  assert_null(strstr(text, "Young (System.gc())"));
}

TEST(samples_follow_objects_that_move) {
  enum { COUNT = 400000, KEPT_SHARE = 5 };
  tine_set_option("sample-interval", "4k");
  tine_set_option("sample-allocations", "on");
  for (int i = 0; i < COUNT; i++) push_pair();
  tine_set_option("sample-allocations", "off");
  // Those that are kept are chosen at random, since a sample is the first of its run.
  for (struct pair *pair = pairs; pair && pair->next;)
    if (g_random_int_range(0, KEPT_SHARE))
      TINE_WRITE(pair->next, pair->next->next);
    else
      pair = pair->next;
  tine_set_option("compaction", "off");
  tine_collect();
  g_autoptr(Dump) before = dump_own_heap();
  tine_set_option("compaction", "on");
  tine_compact();
  g_autoptr(Dump) after = dump_own_heap();
  assert_true(after->spans->len < before->spans->len / 2);
  assert_in_range(after->samples->len, MAX(before->samples->len, 3) - 2, before->samples->len);
  g_autoptr(Graph) graph = graph_build(after, "");
  g_autoptr(AllocationProfile) profile = allocation_profile_build(graph);
  assert_true(profile->sites->len > 0);
  assert_string_equal(g_array_index(profile->sites, AllocationSite, 0).function, "push_pair");
}

static void *measure_request(void *size_bytes) {
  uint64_t before = tine_thread_allocated_bytes();
  for (int i = 0; i < 100000; i++) tine_malloc((size_t)size_bytes);
  return (void *)(uintptr_t)(tine_thread_allocated_bytes() - before);
}

TEST(each_thread_counts_its_own_bytes) {
  pthread_t threads[3];
  tine_set_option("sample-allocations", "on");
  for (uintptr_t i = 0; i < 3; i++)
    pthread_create(&threads[i], nullptr, measure_request, (void *)(32 * (i + 1)));
  dump_free(dump_own_heap());
  for (uintptr_t i = 0; i < 3; i++) {
    void *counted;
    pthread_join(threads[i], &counted);
    assert_int_equal((uintptr_t)counted, 100000 * 32 * (i + 1));
  }
}

static uint64_t recorded_collections(void) {
  g_autoptr(Process) process = process_read(getpid(), nullptr);
  g_autoptr(Recorder) recorder = recorder_open(process, nullptr);
  struct ring_counters counters;
  return recorder && recorder_read_counters(recorder, &counters, nullptr)
             ? counters.full_collections
             : UINT64_MAX;
}

TEST(the_child_of_a_raw_fork_leaves_the_ring_alone) {
  tine_collect();
  uint64_t before = recorded_collections();
  pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (!child) {
    bool had_none = recorded_collections() == UINT64_MAX;
    tine_collect();
    _exit(!had_none || recorded_collections() != 1);
  }
  int status;
  waitpid(child, &status, 0);
  assert_int_equal(status, 0);
  assert_int_equal(recorded_collections(), before);
}

TEST(objects_in_mixed_spans_have_their_own_type_names) {
  enum { TYPE_COUNT = 300 };
  void **volatile objects = tine_malloc(TYPE_COUNT * sizeof(void *));
  for (int i = 0; i < TYPE_COUNT; i++) {
    g_autofree char *name = g_strdup_printf("record %d", i);
    objects[i] = tine_new(tine_define_type(&(tine_layout){.name = name, .size_bytes = 32}));
  }
  g_autoptr(Dump) dump = dump_own_heap();
  for (int i = 0; i < TYPE_COUNT; i++) {
    g_autofree char *name = g_strdup_printf("record %d", i);
    uint32_t object = object_find_by_address(dump, (uintptr_t)objects[i]);
    assert_string_equal(object_get_group(dump, object)->name, name);
  }
  assert_string_equal(
      object_get_group(dump, object_find_by_address(dump, (uintptr_t)objects))->type_name,
      "untyped");
}

int main(void) {
  g_random_set_seed(1);
  tine_set_option("verify", "on");
  pair_type = TINE_MOVABLE_STRUCT(struct pair, next, value);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_child_of_a_raw_fork_leaves_the_ring_alone),
      cmocka_unit_test(types_and_exact_roots_have_their_names),
      cmocka_unit_test(failures_name_their_cause),
      cmocka_unit_test(the_log_starts_and_stops),
      cmocka_unit_test(samples_follow_objects_that_move),
      cmocka_unit_test(each_thread_counts_its_own_bytes),
      cmocka_unit_test(objects_in_mixed_spans_have_their_own_type_names),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
