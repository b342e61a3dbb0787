// A correct program that does what makes checking tools raise false alarms, or hide roots.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <tine.h>
#include <ucontext.h>
#include <unistd.h>

enum { COUNT = 64, STACK_BYTES = 256 << 10 };

struct node {
  struct node *next;
  long value;
};

static const tine_type *type;
static struct node *volatile owner;
static ucontext_t main_context, coroutine_context;
static tine_stack *coroutine_stack;

// Makes the compiler keep a local in memory, and forget what is in it.
static void escape(void *local) {
  __asm__ volatile("" : : "r"(local) : "memory");
}

static void churn(void *unused) {
  (void)unused;
  for (int i = 0; i < 1200; i++) ((struct node *)tine_new(type))->value = -1;
}

// The locals lie in a fake frame, beside uninitialised words, some of which reach the heap.
static void hold_locals_across(void (*action)(void *)) {
  struct node *locals[COUNT];
  long unset[COUNT];
  escape(unset);
  long *volatile copy = tine_malloc(sizeof unset);
  tine_copy(copy, unset, sizeof unset);
  for (long i = 0; i < COUNT; i++) (locals[i] = tine_new(type))->value = i;
  escape(locals);
  action(nullptr);
  for (long i = 0; i < COUNT; i++)
    if (locals[i]->value != i) abort();
}

static void *run_thread(void *unused) {
  hold_locals_across(churn);
  return unused;
}

static void suspend(void *unused) {
  (void)unused;
  swapcontext(&coroutine_context, &main_context);
}

static void resume(void *unused) {
  (void)unused;
  swapcontext(&main_context, &coroutine_context);
}

static void yield(void *unused) {
  churn(unused);
  tine_switch_stack(coroutine_stack, suspend, nullptr);
}

static void run_coroutine(void) {
  hold_locals_across(yield);
}

static void use_a_coroutine(void *unused) {
  void *memory = malloc(STACK_BYTES);
  coroutine_stack = tine_add_stack(memory, STACK_BYTES);
  getcontext(&coroutine_context);
  coroutine_context.uc_stack = (stack_t){.ss_sp = memory, .ss_size = STACK_BYTES};
  coroutine_context.uc_link = &main_context;
  makecontext(&coroutine_context, run_coroutine, 0);
  tine_switch_stack(nullptr, resume, nullptr);
  churn(unused);
  tine_switch_stack(nullptr, resume, nullptr);
  tine_remove_stack(coroutine_stack);
  free(memory);
}

static void release(void *object, void *block) {
  (void)object;
  free(block);
}

int main(int argument_count, char **arguments) {
  long unset;
  escape(&unset);
  tine_set_option("stress", "400");
  tine_set_option("verify", "on");
  type = TINE_STRUCT(struct node, next);
  // At exit, only the heap and the table of finalizers point at these blocks.
  owner = tine_new(type);
  owner->value = (long)malloc(100);
  tine_set_finalizer(owner, release, malloc(200));

  pthread_t thread;
  pthread_create(&thread, nullptr, run_thread, nullptr);
  hold_locals_across(churn);
  pthread_join(thread, nullptr);
  hold_locals_across(use_a_coroutine);

  tine_prefork();
  pid_t child = fork();
  hold_locals_across(churn);
  // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): memcheck must report it.
  if (argument_count > 1 && unset == 42) puts(arguments[1]);
  int status = 0;
  return child < 0 || (child && waitpid(child, &status, 0) != child) || status;
}
