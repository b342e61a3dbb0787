#include "graph.h"

#include <stdatomic.h>

enum { ARRAY_STRIDE = 61, MAX_HOPS = 24, MAX_FAILURES = 32 };

static atomic_uint_fast64_t last_id;

static size_t draw_below(struct graph *graph, size_t limit) {
  return random_below(&graph->random, limit);
}

static uint64_t get_id(const struct node *node) {
  return node ? node->id : 0;
}

struct node *graph_check(struct node *node, uint64_t id) {
  REQUIRE(get_id(node) == id);
  if (!node) return nullptr;
  REQUIRE(node->checksum == ~id);
  front_end_check(node);
  return node;
}

static struct node *follow(const struct node *node, size_t edge) {
  return graph_check(node->edges[edge], node->edge_ids[edge]);
}

static void set_root(struct graph *graph, size_t index, struct node *node) {
  graph->roots[index] = node;
  graph->root_ids[index] = get_id(node);
}

static void check_array(const struct node *node) {
  for (size_t i = 0; i < node->array_count; i += ARRAY_STRIDE)
    REQUIRE(node->array[i] == node->edges[0]);
}

static void fill_array(struct node *node, struct node *value) {
  for (size_t i = 0; i < node->array_count; i += ARRAY_STRIDE)
    front_end_store_element(&node->array[i], value);
}

static void set_edge(struct node *node, size_t edge, struct node *target) {
  front_end_store(node, &node->edges[edge], target);
  node->edge_ids[edge] = get_id(target);
  if (edge == 0) fill_array(node, target);
}

struct node *graph_new_node(struct graph *graph) {
  struct node *node = front_end_create_node(&graph->random);
  if (!node) {
    // Each failure costs a full collection, and most nodes hang from many roots.
    set_root(graph, draw_below(graph, GRAPH_ROOTS), nullptr);
    if (++graph->failure_count % MAX_FAILURES == 0)
      for (size_t i = 0; i < GRAPH_ROOTS; i++) set_root(graph, i, nullptr);
    return nullptr;
  }
  REQUIRE(!node->id && !node->checksum && !node->edges[0] && !node->array && !node->visit_epoch);
  // Even, so that a finalizer can spoil it. The id is stored before the checksum.
  *(volatile uint64_t *)&node->id = atomic_fetch_add(&last_id, 2) + 2;
  *(volatile uint64_t *)&node->checksum = ~node->id;
  if (draw_below(graph, 16) == 0) front_end_add_weak_state(node, &graph->random);
  return node;
}

static struct node *pick(struct graph *graph) {
  size_t root = draw_below(graph, GRAPH_ROOTS);
  struct node *node = graph_check(graph->roots[root], graph->root_ids[root]);
  for (size_t hops = draw_below(graph, MAX_HOPS); node && hops; hops--) {
    struct node *next = follow(node, draw_below(graph, EDGES));
    if (next) node = next;
  }
  return node;
}

static void resize_array(struct graph *graph, struct node *node) {
  size_t rarity = draw_below(graph, 100);
  size_t count = 1 + draw_below(graph, rarity == 0 ? 60000 : rarity < 10 ? 3000 : 100);
  check_array(node);
  struct node **old = node->array;
  node->array = nullptr; // The heap checker objects to any reference to a freed object.
  struct node **array = front_end_resize_array(old, count, &graph->random);
  front_end_store(node, &node->array, array ? array : old);
  if (!array) return;
  if (count < node->array_count) node->array_count = (uint32_t)count;
  check_array(node);
  node->array_count = (uint32_t)count;
  fill_array(node, node->edges[0]);
}

static void free_array(struct node *node) {
  check_array(node);
  struct node **array = node->array;
  node->array = nullptr;
  node->array_count = 0;
  front_end_free(array);
}

static bool insert(struct graph *graph, struct node *node, bool keep_target) {
  size_t edge = draw_below(graph, EDGES);
  struct node *added = graph_new_node(graph);
  if (!added) return false;
  if (keep_target) set_edge(added, draw_below(graph, EDGES), follow(node, edge));
  set_edge(node, edge, added);
  return true;
}

// The target's only reference moves, which is what a concurrent marker could miss.
static void swap_edges(struct graph *graph, struct node *one, struct node *other) {
  size_t edge = draw_below(graph, EDGES);
  if (!other) return;
  struct node *moved = follow(one, edge);
  set_edge(one, edge, follow(other, edge));
  set_edge(other, edge, moved);
}

void graph_step(struct graph *graph) {
  struct node *node = pick(graph);
  size_t choice = draw_below(graph, 100);
  if (!node)
    set_root(graph, draw_below(graph, GRAPH_ROOTS), graph_new_node(graph));
  else if (choice < 40)
    insert(graph, node, choice > 1);
  else if (choice < 55)
    swap_edges(graph, node, pick(graph));
  else if (choice < 57)
    set_edge(node, draw_below(graph, EDGES), pick(graph));
  else if (choice < 65)
    resize_array(graph, node);
  else if (choice < 75)
    free_array(node);
  else
    for (size_t count = draw_below(graph, 64); count && graph_new_node(graph);) count--;
}

bool graph_grow(struct graph *graph, size_t size_bytes) {
  struct node *node = nullptr;
  for (size_t count = size_bytes / sizeof *node; count; count--) {
    while (!node || count % 256 == 0) {
      if ((node = pick(graph))) break;
      if (!(node = graph_new_node(graph))) return false;
      set_root(graph, draw_below(graph, GRAPH_ROOTS), node);
    }
    if (!insert(graph, node, true)) return false;
  }
  return true;
}

// Bounded in depth, so that it needs no memory. Steps reach what it leaves out sooner or later.
static void verify_from(struct node *node, uint32_t visit_epoch, unsigned depth) {
  if (!node || node->visit_epoch == visit_epoch || depth == 2000) return;
  node->visit_epoch = visit_epoch;
  check_array(node);
  for (size_t edge = 0; edge < EDGES; edge++)
    verify_from(follow(node, edge), visit_epoch, depth + 1);
}

void graph_verify(struct graph *graph) {
  graph->visit_epoch++;
  for (size_t i = 0; i < GRAPH_ROOTS; i++)
    verify_from(graph_check(graph->roots[i], graph->root_ids[i]), graph->visit_epoch, 0);
}
