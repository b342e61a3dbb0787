// A graph of collected objects, and its shadow in malloc's memory, which says what must be alive.
//
// One thread at a time may use a graph. Each object is checked against its shadow when reached.
#pragma once

// A graph is itself a collected object: it lives only while some thread or variable refers to it.
struct model_graph;

// Call shadows_prepare first.
struct model_graph *create_model_graph(unsigned seed);

// Allocates, links, unlinks, frees or reallocates one object.
void model_graph_step(struct model_graph *graph);
// Checks every reachable object, and removes the others from the model.
void model_graph_verify(struct model_graph *graph);
void model_graph_clear(struct model_graph *graph);
