// Threads work on graphs while they fork, start threads, load a library, block and take signals.
//
//   stress_FRONT_END SEED THREADS ROUNDS LIVE_KIB [FEATURE...]
//
// The features are forks, threads, plugins, handlers and exhaustion, which allocates until memory
// runs out. With raw, forks skip the handlers of pthread_atfork.
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "graph.h"

enum { MAX_THREADS = 64, ROUND_STEPS = 400, MAX_FORK_DEPTH = 2, SIGNAL_STACK_BYTES = 1 << 17 };

static size_t rounds, live_bytes;
static char **features;
static unsigned fork_depth;

// While a signal's handler runs, only the signal stack refers to this node.
static thread_local struct node *volatile handler_node;

static bool has_feature(const char *name) {
  for (char **feature = features; *feature; feature++)
    if (strcmp(*feature, name) == 0) return true;
  return false;
}

static void run_round(struct graph *graph) {
  for (size_t step = 0; step < ROUND_STEPS; step++) graph_step(graph);
}

static void *run_round_in_thread(void *graph) {
  if (front_end_attach_thread()) run_round(graph);
  return nullptr;
}

static void run_round_in_new_thread(struct graph *graph) {
  pthread_t thread;
  if (front_end_start_thread(&thread, run_round_in_thread, graph) == 0)
    pthread_join(thread, nullptr);
}

static void run_beside_child(struct graph *graph) {
  pid_t child = has_feature("raw") ? _Fork() : fork();
  if (child == 0) {
    graph->random++;
    fork_depth++;
    for (size_t count = random_below(&graph->random, 3) ? 2 : 12; count; count--) {
      run_round(graph);
      size_t choice = random_below(&graph->random, 16);
      if (choice < 3) front_end_request_collection(&graph->random);
      if (choice == 3 && fork_depth < MAX_FORK_DEPTH) run_beside_child(graph);
    }
    graph_verify(graph);
    _exit(EXIT_SUCCESS);
  }
  run_round(graph);
  int status = 0;
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  REQUIRE(status == 0);
}

static __attribute__((noinline)) uint64_t store_new_node(struct graph *graph,
                                                         struct node *volatile *slot) {
  struct node *node = *slot = graph_new_node(graph);
  return node ? node->id : 0;
}

static void keep_in_plugin(struct graph *graph) {
  void *plugin = dlopen(PLUGIN_PATH, RTLD_NOW);
  if (!plugin) return;
  struct node **slot = dlsym(plugin, "plugin_thread_data");
  uint64_t id = store_new_node(graph, slot);
  run_round(graph);
  graph_check(*slot, id);
  dlclose(plugin);
}

static void hold_node_in_handler(int) {
  struct node *volatile held = handler_node;
  handler_node = nullptr;
  int saved_errno = errno;
  usleep(300);
  errno = saved_errno;
  handler_node = held;
}

static void keep_in_handler(struct graph *graph) {
  uint64_t id = store_new_node(graph, &handler_node);
  for (int i = 0; i < 4; i++) graph_step(graph);
  REQUIRE(raise(SIGUSR2) == 0);
  graph_check(handler_node, id);
}

static void *sleep_briefly(void *unused) {
  usleep(500);
  return unused;
}

static void exhaust_memory(struct graph *graph) {
  struct graph extra = {.random = graph->random};
  while (graph_grow(&extra, 1 << 20)) graph_step(graph);
  run_round(graph);
  graph_verify(&extra);
  explicit_bzero(&extra, sizeof extra);
}

static void *run_mutator(void *seed) {
  if (!front_end_attach_thread()) return nullptr;
  char signal_stack[SIGNAL_STACK_BYTES] = {0};
  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, nullptr);
  struct graph graph = {.random = (uintptr_t)seed};
  graph_grow(&graph, live_bytes);
  for (size_t round = 0; round < rounds; round++) {
    run_round(&graph);
    size_t choice = random_below(&graph.random, 64);
    if (choice < 12 && has_feature("forks")) run_beside_child(&graph);
    if (choice % 4 == 1 && has_feature("threads")) run_round_in_new_thread(&graph);
    if (choice % 4 == 2 && has_feature("plugins")) keep_in_plugin(&graph);
    if (choice % 2 && has_feature("handlers")) keep_in_handler(&graph);
    if (choice % 8 == 3) front_end_call_blocked(sleep_briefly);
    if (choice == 60) front_end_request_collection(&graph.random);
    if (choice == 61) graph_verify(&graph);
    if (round == rounds / 2 && has_feature("exhaustion")) exhaust_memory(&graph);
  }
  front_end_request_collection(&graph.random);
  graph_verify(&graph);
  sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, nullptr);
  return nullptr;
}

// The first thread's stack cannot grow once the address space is used up.
static __attribute__((noinline)) void grow_stack(void) {
  char room[1 << 20];
  explicit_bzero(room, sizeof room);
}

int main(int count, char **arguments) {
  REQUIRE(count >= 5);
  uintptr_t seed = strtoul(arguments[1], nullptr, 10) * MAX_THREADS;
  size_t thread_count = strtoul(arguments[2], nullptr, 10), started = 0;
  REQUIRE(thread_count >= 1 && thread_count <= MAX_THREADS);
  rounds = strtoul(arguments[3], nullptr, 10);
  live_bytes = strtoul(arguments[4], nullptr, 10) * 1024 / thread_count;
  features = arguments + 5;
  grow_stack();
  sigaction(SIGUSR2,
            &(struct sigaction){.sa_handler = hold_node_in_handler, .sa_flags = SA_ONSTACK},
            nullptr);

  // A start that failed for want of memory may be tried again.
  for (int attempts = 0; !front_end_start(); attempts++)
    if (attempts == 3) return puts("the collector could not start") < 0;
  pthread_t threads[MAX_THREADS];
  for (size_t i = 1; i < thread_count; i++)
    started += front_end_start_thread(&threads[started], run_mutator, (void *)(seed + i)) == 0;
  run_mutator((void *)seed);
  while (started) pthread_join(threads[--started], nullptr);
  return EXIT_SUCCESS;
}
