/* tine.h and each of its macros, as strict C11. */
#include <tine.h>

#include <threads.h>

struct node {
  struct node *next;
  long value;
};

static int read_value(void *node) {
  return (int)((struct node *)node)->next->value;
}

int main(void) {
  struct node *node = tine_new(TINE_STRUCT(struct node, next));
  TINE_WRITE(node->next, tine_new(TINE_MOVABLE_STRUCT(struct node, next)));
  TINE_INIT(node->next->value, 42);
  tine_compact();
  thrd_t thread;
  int value = 0;
  if (thrd_create(&thread, read_value, node) != thrd_success) return 1;
  thrd_join(thread, &value);
  TINE_KEEP_ALIVE(node);
  return value != 42;
}
