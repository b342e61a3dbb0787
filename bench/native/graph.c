// A directed graph with cycles, whose edges and vertices are replaced as it is searched. A replaced
// vertex loses its edges, and lives on for as long as others point at it.
#include "workload.h"

enum { VERTICES = 1 << 18, DEGREE = 4, NEIGHBOURHOOD = 64, STEPS = 1 << 17, SEARCH_DEPTH = 2 };

struct vertex {
  struct edge *edges;
  int label;
  int references; // Counted only for malloc. It fits in the padding.
};

struct edge {
  struct edge *next;
  struct vertex *target;
  int weight;
};

struct visit {
  struct visit *next;
  struct vertex *vertex;
  int distance;
};

DECLARE_TYPE(vertex_type);
DECLARE_TYPE(edge_type);
DECLARE_TYPE(visit_type);
static struct vertex **vertices;
static uint64_t random_state = 1;
static int cursor;

static struct vertex *new_vertex(void) {
  struct vertex *vertex = NEW(vertex_type, sizeof *vertex);
  *vertex = (struct vertex){.label = next_random(&random_state) % 1024, .references = 1};
  return vertex;
}

static void release(struct vertex *vertex) {
  if (--vertex->references == 0) free(vertex);
}

static void add_edge(int from) {
  struct vertex *target = vertices[(from + next_random(&random_state) % NEIGHBOURHOOD) % VERTICES];
  if (FREES_BY_HAND) target->references++;
  struct edge *edge = NEW(edge_type, sizeof *edge);
  edge->weight = next_random(&random_state) % 16;
  INIT(edge->target, target);
  INIT(edge->next, vertices[from]->edges);
  STORE(vertices[from]->edges, edge);
}

static void free_edges(struct edge *edge) {
  for (struct edge *next; edge; edge = next) {
    next = edge->next;
    release(edge->target);
    free(edge);
  }
}

static void replace_oldest_edge(int from) {
  struct edge *last_kept = vertices[from]->edges;
  while (last_kept->next->next) last_kept = last_kept->next;
  if (FREES_BY_HAND) free_edges(last_kept->next);
  last_kept->next = nullptr;
  add_edge(from);
}

static void replace_vertex(int index) {
  struct vertex *old = vertices[index];
  if (FREES_BY_HAND) free_edges(old->edges);
  old->edges = nullptr;
  if (FREES_BY_HAND) release(old);
  STORE(vertices[index], new_vertex());
  for (int i = 0; i < DEGREE; i++) add_edge(index);
}

static struct visit *new_visit(struct visit *next, struct vertex *vertex, int distance) {
  struct visit *visit = NEW(visit_type, sizeof *visit);
  INIT(visit->next, next);
  INIT(visit->vertex, vertex);
  visit->distance = distance;
  return visit;
}

// Breadth first, with a list for each frontier.
static int search(struct vertex *start) {
  int sum = 0;
  struct visit *frontier = new_visit(nullptr, start, 0);
  for (int depth = 0; frontier; depth++) {
    struct visit *reached = nullptr;
    for (struct visit *visit = frontier, *next; visit; visit = next) {
      sum += visit->vertex->label + visit->distance;
      if (depth < SEARCH_DEPTH)
        for (struct edge *edge = visit->vertex->edges; edge; edge = edge->next)
          reached = new_visit(reached, edge->target, visit->distance + edge->weight);
      next = visit->next;
      if (FREES_BY_HAND) free(visit);
    }
    frontier = reached;
  }
  return sum;
}

static int step(void) {
  cursor = (cursor + next_random(&random_state) % 8) % VERTICES;
  if (next_random(&random_state) % 8 == 0)
    replace_vertex(cursor);
  else
    replace_oldest_edge(cursor);
  return search(vertices[cursor]);
}

static void set_up(void) {
  DEFINE_TYPE(vertex_type, struct vertex, edges);
  DEFINE_TYPE(edge_type, struct edge, next, target);
  DEFINE_TYPE(visit_type, struct visit, next, vertex);
  vertices = NEW_POINTERS(VERTICES);
  for (int index = 0; index < VERTICES; index++) STORE(vertices[index], new_vertex());
  for (int index = 0; index < VERTICES; index++)
    for (int i = 0; i < DEGREE; i++) add_edge(index);
}

static uint64_t run_round(void) {
  uint64_t sum = 0;
  for (int i = 0; i < STEPS; i++) sum += step();
  return sum;
}
