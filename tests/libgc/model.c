// Threads change object graphs at random, exchange them and fork, and no object may be lost.
// MODEL_SEED and MODEL_ROUNDS choose another or a longer run.
#include "support/model_graph.h"
#include "support/shadow.h"
#include "support/support.h"

enum { THREADS = 3, STEPS_PER_ROUND = 1000, DEFAULT_ROUNDS = 24 };

static struct model_graph *_Atomic exchanged_graph;
static atomic_uint next_seed;
static size_t rounds;

static size_t read_setting(const char *name, size_t fallback) {
  const char *text = getenv(name);
  return text ? strtoul(text, nullptr, 10) : fallback;
}

static void run_round(struct model_graph *graph) {
  for (size_t step = 0; step < STEPS_PER_ROUND; step++) model_graph_step(graph);
  model_graph_verify(graph);
}

static void run_round_in_child(struct model_graph *graph) {
  pid_t child = fork();
  if (child == 0) {
    churn_through_collections(1);
    run_round(graph);
    collect();
    model_graph_verify(graph);
    _exit(EXIT_SUCCESS);
  }
  run_round(graph);
  expect_success(child);
}

static void *run_rounds(void *unused) {
  unsigned seed = next_seed++;
  struct model_graph *graph = create_model_graph(seed);
  for (size_t round = 0; round < rounds; round++) {
    run_round(graph);
    int event = rand_r(&seed) % 24;
    if (event == 0) run_round_in_child(graph);
    if (event == 1) GC_gcollect();
    if (event == 2) GC_gcollect_and_unmap();
    if (event == 3) GC_collect_a_little();
    if (event >= 4 && event < 12) GC_start_incremental_collection();
    if (event > 18) graph = atomic_exchange(&exchanged_graph, graph);
  }
  model_graph_clear(graph);
  return unused;
}

static void run_model(void) {
  GC_set_java_finalization(true);
  GC_INIT();
  next_seed = read_setting("MODEL_SEED", 1) * (THREADS + 1);
  rounds = read_setting("MODEL_ROUNDS", DEFAULT_ROUNDS);
  shadows_prepare(rounds * 3 * STEPS_PER_ROUND * THREADS);
  exchanged_graph = create_model_graph(next_seed++);
  pthread_t threads[THREADS];
  for (size_t i = 0; i < THREADS; i++) threads[i] = start_thread(run_rounds, nullptr);
  for (size_t i = 0; i < THREADS; i++) join_thread(threads[i]);
  model_graph_clear(exchanged_graph);

  collect();
  GC_invoke_finalizers();
  assert_in_range(shadows_count_pending_finalizers(), 0, BATCH_SIZE);
}

CASE(model_with_interior_pointers) {
  run_model();
}

CASE(model_with_tagged_pointers) {
  GC_set_all_interior_pointers(false);
  run_model();
}

CASE(model_in_incremental_mode, .tine_only = true) {
  GC_enable_incremental();
  run_model();
}
