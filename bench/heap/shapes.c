// Usage: heap-shapes list|tree|indexed|random COUNT FILE
// Builds a heap of one shape, dumps it, and prints the wall and CPU time of the dump as JSON.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tine.h"

enum { LINK_COUNT = 3 };

struct node {
  struct node *links[LINK_COUNT];
  long value;
};

struct node *heap_root;
struct node **heap_index;

static struct node *new_node(struct node *first, struct node *second) {
  struct node *node = tine_malloc(sizeof *node);
  if (!node) abort();
  *node = (struct node){.links = {first, second}};
  return node;
}

static struct node *new_tree(size_t count) {
  return count ? new_node(new_tree(count / 2), new_tree((count - 1) / 2)) : nullptr;
}

// A list whose items are also in a table, which is hard on some ways to find dominators.
static void build_indexed(size_t count) {
  heap_index = tine_malloc(count / 2 * sizeof *heap_index);
  for (size_t i = 0; i < count / 2; i++)
    heap_root = new_node(heap_root, heap_index[i] = new_node(nullptr, nullptr));
}

// Every reference is a cache miss. The first links make one chain, so that all stay reachable.
static void build_random(size_t count) {
  struct node **nodes = heap_index = tine_malloc(count * sizeof *nodes);
  for (size_t i = 0; i < count; i++) {
    size_t index = (size_t)random() % (i + 1);
    nodes[i] = nodes[index];
    nodes[index] = new_node(nullptr, nullptr);
  }
  for (size_t i = 0; i < count; i++)
    for (size_t link = 0; link < LINK_COUNT; link++)
      nodes[i]->links[link] = nodes[(link ? (size_t)random() : i + 1) % count];
  heap_root = nodes[0];
  heap_index = nullptr;
  tine_free(nodes);
}

static double read_clock_s(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  size_t count = strtoul(argv[2], nullptr, 10);
  tine_disable();
  if (strcmp(argv[1], "tree") == 0)
    heap_root = new_tree(count);
  else if (strcmp(argv[1], "indexed") == 0)
    build_indexed(count);
  else if (strcmp(argv[1], "random") == 0)
    build_random(count);
  else
    for (size_t i = 0; i < count; i++) heap_root = new_node(heap_root, nullptr);
  double start_s = read_clock_s(CLOCK_MONOTONIC),
         start_cpu_s = read_clock_s(CLOCK_PROCESS_CPUTIME_ID);
  if (!tine_dump_heap(argv[3], 0)) {
    fprintf(stderr, "%s\n", tine_error());
    return 1;
  }
  printf("{\"wall_s\":%f,\"cpu_s\":%f}\n", read_clock_s(CLOCK_MONOTONIC) - start_s,
         read_clock_s(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_s);
  return 0;
}
