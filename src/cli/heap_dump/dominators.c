// Lengauer and Tarjan's algorithm, without recursion. (Its simpler relative, semi-NCA, takes
// quadratic time on a long list whose items are also in a table.)
//
// Nodes are numbered from 1 in depth-first order, and are finished from the last to the first. The
// algorithm keeps asking which finished node on the tree path above a given one has the least
// semidominator. Here each node is joined to the first ancestor that beats it, so the answer ends
// a short chain. Nodes that no ancestor has beaten yet wait in a pairing heap, greatest first.
#include "cli/heap_dump/graph.h"
#include "cli/heap_dump/large_array.h"

enum { PREFETCH_DISTANCE = 16, GUIDE_STEP = 64 };

typedef struct {
  uint32_t up; // Its parent in the search until it is finished; then what beat it, or zero.
  uint32_t semi;
  union {
    const uint32_t *next_edge; // During the search.
    struct {
      uint32_t child, sibling; // In the heap.
    };
  };
} Link;

typedef struct {
  Graph *graph;
  uint32_t count;
  uint32_t *numbers; // By node; zero until it is reached. The other arrays go by number.
  uint32_t *nodes;
  Link *links;
  uint32_t *edge_guide; // Every GUIDE_STEP-th of the dump's edge starts, which stay in the cache.
  // Only edges from later nodes are kept, since the others are dealt with as they are seen.
  uint32_t *later_starts, *later_sources;
  uint32_t *dominators;
} Search;

// During the search, a link's `semi` counts the edges that are left.
static uint32_t visit_node(Search *search, uint64_t *visited, uint32_t node, uint32_t parent,
                           Rank rank) {
  uint32_t number = search->numbers[node] = ++search->count;
  Edges edges = node_get_edges(search->graph, node);
  visited[node / 64] |= UINT64_C(1) << node % 64;
  search->nodes[number] = node;
  search->links[number] = (Link){parent, (uint32_t)(edges.end - edges.first), {edges.first}};
  search->graph->ranks[node] = rank;
  return number;
}

// The search would wait for a node's offset in the edge array, and then again for the edges there.
static inline __attribute__((always_inline)) void prefetch_edges(const Search *search,
                                                                 uint32_t node) {
  const uint32_t *guide = &search->edge_guide[node / GUIDE_STEP];
  uint64_t guess = guide[0] + (uint64_t)(guide[1] - guide[0]) * (node % GUIDE_STEP) / GUIDE_STEP;
  __builtin_prefetch(&search->graph->dump->edges[guess]);
}

static void search_from_root(Search *search, uint64_t *visited, uint32_t root) {
  Rank rank = node_get_root(search->graph, root)->rank;
  for (uint32_t number = visit_node(search, visited, root, 1, rank); number != 1;) {
    Link *link = &search->links[number];
    if (!link->semi) {
      number = link->up;
      if (number > PREFETCH_DISTANCE)
        __builtin_prefetch(search->links[number - PREFETCH_DISTANCE].next_edge);
      continue;
    }
    link->semi--;
    uint32_t node = *link->next_edge++;
    if (visited[node / 64] >> node % 64 & 1) continue;
    prefetch_edges(search, node);
    number = visit_node(search, visited, node, number, rank);
  }
}

// Ranks come in order, so an edge to an earlier node counts unless that is before its own rank.
static void search_from_top(Search *search, uint32_t *rank_starts) {
  const Graph *graph = search->graph;
  g_autofree uint64_t *visited = large_array_new(graph->top / 64 + 1, sizeof(uint64_t));
  size_t object_count = graph->dump->object_count, guide_count = object_count / GUIDE_STEP + 2;
  g_autofree uint32_t *guide = search->edge_guide = g_new(uint32_t, guide_count);
  for (size_t i = 0; i < guide_count; i++)
    guide[i] = graph->dump->edge_starts[MIN(i * GUIDE_STEP, object_count)];
  visit_node(search, visited, graph->top, 0, RANK_VARIABLES);
  for (uint32_t root = graph->dump->object_count; root < graph->top; root++) {
    uint32_t *start = &rank_starts[node_get_root(graph, root)->rank];
    if (!*start) *start = search->count + 1;
    search_from_root(search, visited, root);
  }
  for (uint32_t number = 1; number <= search->count; number++)
    search->links[number] =
        (Link){.up = search->links[number].up, .semi = search->links[number].up};
}

// Goes over the edges twice: to count those from later nodes, and then to list them.
static void sort_edges(Search *search, const uint32_t *rank_starts, bool is_listing) {
  const Graph *graph = search->graph;
  const uint32_t *objects_end =
      graph->dump->edges + graph->dump->edge_starts[graph->dump->object_count];
  for (uint32_t node = 0; node < graph->top; node++) {
    uint32_t from = search->numbers[node], first_counted = rank_starts[graph->ranks[node]];
    Edges edges = node_get_edges(graph, node);
    for (const uint32_t *edge = edges.first; from && edge < edges.end; edge++) {
      if (node_is_object(graph, node) && objects_end - edge > 2 * PREFETCH_DISTANCE) {
        __builtin_prefetch(&search->numbers[edge[2 * PREFETCH_DISTANCE]]);
        uint32_t prefetch_number = search->numbers[edge[PREFETCH_DISTANCE]];
        __builtin_prefetch(&search->later_starts[prefetch_number]);
        if (!is_listing) __builtin_prefetch(&search->links[prefetch_number]);
      }
      uint32_t to = search->numbers[*edge];
      if (from < to && !is_listing) search->links[to].semi = MIN(search->links[to].semi, from);
      if (from <= to || to < first_counted) continue;
      if (is_listing)
        search->later_sources[--search->later_starts[to]] = from;
      else
        search->later_starts[to]++;
    }
  }
}

static void collect_predecessors(Search *search, const uint32_t *rank_starts) {
  size_t size = (size_t)search->count + 2;
  uint32_t *starts = search->later_starts = large_array_new(size, sizeof(uint32_t));
  sort_edges(search, rank_starts, false);
  for (size_t i = 1; i < size; i++) starts[i] += starts[i - 1];
  search->later_sources = large_array_new((size_t)starts[size - 1] + 1, sizeof(uint32_t));
  if (starts[size - 1]) sort_edges(search, rank_starts, true);
}

static uint32_t meld(Link *links, uint32_t one, uint32_t other) {
  if (!one || !other) return one | other;
  uint32_t greater = links[one].semi >= links[other].semi ? one : other;
  uint32_t lesser = one ^ other ^ greater;
  links[lesser].sibling = links[greater].child;
  links[greater].child = lesser;
  return greater;
}

// Makes one heap of a list of siblings: in pairs, and then from the last pair back.
static uint32_t meld_siblings(Link *links, uint32_t first) {
  uint32_t pairs = 0, heap = 0;
  while (first) {
    uint32_t second = links[first].sibling, rest = links[second].sibling;
    uint32_t pair = meld(links, first, second);
    links[pair].sibling = pairs;
    pairs = pair;
    first = rest;
  }
  for (uint32_t next; pairs; pairs = next) {
    next = links[pairs].sibling;
    links[pairs].sibling = 0;
    heap = meld(links, heap, pairs);
  }
  return heap;
}

static void finish_node(Link *links, uint32_t number) {
  Link *link = &links[number], *parent = &links[link->up];
  uint32_t heap = meld_siblings(links, link->child);
  for (; heap && links[heap].semi >= link->semi; heap = meld_siblings(links, links[heap].child))
    links[heap].up = number;
  link->up = 0;
  link->child = heap;
  link->sibling = parent->child;
  parent->child = number;
}

// Each step also halves the chain for the next time.
static uint32_t find_min_ancestor(Link *links, uint32_t number) {
  for (uint32_t next; (next = links[number].up); number = links[number].up)
    if (links[next].up) links[number].up = links[next].up;
  return number;
}

static void find_semidominator(Search *search, uint32_t number) {
  Link *links = search->links;
  const uint32_t *sources = search->later_sources;
  for (uint32_t i = search->later_starts[number + 1]; i-- > search->later_starts[number];) {
    if (i >= 2 * PREFETCH_DISTANCE) {
      __builtin_prefetch(&links[sources[i - 2 * PREFETCH_DISTANCE]]);
      __builtin_prefetch(&links[links[sources[i - PREFETCH_DISTANCE]].up]);
      __builtin_prefetch(&links[links[links[sources[i - PREFETCH_DISTANCE / 2]].up].up]);
    }
    uint32_t candidate = links[find_min_ancestor(links, sources[i])].semi;
    links[number].semi = MIN(links[number].semi, candidate);
  }
}

// Until a node's dominator is known, that entry chains the nodes with the same semidominator.
static void find_dominators(Search *search) {
  size_t size = (size_t)search->count + 1;
  Link *links = search->links;
  uint32_t *dominators = search->dominators = large_array_new(size, sizeof(uint32_t));
  g_autofree uint32_t *buckets = large_array_new(size, sizeof(uint32_t));
  for (uint32_t number = search->count;; number--) {
    for (uint32_t member = buckets[number], next; member; member = next) {
      next = dominators[member];
      uint32_t least = find_min_ancestor(links, member);
      dominators[member] = links[least].semi < number ? least : number;
    }
    if (number == 1) break;
    find_semidominator(search, number);
    finish_node(links, number);
    dominators[number] = buckets[links[number].semi];
    buckets[links[number].semi] = number;
  }
  for (uint32_t number = 2; number <= search->count; number++)
    if (dominators[number] != links[number].semi)
      dominators[number] = dominators[dominators[number]];
}

static void compute_retained_sizes(const Search *search) {
  Graph *graph = search->graph;
  graph->dominators = large_array_new((size_t)graph->top + 1, sizeof(uint32_t));
  graph->retained_bytes = large_array_new((size_t)graph->top + 1, sizeof(uint64_t));
  for (uint32_t node = 0; node < graph->top; node++)
    if (graph->ranks[node] != RANK_UNREACHABLE)
      graph->retained_bytes[node] = node_get_size(graph, node);
  for (uint32_t number = search->count; number > 1; number--) {
    uint32_t node = search->nodes[number];
    uint32_t dominator = graph->dominators[node] = search->nodes[search->dominators[number]];
    graph->retained_bytes[dominator] += graph->retained_bytes[node];
  }
}

void graph_find_dominators(Graph *graph) {
  size_t size = (size_t)graph->top + 2;
  graph->ranks = memset(large_array_new(size, 1), RANK_UNREACHABLE, size);
  Search search = {.graph = graph,
                   .numbers = large_array_new(size, sizeof(uint32_t)),
                   .nodes = large_array_new(size, sizeof(uint32_t)),
                   .links = large_array_new(size, sizeof(Link))};
  uint32_t rank_starts[RANK_UNREACHABLE + 1] = {};
  search_from_top(&search, rank_starts);
  collect_predecessors(&search, rank_starts);
  g_free(search.numbers);
  find_dominators(&search);
  g_free(search.links);
  g_free(search.later_starts);
  g_free(search.later_sources);
  compute_retained_sizes(&search);
  g_free(search.nodes);
  g_free(search.dominators);
}
