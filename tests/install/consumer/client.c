// A libgc program. It keeps lists in static data and in thread-local variables through collections,
// in two threads and a forked child. It prints their sum, then allocates until its input ends.
#define GC_THREADS
#include <gc.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LIST_LENGTH = 1000, GARBAGE_COUNT = 500000 };

struct node {
  struct node *next;
  long value;
};

struct node *volatile static_list;
static _Thread_local struct node *volatile thread_list;

__attribute__((noinline)) static void build_list(struct node *volatile *head) {
  for (long value = 1; value <= LIST_LENGTH; value++) {
    struct node *node = GC_MALLOC(sizeof *node);
    *node = (struct node){*head, value};
    *head = node;
  }
}

__attribute__((noinline)) static void clear_stack(void) {
  char bytes[16384];
  explicit_bzero(bytes, sizeof bytes);
}

// Any node that was freed by mistake is then overwritten.
static void collect_and_overwrite(void) {
  clear_stack();
  GC_gcollect();
  for (int i = 0; i < GARBAGE_COUNT; i++)
    *(volatile struct node *)GC_MALLOC(sizeof(struct node)) = (struct node){NULL, -1};
}

static long sum_list(const struct node *node) {
  long sum = 0;
  for (; node; node = node->next) sum += node->value;
  return sum;
}

static void *run_thread(void *sum) {
  build_list(&thread_list);
  collect_and_overwrite();
  *(long *)sum = sum_list(thread_list);
  return NULL;
}

int main(void) {
  GC_set_handle_fork(1);
  GC_INIT();
  build_list(&static_list);
  build_list(&thread_list);
  clear_stack();
  pthread_t thread;
  long thread_sum = 0;
  if (pthread_create(&thread, NULL, run_thread, &thread_sum) != 0) return EXIT_FAILURE;
  pthread_join(thread, NULL);

  pid_t child = fork();
  collect_and_overwrite();
  if (child == 0) _exit(sum_list(thread_list) != thread_sum);
  int status;
  if (waitpid(child, &status, 0) != child || status != 0) return EXIT_FAILURE;
  printf("%ld\n", thread_sum + sum_list(thread_list) + sum_list(static_list));
  fflush(stdout);
  while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 10) <= 0) GC_gcollect();
}
