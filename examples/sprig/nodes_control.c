// Nodes for control flow. `return x` has no node of its own: it is the expression x.
#include "frame.h"

NODE_FUNCTION value execute_block(const struct node *node, activation *frame) {
  FOR_EACH_CHILD(node, i, {
    value completion = evaluate_child(node, i, frame);
    if (completion != PROCEED) return completion;
  });
  return PROCEED;
}

NODE_FUNCTION value execute_expression(const struct node *node, activation *frame) {
  evaluate_operand(node->first, frame);
  return PROCEED;
}

NODE_FUNCTION value execute_if(const struct node *node, activation *frame) {
  if (is_true(evaluate(node->first, frame))) return evaluate(node->second, frame);
  return node->third ? evaluate(node->third, frame) : PROCEED;
}

// Starts the next iteration, or returns false if there is none.
INLINE bool advance_loop(const struct node *node, activation *frame, enum loop_kind kind,
                         struct iterator *iterator) {
  if (kind == LOOP_WHILE) return is_true(evaluate(node->first, frame));
  if (iterator->index >= (kind == LOOP_RANGE ? iterator->end : (int64_t)iterator->list->length))
    return false;
  int64_t index = iterator->index++;
  store_local(node, frame, kind == LOOP_RANGE ? from_int(index) : list_get(iterator->list, index));
  return true;
}

// Each iteration is an opportunity for on-stack replacement: from the interpreter to compiled code,
// or from compiled code to a newer version. In compiled code only the outermost loop has a unit.
INLINE value run_loop(const struct node *node, activation *frame, enum loop_kind kind,
                      struct iterator *iterator) {
  for (;;) {
    if (is_compiled && node->unit && node->unit->version != node->version) return REPLACED;
    if (!is_compiled && node->unit && jit_count_execution(node->unit))
      return jit_run_loop(node->unit, get_heap_frame(frame), *iterator);
    if (!advance_loop(node, frame, kind, iterator)) return PROCEED;
    value completion = evaluate(node->third, frame);
    if (completion != PROCEED && completion != CONTINUE)
      return completion == BREAK ? PROCEED : completion;
  }
}

NODE_FUNCTION value execute_while(const struct node *node, activation *frame) {
  return run_loop(node, frame, LOOP_WHILE, &(struct iterator){});
}

NODE_FUNCTION value execute_for_range(const struct node *node, activation *frame) {
  value start = evaluate(node->first, frame), end = evaluate(node->second, frame);
  if (!is_int(start & end)) {
    current_line = node->line;
    fail("a range must be of Int, not %s", get_type_name(is_int(start) ? end : start));
  }
  struct iterator iterator = {.index = to_int(start), .end = to_int(end)};
  return run_loop(node, frame, LOOP_RANGE, &iterator);
}

NODE_FUNCTION value execute_for_each(const struct node *node, activation *frame) {
  value source = evaluate(node->first, frame);
  if (!has_kind(source, KIND_LIST)) {
    current_line = node->line;
    if (!has_kind(source, KIND_MAP)) fail("cannot loop over %s", get_type_name(source));
    source = (value)map_keys((struct map *)source);
  }
  return run_loop(node, frame, LOOP_EACH, &(struct iterator){.list = (struct list *)source});
}

// A function that calls setjmp cannot be inlined, so in compiled code `frame` stays in memory here,
// where longjmp preserves it. `used` keeps GCC from making the calls direct too late to inline
// them.
[[gnu::used]] static value run_try(const struct node *node, activation *frame) {
  struct handler handler;
  handler.outer = innermost_handler;
  handler.call_depth = call_depth;
  if (setjmp(handler.jump) == 0) {
    innermost_handler = &handler;
    value completion = evaluate(node->first, frame);
    innermost_handler = handler.outer;
    return completion;
  }
  store_local(node, frame, catch_error(&handler));
  return evaluate(node->second, frame);
}

NODE_FUNCTION value execute_try(const struct node *node, activation *frame) {
  return run_try(node, frame);
}
