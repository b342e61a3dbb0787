// Four threads, each updating an immutable map of its own by copying the path to a key.
#include "workload.h"

enum { THREADS = 4, DEPTH = 18, UPDATES = 1 << 16 };

struct node {
  struct node *left, *right;
  int total;
};

struct worker {
  struct node *map;
  uint64_t seed, sum;
  pthread_t thread;
};

DECLARE_TYPE(node_type);
static struct worker workers[THREADS];

static struct node *new_node(struct node *left, struct node *right, int total) {
  struct node *node = NEW(node_type, sizeof *node);
  INIT(node->left, left);
  INIT(node->right, right);
  node->total = total;
  return node;
}

static struct node *build(int depth) {
  return depth ? new_node(build(depth - 1), build(depth - 1), 0) : new_node(nullptr, nullptr, 0);
}

static struct node *add(struct node *node, int depth, int key, int amount) {
  struct node *left = node->left, *right = node->right;
  int total = node->total + amount;
  if (FREES_BY_HAND) free(node);
  if (depth == 0) return new_node(nullptr, nullptr, total);
  if (key >> (depth - 1) & 1) return new_node(left, add(right, depth - 1, key, amount), total);
  return new_node(add(left, depth - 1, key, amount), right, total);
}

// Works in local variables, so that the threads do not contend for a cache line.
static void *update(void *argument) {
  struct worker *worker = argument;
  ATTACH_THREAD();
  uint64_t random_state = worker->seed, sum = 0;
  struct node *map = worker->map;
  worker->map = nullptr;
  for (int i = 0; i < UPDATES; i++) {
    int key = next_zipf(&random_state, DEPTH);
    map = add(map, DEPTH, key, i % 8);
    sum += map->left->total;
  }
  worker->map = map;
  worker->seed += THREADS;
  worker->sum = sum;
  return nullptr;
}

static void set_up(void) {
  DEFINE_TYPE(node_type, struct node, left, right);
  for (int i = 0; i < THREADS; i++) workers[i] = (struct worker){.map = build(DEPTH), .seed = i};
}

static uint64_t run_round(void) {
  uint64_t sum = 0;
  for (int i = 0; i < THREADS; i++)
    if (pthread_create(&workers[i].thread, nullptr, update, &workers[i]) != 0) abort();
  for (int i = 0; i < THREADS; i++) {
    pthread_join(workers[i].thread, nullptr);
    sum += workers[i].sum;
  }
  return sum;
}
