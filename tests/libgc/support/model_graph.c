#include "model_graph.h"

#include "shadow.h"
#include "support.h"

enum { ROOTS = 256 };

struct model_graph {
  void *roots[ROOTS];
  struct edge root_edges[ROOTS];
  struct shadow *shadows;
  unsigned seed;
};

// A reachable slot in the real graph, and its counterpart in the shadow.
struct location {
  void **slot;
  struct edge *edge;
};

// AddressSanitizer's malloc, unlike libc's, can stay locked in a child that was forked beside it.
static pthread_mutex_t malloc_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_malloc(void) {
  pthread_mutex_lock(&malloc_lock);
}

static void unlock_malloc(void) {
  pthread_mutex_unlock(&malloc_lock);
}

static void keep_forks_out_of_malloc(void) {
  pthread_atfork(lock_malloc, unlock_malloc, unlock_malloc);
}

struct model_graph *create_model_graph(unsigned seed) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, keep_forks_out_of_malloc);
  struct model_graph *graph = GC_malloc(sizeof *graph);
  graph->seed = seed;
  return graph;
}

static size_t random_below(struct model_graph *graph, size_t bound) {
  return rand_r(&graph->seed) % bound;
}

static struct location pick_location(struct model_graph *graph) {
  size_t root = random_below(graph, ROOTS);
  struct location location = {&graph->roots[root], &graph->root_edges[root]};
  for (struct shadow *at; (at = location.edge->target);) {
    shadow_check(at);
    if (at->edge_count == 0 || random_below(graph, 8) == 0) break;
    size_t edge = random_below(graph, at->edge_count);
    location = (struct location){shadow_get_edge_slot(at, edge), &at->edges[edge]};
  }
  return location;
}

static void store_edge(struct model_graph *graph, struct location location, struct shadow *target) {
  if (location.edge->target) location.edge->target->references--;
  if (target) target->references++;
  *location.edge =
      (struct edge){target, target ? shadow_draw_valid_offset(target, &graph->seed) : 0};
  *location.slot = target ? (char *)target->object + location.edge->offset_bytes : nullptr;
}

// The new object takes the location's former target as a child, so that the graph grows deep.
static void insert_object(struct model_graph *graph, struct location location) {
  lock_malloc();
  struct shadow *added = malloc(sizeof *added);
  unlock_malloc();
  void *object = shadow_allocate(added, &graph->seed);
  added->next = graph->shadows;
  graph->shadows = added;
  if (added->edge_count > 0)
    store_edge(graph, (struct location){shadow_get_edge_slot(added, 0), added->edges},
               location.edge->target);
  store_edge(graph, location, added);
  GC_reachable_here(object);
}

static void free_target(struct model_graph *graph, struct location location) {
  struct shadow *target = location.edge->target;
  void *object = target->object;
  store_edge(graph, location, nullptr);
  shadow_free(target);
  GC_reachable_here(object);
}

static void reallocate_target(struct model_graph *graph, struct location location) {
  void *object = shadow_reallocate(location.edge->target, &graph->seed);
  store_edge(graph, location, location.edge->target);
  GC_reachable_here(object);
}

void model_graph_step(struct model_graph *graph) {
  struct location location = pick_location(graph);
  bool has_one_owner = location.edge->target && location.edge->target->references == 1;
  size_t choice = random_below(graph, 20);
  if (choice == 0) {
    store_edge(graph, location, nullptr);
  } else if (choice < 4) {
    store_edge(graph, location, pick_location(graph).edge->target);
  } else if (choice < 6 && has_one_owner) {
    free_target(graph, location);
  } else if (choice < 9 && has_one_owner) {
    reallocate_target(graph, location);
  } else {
    insert_object(graph, location);
  }
}

static void push_targets(const struct edge *edges, size_t count, struct shadow **pending) {
  for (size_t i = 0; i < count; i++) {
    struct shadow *target = edges[i].target;
    if (!target) continue;
    target->references = target->reached ? target->references + 1 : 1;
    if (target->reached) continue;
    target->reached = true;
    target->next_reached = *pending;
    *pending = target;
  }
}

void model_graph_verify(struct model_graph *graph) {
  struct shadow *pending = nullptr;
  push_targets(graph->root_edges, ROOTS, &pending);
  while (pending) {
    struct shadow *shadow = pending;
    pending = shadow->next_reached;
    shadow_check(shadow);
    push_targets(shadow->edges, shadow->edge_count, &pending);
  }
  for (struct shadow **link = &graph->shadows, *shadow; (shadow = *link);) {
    if (shadow->reached) {
      shadow->reached = false;
      link = &shadow->next;
    } else {
      *link = shadow->next;
      shadow_abandon(shadow);
      lock_malloc();
      free(shadow);
      unlock_malloc();
    }
  }
}

void model_graph_clear(struct model_graph *graph) {
  for (size_t i = 0; i < ROOTS; i++)
    store_edge(graph, (struct location){&graph->roots[i], &graph->root_edges[i]}, nullptr);
  model_graph_verify(graph);
}
