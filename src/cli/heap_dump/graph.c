#include "cli/heap_dump/graph.h"

#include "cli/heap_dump/large_array.h"

static void link_roots(Graph *graph) {
  uint32_t root_count = graph->roots->len, count = 0;
  graph->root_edge_starts = g_new(uint32_t, root_count + 2);
  graph->root_edges = g_new(uint32_t, graph->dump->root_references->len + root_count + 1);
  for (uint32_t i = 0; i < root_count; i++) {
    const GArray *references = ((const Root *)graph->roots->pdata[i])->references;
    graph->root_edge_starts[i] = count;
    for (guint j = 0; j < references->len; j++)
      graph->root_edges[count++] = g_array_index(references, Reference, j).target;
  }
  graph->root_edge_starts[root_count] = count;
  for (uint32_t i = 0; i < root_count; i++)
    graph->root_edges[count++] = graph->dump->object_count + i;
  graph->root_edge_starts[root_count + 1] = count;
}

// Each step fetches what a later one needs.
static inline __attribute__((always_inline)) void
prefetch_ahead(const Graph *graph, const uint32_t *queue, size_t waiting) {
  enum { STEP = 6, MAX_EDGES = 4 };
  if (waiting <= 3 * STEP || !node_is_object(graph, queue[3 * STEP])) return;
  __builtin_prefetch(&graph->dump->edge_starts[queue[3 * STEP]]);
  __builtin_prefetch(&graph->nearest_roots[queue[3 * STEP]]);
  __builtin_prefetch(node_get_edges(graph, queue[2 * STEP]).first);
  Edges edges = node_get_edges(graph, queue[STEP]);
  for (ptrdiff_t i = 0; i < MIN(edges.end - edges.first, MAX_EDGES); i++)
    __builtin_prefetch(&graph->retainers[edges.first[i]]);
}

// Breadth first, and one rank after another.
static void find_retainers(Graph *graph) {
  size_t node_count = (size_t)graph->top + 1, head = 0, tail = 0;
  uint32_t *retainers = graph->retainers = large_array_new(node_count, sizeof(uint32_t));
  uint32_t *nearest = graph->nearest_roots = large_array_new(node_count, sizeof(uint32_t));
  g_autofree uint32_t *queue = large_array_new(node_count, sizeof(uint32_t));
  memset(retainers, 0xff, node_count * sizeof *retainers);
  for (uint32_t root = graph->dump->object_count; root < graph->top; root++) {
    retainers[root] = graph->top;
    queue[tail++] = nearest[root] = root;
    if (root + 1 < graph->top && graph->ranks[root + 1] == graph->ranks[root]) continue;
    for (; head < tail; head++) {
      prefetch_ahead(graph, queue + head, tail - head);
      uint32_t node = queue[head];
      Edges edges = node_get_edges(graph, node);
      for (const uint32_t *edge = edges.first; edge < edges.end; edge++) {
        if (retainers[*edge] != NO_NODE) continue;
        retainers[*edge] = node;
        nearest[*edge] = nearest[node];
        queue[tail++] = *edge;
      }
    }
  }
}

Graph *graph_build(const Dump *dump, const char *symbol_root) {
  Graph *graph = g_new(Graph, 1);
  *graph = (Graph){.dump = dump, .symbolizer = symbolizer_new(dump, symbol_root)};
  graph->roots = roots_collect(dump, graph->symbolizer);
  graph->top = dump->object_count + graph->roots->len;
  link_roots(graph);
  graph_find_dominators(graph);
  find_retainers(graph);
  return graph;
}

void graph_free(Graph *graph) {
  if (!graph) return;
  void *arrays[] = {graph->root_edge_starts, graph->root_edges, graph->ranks,
                    graph->dominators,       graph->retainers,  graph->nearest_roots,
                    graph->retained_bytes};
  for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) g_free(arrays[i]);
  g_ptr_array_unref(graph->roots);
  symbolizer_free(graph->symbolizer);
  g_free(graph);
}
