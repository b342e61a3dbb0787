// The stress test's interface to a collector. front_end_typed.c implements it with tine.h, and
// front_end_libgc.c with gc.h.
//
// Memory may run out at any time, so everything that allocates can fail.
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

#define REQUIRE(condition)                                                                         \
  ((condition) ? (void)0                                                                           \
               : ((void)fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition),  \
                  abort()))

enum { EDGES = 4 };

// Beside each reference is the id that its target must have.
struct node {
  uint64_t id, checksum; // The checksum is the id's complement until the node dies.
  struct node *edges[EDGES];
  struct node **array; // No other node has it. It has copies of edges[0], and NULL elsewhere.
  void *weak;          // The front end's weak reference, which detects a node wrongly found dead.
  uint64_t edge_ids[EDGES];
  uint32_t array_count, visit_epoch;
  bool has_barrier;
};

// Both are for the collector's callbacks, which may meet a node that is still being filled in, or
// whose finalizer has made its id odd and not yet stored the checksum.
static inline void node_require_valid(const struct node *node) {
  bool is_being_finalized = node->id % 2 && node->checksum == ~(node->id - 1);
  REQUIRE(node->checksum == ~node->id || is_being_finalized ||
          (node->checksum == 0 && node->array_count == 0));
}

static inline void node_record_death(void *node, void *) {
  node_require_valid(node);
  ((struct node *)node)->checksum = 1;
}

bool front_end_start(void);
int front_end_start_thread(pthread_t *thread, void *(*body)(void *), void *argument);
bool front_end_attach_thread(void);

// Of a kind chosen at random, and zeroed apart from has_barrier.
struct node *front_end_create_node(uint64_t *random);
void front_end_store(const struct node *holder, void *slot, void *value);

// `array` may be NULL. On failure it is untouched.
struct node **front_end_resize_array(struct node **array, size_t count, uint64_t *random);
void front_end_store_element(struct node **slot, struct node *value);
void front_end_free(void *object);

// Gives the node a finalizer, a weak reference or the like.
void front_end_add_weak_state(struct node *node, uint64_t *random);
void front_end_check(const struct node *node);

void front_end_request_collection(uint64_t *random);
void front_end_call_blocked(void *(*function)(void *));
