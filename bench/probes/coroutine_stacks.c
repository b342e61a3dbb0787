// Usage: coroutine_stacks COROUTINE_COUNT FRAME_BYTES ALLOCATION_COUNT
// Allocates beside coroutines that are suspended about FRAME_BYTES deep, resuming one at a time.
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "interval.h"

enum { ALLOCATIONS_PER_SWITCH = 10000 };

struct coroutine {
  ucontext_t context;
  tine_stack *stack;
};

static ucontext_t main_context;
static struct coroutine *coroutines, *starting;
static long frame_bytes;

static void switch_to_main(void *coroutine) {
  swapcontext(&((struct coroutine *)coroutine)->context, &main_context);
}

static void switch_to_coroutine(void *coroutine) {
  swapcontext(&main_context, &((struct coroutine *)coroutine)->context);
}

[[gnu::noinline]] static void yield_under_frame(struct coroutine *self) {
  volatile char *frame = __builtin_alloca(frame_bytes);
  frame[0] = 0;
  tine_switch_stack(self->stack, switch_to_main, self);
}

static void run_coroutine(void) {
  struct coroutine *self = starting;
  for (;;) {
    void **volatile object = tine_malloc(32);
    object[1] = self;
    yield_under_frame(self);
    if (object[1] != self) errx(1, "coroutine %td lost its object", self - coroutines);
  }
}

static void start_coroutine(struct coroutine *coroutine, char *stack, size_t stack_bytes) {
  starting = coroutine;
  getcontext(&coroutine->context);
  coroutine->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = stack_bytes};
  makecontext(&coroutine->context, run_coroutine, 0);
  coroutine->stack = tine_add_stack(stack, stack_bytes);
  tine_switch_stack(nullptr, switch_to_coroutine, coroutine);
}

int main(int argc, char **argv) {
  if (argc != 4) errx(2, "usage: coroutine_stacks COROUTINE_COUNT FRAME_BYTES ALLOCATION_COUNT");
  long coroutine_count = atol(argv[1]), allocation_count = atol(argv[3]);
  frame_bytes = atol(argv[2]);
  long stack_bytes = (frame_bytes + 16384) & -4096;
  char *stacks = mmap(nullptr, coroutine_count * stack_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  coroutines = calloc(coroutine_count, sizeof *coroutines);
  if (stacks == MAP_FAILED || !coroutines) err(1, "cannot allocate %ld stacks", coroutine_count);
  for (long i = coroutine_count; i--;)
    start_coroutine(&coroutines[i], stacks + i * stack_bytes, stack_bytes);

  const tine_type *type = tine_define_type(&(tine_layout){.name = "leaf", .size_bytes = 32});
  struct interval interval = start_interval();
  for (long i = 0; i < allocation_count; i++) {
    ((volatile long *)tine_new(type))[1] = -1;
    if (i % ALLOCATIONS_PER_SWITCH == 0)
      tine_switch_stack(nullptr, switch_to_coroutine,
                        &coroutines[i / ALLOCATIONS_PER_SWITCH % coroutine_count]);
  }
  putchar('{');
  print_interval(&interval);
  puts("}");
}
