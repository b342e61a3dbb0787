// Usage: mutation_patterns PATTERN [short]
// Runs one pattern of heap mutation on the libgc API, and prints a checksum of the live data.
#include <err.h>
#include <gc.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

enum { SHORT_DIVISOR = 100 };
enum { LARGE_ATOMIC = 1, LARGE_FREED = 2, LARGE_SPARSE = 4 };

struct pattern {
  const char *name;
  long (*run)(struct pattern pattern);
  long size, iteration_count, argument;
};

struct tree {
  struct tree *left, *right;
  long key, value;
};

static uint64_t seed = 1;
static long **volatile table;
static struct tree *volatile live_tree;

static long get_random_index(long count) {
  return next_random(&seed) % count;
}

static void allocate_temporaries(long count) {
  for (long i = 0; i < count; i++) *(volatile long *)GC_MALLOC(24) = 0;
}

static void create_table(long count, size_t object_bytes) {
  table = GC_MALLOC(count * sizeof *table);
  for (long i = 0; object_bytes && i < count; i++) table[i] = GC_MALLOC(object_bytes);
}

// Samples the first word of the objects, so that the checksum adds few cache misses.
static long sum_table(long count) {
  unsigned long sum = 0;
  for (long i = 0; i < count; i += 1 + count / 10000) sum += table[i] ? *table[i] : 0;
  return sum;
}

static struct tree *build_tree(long low, long high) {
  if (low >= high) return nullptr;
  struct tree *node = GC_MALLOC(sizeof *node);
  node->key = (low + high) / 2;
  node->left = build_tree(low, node->key);
  node->right = build_tree(node->key + 1, high);
  return node;
}

static struct tree *update_tree(struct tree *old, long key) {
  struct tree *node = GC_MALLOC(sizeof *node);
  *node = *old;
  if (key < old->key)
    node->left = update_tree(old->left, key);
  else if (key > old->key)
    node->right = update_tree(old->right, key);
  else
    node->value++;
  return node;
}

static long sum_tree(struct tree *node) {
  return node ? node->key + node->value + sum_tree(node->left) + sum_tree(node->right) : 0;
}

static long copy_paths(struct pattern pattern) {
  struct tree *root = build_tree(0, pattern.size);
  for (long i = 0; i < pattern.iteration_count; i++)
    root = update_tree(root, get_random_index(pattern.size));
  return sum_tree(root);
}

// `argument` is the number of temporaries for each store.
static long store_new_objects(struct pattern pattern) {
  create_table(pattern.size, 24);
  for (long i = 0; i < pattern.iteration_count / (pattern.argument + 2); i++) {
    *(table[get_random_index(pattern.size)] = GC_MALLOC(24)) = i;
    allocate_temporaries(pattern.argument);
  }
  return sum_table(pattern.size);
}

static long increment_counters(struct pattern pattern) {
  create_table(pattern.size, 56);
  for (long i = 0; i < pattern.iteration_count; i++) {
    ++*table[get_random_index(pattern.size)];
    allocate_temporaries(10);
  }
  return sum_table(pattern.size);
}

// Objects of 32 KiB to 4 MiB. `argument` holds LARGE_* flags.
static long replace_large_objects(struct pattern pattern) {
  create_table(pattern.size, 0);
  for (long i = 0; i < pattern.iteration_count; i++) {
    long size_bytes = 32768L << get_random_index(7), index = get_random_index(pattern.size);
    size_bytes += get_random_index(size_bytes);
    if (pattern.argument & LARGE_FREED) GC_FREE(table[index]);
    table[index] =
        pattern.argument & LARGE_ATOMIC ? GC_MALLOC_ATOMIC(size_bytes) : GC_MALLOC(size_bytes);
    memset(table[index], 1, pattern.argument & LARGE_SPARSE ? 100 : size_bytes);
    *table[index] = i;
  }
  return sum_table(pattern.size);
}

static long free_and_replace(struct pattern pattern) {
  create_table(pattern.size, 0);
  for (long i = 0; i < pattern.iteration_count; i++) {
    long index = get_random_index(pattern.size);
    GC_FREE(table[index]);
    *(table[index] = GC_MALLOC(16 + get_random_index(300))) = i;
  }
  return sum_table(pattern.size);
}

static long grow_vectors(struct pattern pattern) {
  create_table(pattern.size, 0);
  for (long i = 0; i < pattern.iteration_count; i++) {
    long index = get_random_index(pattern.size), length = table[index] ? *table[index] + 3 : 3;
    if (length > 200) table[index] = nullptr, length = 3;
    *(table[index] = GC_REALLOC(table[index], length * sizeof(long))) = length;
  }
  return sum_table(pattern.size);
}

// Grows buffers by `size` bytes at a time, 2,000 times each.
static long append_to_buffers(struct pattern pattern) {
  long sum = 0;
  char *buffer = nullptr;
  for (long i = 0; i < pattern.iteration_count; i++) {
    long offset = i % 2000 * pattern.size;
    if (offset == 0) buffer = GC_MALLOC_ATOMIC(1);
    buffer = GC_REALLOC(buffer, offset + pattern.size);
    memset(buffer + offset, (int)(i % 100), pattern.size);
    sum += buffer[offset / 2];
  }
  return sum;
}

// A FIFO in which every node lives for `size` allocations.
static long cycle_queue(struct pattern pattern) {
  struct tree *head = GC_MALLOC(sizeof *head), *tail = head;
  for (long i = 0; i < pattern.iteration_count; i++) {
    tail = tail->left = GC_MALLOC(sizeof *tail);
    tail->key = i;
    if (i < pattern.size) continue;
    struct tree *next = head->left;
    head->left = nullptr;
    head = next;
  }
  return head->key;
}

// A lazy list whose head is dropped without being unlinked, beside live data.
static long extend_stream(struct pattern pattern) {
  live_tree = build_tree(0, pattern.size);
  struct tree *volatile tail = GC_MALLOC(sizeof *tail);
  for (long i = 0; i < pattern.iteration_count; i++) {
    struct tree *node = GC_MALLOC(sizeof *node);
    tail->left = node;
    tail = node;
  }
  return sum_tree(live_tree);
}

// Each node of the live tree comes with `argument` bytes of added roots.
static long allocate_beside_roots(struct pattern pattern) {
  long root_bytes = pattern.size * pattern.argument;
  char *roots = memset(malloc(root_bytes), 1, root_bytes);
  GC_add_roots(roots, roots + root_bytes);
  live_tree = build_tree(0, pattern.size);
  allocate_temporaries(pattern.iteration_count);
  return sum_tree(live_tree);
}

static long replace_uncollectable(struct pattern pattern) {
  table = calloc(pattern.size, sizeof *table);
  for (long i = 0; i < pattern.iteration_count; i++) {
    long index = get_random_index(pattern.size);
    GC_FREE(table[index]);
    long *object = table[index] = GC_MALLOC_UNCOLLECTABLE(24);
    object[0] = i;
    object[1] = (long)GC_MALLOC(56);
  }
  return sum_table(pattern.size);
}

static long collect_explicitly(struct pattern pattern) {
  live_tree = build_tree(0, pattern.size);
  for (long i = 0; i < pattern.iteration_count; i++) {
    allocate_temporaries(1000);
    GC_gcollect();
  }
  return sum_tree(live_tree);
}

static const struct pattern patterns[] = {
    {"persistent", copy_paths, 1000000, 700000, 0},
    {"hash", store_new_objects, 2000000, 20000000, 0},
    {"hash-temporaries", store_new_objects, 2000000, 20000000, 20},
    {"counters", increment_counters, 1500000, 2000000, 0},
    {"large", replace_large_objects, 100, 4000, 0},
    {"large-atomic", replace_large_objects, 100, 4000, LARGE_ATOMIC},
    {"large-free", replace_large_objects, 100, 4000, LARGE_FREED},
    {"large-sparse", replace_large_objects, 100, 4000, LARGE_ATOMIC | LARGE_SPARSE},
    {"free", free_and_replace, 100000, 6000000, 0},
    {"realloc", grow_vectors, 100000, 3000000, 0},
    {"append", append_to_buffers, 1000, 20000, 0},
    {"queue", cycle_queue, 1000000, 15000000, 0},
    {"stream", extend_stream, 1000000, 25000000, 0},
    {"roots", allocate_beside_roots, 1000000, 30000000, 100},
    {"uncollectable", replace_uncollectable, 500000, 4000000, 0},
    {"gcollect", collect_explicitly, 10000, 1000, 0},
};

int main(int argc, char **argv) {
  GC_INIT();
  GC_set_warn_proc(GC_ignore_warn_proc);
  for (size_t i = 0; argc > 1 && i < sizeof patterns / sizeof *patterns; i++) {
    struct pattern pattern = patterns[i];
    if (strcmp(argv[1], pattern.name) != 0) continue;
    if (argc > 2) pattern.size /= SHORT_DIVISOR, pattern.iteration_count /= SHORT_DIVISOR;
    printf("%ld\n", pattern.run(pattern));
    if (argc > 2) GC_gcollect(); // The verifier runs even if the short variant never collected.
    return 0;
  }
  errx(2, "usage: mutation_patterns PATTERN [short]");
}
