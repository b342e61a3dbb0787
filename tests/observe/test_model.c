// Random heaps against a plain model of what they retain, and random damage against the parsers.
#include "cli/heap_dump/devtools_export.h"
#include "cli/heap_dump/difference.h"
#include "cli/heap_dump/retaining_path.h"
#include "cli/process/flight_recorder/recorder.h"
#include "cli/process/flight_recorder/statistics.h"
#include "cli/views/perfetto.h"

#include "own_heap.h"

enum { MAX_NODES = 120, MAX_LINKS = 4, ROOTS = 3 };

static void *volatile roots[ROOTS];

typedef struct {
  int count;
  int roots[ROOTS];
  int links[MAX_NODES][MAX_LINKS]; // -1 for none.
  void **nodes[MAX_NODES];
} Model;

// Short links make long paths, and so deep dominator trees. The caller's stack holds the model, so
// every node also has an ambiguous root, which must not count.
static void build_random(Model *model, GRand *random) {
  int count = model->count = g_rand_int_range(random, 1, MAX_NODES);
  int reach = g_rand_int_range(random, 2, count + 3), percent = g_rand_int_range(random, 20, 70);
  for (int i = 0; i < count; i++)
    model->nodes[i] = tine_malloc(16 * (size_t)g_rand_int_range(random, 2, 6));
  for (int i = 0; i < count; i++) {
    for (int link = 0; link < MAX_LINKS; link++) {
      int target = (i + count + g_rand_int_range(random, -1, reach)) % count;
      bool exists = g_rand_int_range(random, 0, 100) < percent;
      model->links[i][link] = exists ? target : -1;
      model->nodes[i][link] = exists ? (char *)model->nodes[target] + link : nullptr;
    }
  }
  for (int i = 0; i < ROOTS; i++)
    roots[i] = model->nodes[model->roots[i] = g_rand_int_range(random, 0, count)];
}

static uint64_t visit(const Model *model, int node, bool *seen) {
  if (node < 0 || seen[node]) return 0;
  seen[node] = true;
  uint64_t size_bytes = tine_object_size(model->nodes[node]);
  for (int link = 0; link < MAX_LINKS; link++)
    size_bytes += visit(model, model->links[node][link], seen);
  return size_bytes;
}

static uint64_t reachable_without(const Model *model, int removed) {
  bool seen[MAX_NODES + 1] = {0};
  seen[removed] = true;
  uint64_t size_bytes = 0;
  for (int i = 0; i < ROOTS; i++) size_bytes += visit(model, model->roots[i], seen);
  return size_bytes;
}

TEST(an_object_retains_what_its_removal_would_free) {
  for (guint32 seed = 1; seed <= 300; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Model model = {0};
    build_random(&model, random);
    g_autoptr(Dump) dump = dump_own_heap();
    g_autoptr(Graph) graph = graph_build(dump, nullptr);
    uint64_t all_bytes = reachable_without(&model, MAX_NODES);
    for (int i = 0; i < model.count; i++) {
      uint32_t object = object_find_by_address(dump, (uintptr_t)model.nodes[i]);
      uint64_t freed_bytes = all_bytes - reachable_without(&model, i);
      assert_int_not_equal(object, NO_NODE);
      assert_int_equal(graph->ranks[object], freed_bytes ? RANK_VARIABLES : RANK_STACKS);
      if (freed_bytes) assert_int_equal(graph->retained_bytes[object], freed_bytes);
    }
    tine_collect();
  }
}

static void damage(uint8_t *bytes, size_t size_bytes, GRand *random) {
  for (int count = g_rand_int_range(random, 1, 4); count > 0; count--) {
    size_t offset = (size_t)g_rand_int_range(random, 0, (gint32)size_bytes);
    size_t length = g_rand_boolean(random) ? 1 : (size_t)g_rand_int_range(random, 1, 10);
    memset(bytes + offset, g_rand_int_range(random, 0, 256), MIN(length, size_bytes - offset));
  }
}

static void analyse(const Dump *dump, FILE *sink) {
  g_autoptr(Graph) graph = graph_build(dump, nullptr);
  g_autoptr(AllocationProfile) profile = allocation_profile_build(graph);
  g_autoptr(HeapSummary) summary = heap_summary_build(graph, profile, 5);
  g_auto(HeapDifference) difference = heap_difference_compute(summary, summary);
  assert_int_equal(difference.roots->len + difference.types->len + difference.sites->len, 0);
  devtools_write_snapshot(graph, sink);
  uint32_t object;
  if (retaining_path_find_target(graph, "untyped", &object, nullptr))
    retaining_path_free(retaining_path_build(graph, profile, object));
}

// The checksum is put right again, so that the damage reaches the parser.
TEST(a_damaged_dump_is_refused_or_analysed) {
  FILE *sink = fopen("/dev/null", "w");
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  tine_set_option("sample-interval", "1k");
  tine_set_option("sample-allocations", "on");
  int accepted = 0, refused = 0;
  for (unsigned round = 0; round < 8; round++) {
    Model model;
    build_random(&model, random);
    g_autofree char *path = dump_to_temporary_file(round % 2 ? TINE_DUMP_CONTENTS : 0);
    g_autofree char *original = nullptr;
    size_t size_bytes;
    g_file_get_contents(path, &original, &size_bytes, nullptr);
    unlink(path);
    size_t body_bytes = size_bytes - sizeof(struct dump_trailer);
    for (int trial = 0; trial < 500; trial++) {
      g_autofree uint8_t *bytes = g_memdup2(original, size_bytes);
      damage(bytes, body_bytes, random);
      if (memcmp(bytes, original, size_bytes) != 0)
        assert_null(dump_parse(bytes, size_bytes, nullptr));
      *(uint64_t *)(bytes + body_bytes) = checksum_add(CHECKSUM_SEED, bytes, body_bytes);
      g_autoptr(GError) error = nullptr;
      g_autoptr(Dump) dump = dump_parse(bytes, size_bytes, &error);
      assert_true(!dump != !error);
      if (dump) analyse(dump, sink);
      ++*(dump ? &accepted : &refused);
    }
  }
  fclose(sink);
  assert_true(accepted > 100 && refused > 100);
}

TEST(a_damaged_ring_is_refused_or_shown) {
  FILE *sink = fopen("/dev/null", "w");
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(Process) process = process_read(getpid(), nullptr);
  g_autoptr(Recorder) recorder = recorder_open(process, nullptr);
  g_autofree struct ring *ring = g_new(struct ring, 1);
  assert_int_equal(pread(recorder->descriptor, ring, sizeof *ring, 0), sizeof *ring);
  memset(&ring->events[RING_FREQUENT_EVENTS + 16], 0,
         (RING_RARE_EVENTS - 16) * sizeof *ring->events);
  for (int trial = 0; trial < 300; trial++) {
    struct ring_event *event = &ring->events[RING_FREQUENT_EVENTS + trial % 6];
    struct ring_counters *counters = &ring->counters[trial % 2];
    damage((uint8_t *)event, sizeof *event, random);
    damage((uint8_t *)counters, sizeof *counters, random);
    event->checksum = checksum_compute_record(event, sizeof *event);
    counters->checksum = checksum_compute_record(counters, sizeof *counters);
    size_t short_bytes = (size_t)g_rand_int_range(random, 0, sizeof *ring);
    assert_null(ring_snapshot_parse(ring, short_bytes, nullptr));
    g_autoptr(RingSnapshot) snapshot = ring_snapshot_parse(ring, sizeof *ring, nullptr);
    assert_non_null(snapshot);
    uint64_t now_ns = snapshot->counters.updated_ns;
    CollectorStatistics statistics =
        collector_statistics_compute(process->pid, process->name, &snapshot->counters,
                                     rate_baseline_find_recent(snapshot, now_ns), now_ns);
    assert_true(statistics.fragmentation >= 0 && statistics.fragmentation <= 1);
    g_array_unref(event_summaries_build(snapshot, RING_EVENTS));
    Trace trace = perfetto_begin(sink, process);
    perfetto_add(&trace, snapshot);
  }
  fclose(sink);
}

int main(void) {
  tine_set_option("verify", "on");
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_object_retains_what_its_removal_would_free),
      cmocka_unit_test(a_damaged_dump_is_refused_or_analysed),
      cmocka_unit_test(a_damaged_ring_is_refused_or_shown),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
