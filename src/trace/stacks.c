#include "trace/stacks.h"

#include "platform/cpu.h"
#include "platform/memory.h"
#include "platform/threads.h"
#include "platform/tools.h"

constexpr size_t MAX_SWITCHED_STACK_BYTES = 1024 * MIB;
constexpr size_t STALE_STACK_BYTES = 2 * KIB;

static bool is_on_switched_stack(const struct thread *thread, struct range *frames) {
  const volatile uintptr_t *variable = thread->switched_stack_end_variable;
  *frames =
      (struct range){thread->stack_pointer, variable ? *variable : thread->switched_stack_end};
  return frames->end != thread->stack.range.end &&
         frames->end - frames->start < MAX_SWITCHED_STACK_BYTES && memory_is_readable(*frames);
}

// A stack that no one registered may reach to the end of its mapping.
static uintptr_t find_unknown_stack_end(uintptr_t pointer) {
  struct object object = object_find(pointer);
  return object.address ? object.address + object.size_bytes : memory_find_mapping_end(pointer);
}

static void visit_fake_frame(struct range frame, void *visitor) {
  visit_words(visitor, frame);
}

static void visit_frames(tine_visitor *visitor, struct range frames, void *fake_stack) {
  visit_words(visitor, frames);
  tools_each_fake_frame(fake_stack, frames, visit_fake_frame, visitor);
}

struct own_stack_visit {
  tine_visitor *visitor;
  void *fake_stack;
};

static void visit_own_frames(struct range frames, void *context) {
  const struct own_stack_visit *visit = context;
  visit_frames(visit->visitor, frames, visit->fake_stack);
}

size_t stacks_visit(struct thread *thread, struct range registered, tine_visitor *visitor) {
  uintptr_t pointer = thread->stack_pointer;
  struct range frames = {pointer, thread->stack.range.end};
  bool scans_own_stack = true; // Where the thread left its own stack is not known.
  if (range_contains(thread->signal_stack, pointer)) {
    frames.end = thread->signal_stack.end;
  } else if (range_contains(registered, pointer)) {
    frames.end = registered.end;
  } else if (os_stack_contains(&thread->stack, pointer) || is_on_switched_stack(thread, &frames)) {
    scans_own_stack = false; // A client that switches stacks reports those that it left.
  } else {
    frames.end = find_unknown_stack_end(pointer);
    if (heap_contains(pointer)) tine_visit_pinned(visitor, (void *)pointer);
  }
  visit_frames(visitor, frames, thread->fake_stack);
  if (scans_own_stack)
    os_stack_each_readable(&thread->stack, visit_own_frames,
                           &(struct own_stack_visit){visitor, thread->own_fake_stack});
  return frames.end - frames.start;
}

READS_ANY_MEMORY NOINLINE void stacks_clear_stale_words(void) {
  char stale_words[STALE_STACK_BYTES];
  explicit_bzero(stale_words, sizeof stale_words);
}
