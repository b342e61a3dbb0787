// A dump as a graph, and what each node keeps alive.
//
// The nodes are the objects, then the roots, then one top node that refers to every root. An edge
// is strong only if it leaves the top or joins two nodes of one rank: see roots.h.
#pragma once

#include "cli/heap_dump/objects.h"
#include "cli/heap_dump/roots.h"

typedef struct {
  const Dump *dump;
  Symbolizer *symbolizer;
  GPtrArray *roots;
  uint32_t top;
  uint32_t *root_edge_starts, *root_edges; // As in the dump, for the nodes after the objects.

  // For each node. Those of RANK_UNREACHABLE have no others.
  uint8_t *ranks;
  uint32_t *dominators;     // The last node that every path from the top to it passes through.
  uint64_t *retained_bytes; // Its own size, and that of all that it dominates.
  uint32_t *retainers;      // The node before it on a shortest path from the top.
  uint32_t *nearest_roots;  // The root on that path.
} Graph;

// See symbolizer_new for `symbol_root`.
Graph *graph_build(const Dump *dump, const char *symbol_root);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

// Fills in the ranks, the dominators and the retained sizes.
void graph_find_dominators(Graph *graph);

typedef struct {
  const uint32_t *first, *end;
} Edges;

static inline bool node_is_object(const Graph *graph, uint32_t node) {
  return node < graph->dump->object_count;
}

static inline Edges node_get_edges(const Graph *graph, uint32_t node) {
  const Dump *dump = graph->dump;
  bool is_object = node_is_object(graph, node);
  const uint32_t *edges = is_object ? dump->edges : graph->root_edges;
  const uint32_t *start =
      is_object ? &dump->edge_starts[node] : &graph->root_edge_starts[node - dump->object_count];
  return (Edges){edges + start[0], edges + start[1]};
}

static inline bool edge_is_strong(const Graph *graph, uint32_t from, uint32_t to) {
  return from == graph->top || graph->ranks[from] == graph->ranks[to];
}

static inline uint64_t node_get_size(const Graph *graph, uint32_t node) {
  return node_is_object(graph, node) ? object_get_size(graph->dump, node) : 0;
}

static inline const Root *node_get_root(const Graph *graph, uint32_t node) {
  return graph->roots->pdata[node - graph->dump->object_count];
}
