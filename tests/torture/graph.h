// A graph that changes at random and checks each node that it reads. It copes with any failure to
// allocate, by dropping part of itself, and in the end all.
//
// One thread at a time may use a graph.
#pragma once

#include "front_end.h"

enum { GRAPH_ROOTS = 64 };

// It must lie where the collector scans.
struct graph {
  struct node *roots[GRAPH_ROOTS];
  uint64_t root_ids[GRAPH_ROOTS];
  uint64_t random;
  uint32_t visit_epoch, failure_count;
};

struct node *graph_check(struct node *node, uint64_t id);

// NULL if memory has run out.
struct node *graph_new_node(struct graph *graph);

void graph_step(struct graph *graph);

// Adds about this much that stays reachable, and returns false if memory ran out first.
bool graph_grow(struct graph *graph, size_t size_bytes);

void graph_verify(struct graph *graph);
