// A persistent 8-way trie with path copying and a ring of old versions.
#include <gc.h>
#include <stdio.h>
#include <stdlib.h>

struct trie {
  void *child[8];
};

static void *insert_value(struct trie *old, unsigned key, int level, long value) {
  if (level == 7) {
    long *box = GC_MALLOC_ATOMIC(8);
    *box = value;
    return box;
  }
  struct trie *copy = GC_MALLOC(sizeof *copy);
  if (old) *copy = *old;
  copy->child[key & 7] = insert_value(copy->child[key & 7], key >> 3, level + 1, value);
  return copy;
}

static long sum_values(struct trie *node, int level) {
  if (!node) return 0;
  if (level == 7) return *(long *)node;
  long sum = 0;
  for (int i = 0; i < 8; i++) sum += sum_values(node->child[i], level + 1);
  return sum;
}

int main(int argc, char **argv) {
  long update_count = argc > 1 ? atol(argv[1]) : 4000000, version_interval = update_count / 40;
  GC_INIT();
  struct trie *versions[4] = {0}, *current = NULL;
  unsigned long seed = 1;
  for (long i = 0; i < update_count; i++) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    current = insert_value(current, seed >> (i % 16 ? 54 : 43), 0, i);
    if (i % version_interval == 0) versions[i / version_interval % 4] = current;
  }
  printf("%ld %ld\n", sum_values(current, 0), sum_values(versions[1], 0));
}
