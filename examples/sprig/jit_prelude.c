// The start of every generated source file: the interpreter's nodes, and the entry and exit
// sequences of a compiled unit. The build preprocesses this file and embeds it in the executable.
#define SPRIG_COMPILED

// NOLINTBEGIN(bugprone-suspicious-include): inlining needs the definitions.
#include "nodes_call.c"
#include "nodes_control.c"
#include "nodes_data.c"
#include "nodes_operator.c"
// NOLINTEND(bugprone-suspicious-include)

struct live_variable {
  int slot;
  enum storage storage;
  bool is_assigned;
};

struct compiled_unit {
  const struct node *root;
  const struct live_variable *live_variables;
  int live_count, slot_count;
  bool needs_heap_frame;
};

INLINE value enter_function(const struct compiled_unit *unit, activation *frame,
                            const struct function *function, const value *arguments) {
  frame->outer = function->outer;
  frame->heap_frame = unit->needs_heap_frame ? new_frame(frame->outer, unit->slot_count) : nullptr;
#pragma GCC unroll 64
  for (int i = 0; i < unit->live_count; i++) {
    if (unit->needs_heap_frame && unit->live_variables[i].storage == STORAGE_HEAP)
      TINE_WRITE(frame->heap_frame->slots[i], arguments[i]);
    else
      get_register(frame, i)->value = arguments[i];
  }
  if (unit->needs_heap_frame) TINE_KEEP_ALIVE(frame->heap_frame);
  return run_function_body(unit->root, frame);
}

// On-stack replacement: moves the live variables from the interpreter's frame to registers, runs
// the loop from its current iteration, and moves them back.
INLINE value enter_loop(const struct compiled_unit *unit, activation *frame,
                        struct frame *heap_frame, struct iterator *saved_iterator) {
  frame->heap_frame = heap_frame;
  frame->outer = heap_frame->outer;
#pragma GCC unroll 64
  for (int i = 0; i < unit->live_count; i++) {
    const struct live_variable *variable = &unit->live_variables[i];
    get_register(frame, variable->slot)->value = heap_frame->slots[variable->slot];
    // The initial value must not stay reachable while the loop runs.
    if (variable->is_assigned) heap_frame->slots[variable->slot] = NIL;
  }
  struct iterator iterator = *saved_iterator;
  value completion = run_loop(unit->root, frame, unit->root->loop_kind, &iterator);
  saved_iterator->index = iterator.index;
#pragma GCC unroll 64
  for (int i = 0; i < unit->live_count; i++) {
    const struct live_variable *variable = &unit->live_variables[i];
    if (!variable->is_assigned) continue;
    value v = get_register(frame, variable->slot)->value;
    if (variable->storage == STORAGE_UNBOXED && v == UNBOXED)
      v = new_float(get_register(frame, variable->slot)->unboxed);
    TINE_WRITE(heap_frame->slots[variable->slot], v);
  }
  TINE_KEEP_ALIVE(heap_frame);
  return completion;
}
