#include "trace/coroutines.h"

#include "mutator/thread.h"
#include "platform/cpu.h"
#include "platform/tools.h"
#include "support/arena.h"
#include "support/range_set.h"
#include "support/report.h"

struct tine_stack {
  struct range range;
  // Its frames lie above this. Only the thread that runs on it stores here.
  volatile uintptr_t in_use_from;
  void *fake_stack; // AddressSanitizer's, when it was last left.
  tine_stack *next, *previous;
};

static struct range_set ranges;
static tine_stack *stacks, *spare_stacks;

tine_stack *coroutines_add(struct range range) {
  if (range_set_floor(&ranges, range.end - 1).end > range.start) {
    report_error("the stack at %p overlaps one that was added before", (void *)range.start);
    return nullptr;
  }
  if (!spare_stacks) spare_stacks = arena_allocate(sizeof *spare_stacks);
  tine_stack *stack = spare_stacks;
  if (!stack || !range_set_add(&ranges, range)) {
    report_error("out of memory while adding a stack");
    return nullptr;
  }
  spare_stacks = stack->next;
  *stack = (tine_stack){.range = range, .in_use_from = range.start, .next = stacks};
  if (stacks) stacks->previous = stack;
  return stacks = stack;
}

void coroutines_remove(tine_stack *stack) {
  range_set_remove_within(&ranges, stack->range);
  *(stack->previous ? &stack->previous->next : &stacks) = stack->next;
  if (stack->next) stack->next->previous = stack->previous;
  stack->next = spare_stacks;
  spare_stacks = stack;
}

READS_ANY_MEMORY NOINLINE void coroutines_switch(tine_stack *from, void (*switch_away)(void *),
                                                 void *argument) {
  struct cpu_registers registers;
  cpu_save_registers(&registers);
  uintptr_t pointer = cpu_get_stack_pointer();
  if (from && !range_contains(from->range, pointer))
    report_fatal("tine_switch_stack: the caller is not running on the stack that it names");
  if (from) from->fake_stack = tools_get_fake_stack();
  if (from) from->in_use_from = pointer;
  switch_away(argument);
  if (from) from->in_use_from = from->range.start;
  __asm__ volatile("" : : "m"(registers), "m"(argument)); // Both stay in this frame until now.
}

struct range coroutines_find_stack(uintptr_t address) {
  struct range range = range_set_floor(&ranges, address);
  return range_contains(range, address) ? range : (struct range){0};
}

// Below a thread's pointer lie dead frames, or the collector's own, which change during the pause.
static uintptr_t find_lowest_frame(const tine_stack *stack) {
  if (stack->in_use_from != stack->range.start) return stack->in_use_from;
  EACH_THREAD(thread)
    if (range_contains(stack->range, thread->stack_pointer)) return thread->stack_pointer;
  return stack->range.start;
}

void coroutines_each_in_use(void (*visit)(struct range, void *), void *context) {
  for (const tine_stack *stack = stacks; stack; stack = stack->next) {
    struct range frames = {find_lowest_frame(stack), stack->range.end};
    visit(frames, context);
    tools_each_fake_frame(stack->fake_stack, frames, visit, context);
  }
}
