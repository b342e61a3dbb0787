#include "cli/heap_dump/retaining_path.h"

#include "cli/heap_dump/nearby_text.h"
#include "cli/support/error.h"

// A long path shows this many steps at each end.
enum { END_STEPS = 16, MIN_RUN_LENGTH = 5, MAX_RETAINERS = 10 };

typedef struct {
  const Graph *graph;
  const char *type;
  uint32_t object;           // The next to test.
  const Group *tested_group; // Neighbours mostly share one, so the last comparison is kept.
  bool is_match;
} TypeWalk;

// Each reachable object of the type in turn, and then NO_NODE.
static uint32_t next_object_of_type(TypeWalk *walk) {
  const Dump *dump = walk->graph->dump;
  while (walk->object < dump->object_count) {
    uint32_t object = walk->object++;
    const Group *group = object_get_group(dump, object);
    if (group != walk->tested_group)
      walk->is_match =
          g_str_equal(walk->type, group->name) || g_str_equal(walk->type, group->type_name);
    walk->tested_group = group;
    if (walk->is_match && walk->graph->ranks[object] != RANK_UNREACHABLE) return object;
  }
  return NO_NODE;
}

static uint32_t find_typical_object(const Graph *graph, const char *type) {
  uint32_t first_root = graph->dump->object_count, best = 0, object;
  g_autofree uint64_t *root_bytes = g_new0(uint64_t, graph->roots->len + 1);
  for (TypeWalk walk = {.graph = graph, .type = type};
       (object = next_object_of_type(&walk)) != NO_NODE;) {
    uint32_t root = graph->nearest_roots[object] - first_root;
    root_bytes[root] += node_get_size(graph, object);
    if (root_bytes[root] > root_bytes[best]) best = root;
  }
  uint64_t seen_bytes = 0;
  for (TypeWalk walk = {.graph = graph, .type = type};
       (object = next_object_of_type(&walk)) != NO_NODE;) {
    if (graph->nearest_roots[object] - first_root == best)
      seen_bytes += node_get_size(graph, object);
    if (2 * seen_bytes >= root_bytes[best]) break;
  }
  return object;
}

bool retaining_path_find_target(const Graph *graph, const char *query, uint32_t *object,
                                GError **error) {
  guint64 address;
  if (g_ascii_strncasecmp(query, "0x", 2) == 0 &&
      g_ascii_string_to_unsigned(query + 2, 16, 0, G_MAXUINT64, &address, nullptr)) {
    *object = object_find_by_address(graph->dump, address);
    return (*object != NO_NODE && graph->ranks[*object] != RANK_UNREACHABLE) ||
           fail(error, "no reachable object is at %s in this dump", query);
  }
  *object = find_typical_object(graph, query);
  return *object != NO_NODE ||
         fail(error,
              "no reachable object has the type '%s'; 'tine heap' lists the types, and an address "
              "starts with 0x",
              query);
}

// The offset of the reference to `object` in its retainer.
static OptionalCount find_reference_offset(const Graph *graph, uint32_t object) {
  uint32_t retainer = graph->retainers[object];
  Reference reference = {NO_OFFSET, NO_NODE};
  if (node_is_object(graph, retainer)) {
    RecordReader reader = record_find(graph->dump, retainer);
    while (reference.target != object && record_next(&reader, &reference)) continue;
  } else {
    const Reference *next = (const Reference *)node_get_root(graph, retainer)->references->data;
    while (reference.target != object) reference = *next++;
  }
  return make_count_if(reference.offset != NO_OFFSET, reference.offset);
}

static const char *intern_nearby_text(RetainingPath *path, const Graph *graph, uint32_t object,
                                      uint32_t next_on_path) {
  g_autofree char *text = nearby_text_find(graph, object, next_on_path);
  return intern_text(path->strings, text);
}

typedef struct {
  size_t first, count; // In the path.
} Run;

static ptrdiff_t find_edge_index(const Graph *graph, uint32_t from, uint32_t to) {
  const uint32_t *first = node_get_edges(graph, from).first, *edge = first;
  while (*edge != to) edge++;
  return edge - first;
}

// The nodes of a list are of one type, and the path leaves each in the same way.
static GArray *find_runs(const Graph *graph, const uint32_t *path, size_t length) {
  GArray *runs = g_array_new(FALSE, FALSE, sizeof(Run));
  for (size_t first = 0; first < length;) {
    const Group *group = object_get_group(graph->dump, path[first]);
    size_t end = first + 1;
    ptrdiff_t next_edge_index = end < length ? find_edge_index(graph, path[first], path[end]) : 0;
    while (end + 1 < length && object_get_group(graph->dump, path[end]) == group &&
           find_edge_index(graph, path[end], path[end + 1]) == next_edge_index)
      end++;
    Run run = {first, end - first >= MIN_RUN_LENGTH ? end - first : 1};
    first += run.count;
    g_array_append_val(runs, run);
  }
  return runs;
}

static void add_retainer(RetainingPath *path, const Graph *graph, const AllocationProfile *profile,
                         uint32_t node, uint32_t target) {
  Retainer retainer = {};
  if (node_is_object(graph, node))
    retainer = (Retainer){object_summarise(graph, profile, node, path->strings),
                          intern_nearby_text(path, graph, node, target)};
  else
    retainer.object.root = intern_text(path->strings, node_get_root(graph, node)->name);
  g_array_append_val(path->other_retainers, retainer);
}

// Cutting one path frees nothing that another root reaches too, so this lists the other retainers,
// except those that the object itself dominates.
static void add_other_retainers(RetainingPath *path, const Graph *graph,
                                const AllocationProfile *profile, uint32_t object) {
  while (node_is_object(graph, graph->dominators[object])) object = graph->dominators[object];
  if (graph->dominators[object] != graph->top) return;
  path->shared_object = make_address(object_get_address(graph->dump, object));
  size_t step_budget = graph->top;
  for (uint32_t node = 0; node < graph->top && path->other_retainers->len < MAX_RETAINERS; node++) {
    Edges edges = node_get_edges(graph, node);
    while (edges.first < edges.end && *edges.first != object) edges.first++;
    if (edges.first == edges.end || node == graph->retainers[object] ||
        !edge_is_strong(graph, node, object))
      continue;
    uint32_t ancestor = node;
    for (; ancestor != object && ancestor != graph->top && step_budget; step_budget--)
      ancestor = graph->dominators[ancestor];
    if (ancestor == graph->top) add_retainer(path, graph, profile, node, object);
  }
}

// `nodes` has `path->length` objects and then NO_NODE.
static void add_steps(RetainingPath *path, const Graph *graph, const AllocationProfile *profile,
                      const uint32_t *nodes) {
  g_autoptr(GArray) run_array = find_runs(graph, nodes, path->length);
  const Run *runs = (const Run *)run_array->data;
  for (guint i = 0; i < run_array->len; i++) {
    if (i == END_STEPS && run_array->len > 2 * END_STEPS + 1) {
      i = run_array->len - END_STEPS;
      PathStep gap = {.object.type = "...", .object_count = runs[i].first - runs[END_STEPS].first};
      g_array_append_val(path->steps, gap);
    }
    const uint32_t *node = &nodes[runs[i].first];
    PathStep step = {object_summarise(graph, profile, node[0], path->strings), runs[i].count,
                     find_reference_offset(graph, node[0]),
                     intern_nearby_text(path, graph, node[0], node[1])};
    g_array_append_val(path->steps, step);
  }
}

RetainingPath *retaining_path_build(const Graph *graph, const AllocationProfile *profile,
                                    uint32_t object) {
  size_t length = 0;
  for (uint32_t node = object; node_is_object(graph, node); node = graph->retainers[node]) length++;
  g_autofree uint32_t *nodes = g_new(uint32_t, length + 1);
  nodes[length] = NO_NODE;
  for (size_t i = length, node = object; i-- > 0; node = graph->retainers[node])
    nodes[i] = (uint32_t)node;

  const Root *root = node_get_root(graph, graph->nearest_roots[object]);
  GStringChunk *strings = g_string_chunk_new(1024);
  RetainingPath *path = g_new(RetainingPath, 1);
  *path = (RetainingPath){.strings = strings,
                          .root = intern_text(strings, root->name),
                          .root_kind = root->kind,
                          .length = length,
                          .steps = records_new(sizeof(PathStep), nullptr),
                          .other_retainers = records_new(sizeof(Retainer), nullptr)};
  add_steps(path, graph, profile, nodes);
  add_other_retainers(path, graph, profile, object);
  return path;
}

void retaining_path_free(RetainingPath *path) {
  g_array_unref(path->steps);
  g_array_unref(path->other_retainers);
  g_string_chunk_free(path->strings);
  g_free(path);
}
