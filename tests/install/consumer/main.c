// A first libtine program. It fails unless a list outlives collections that free the rest.
#include <stdio.h>
#include <tine.h>

struct node {
  struct node *next;
  long value;
};

int main(void) {
  const tine_type *node_type = TINE_STRUCT(struct node, next);
  struct node *list = NULL;
  for (long i = 0; i < 10000000; i++) {
    struct node *node = (struct node *)tine_new(node_type);
    node->value = i;
    TINE_WRITE(node->next, list);
    if (i % 10000 == 0) list = node;
  }
  tine_collect();
  long sum = 0;
  for (; list; list = list->next) sum += list->value;
  tine_stats stats;
  tine_get_stats(&stats, sizeof stats);
  printf("%ld\n", sum);
  return stats.live_bytes > stats.allocated_bytes / 10;
}
