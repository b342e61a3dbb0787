// The primitives from which nodes are written: child evaluation, guards and local variables. This
// is the only file that distinguishes the interpreter from compiled code.
#pragma once

#include "jit.h"
#include "specialise.h"

#ifndef SPRIG_COMPILED

constexpr bool is_compiled = false;

#define NODE_FUNCTION
#define ORIGINAL(object) ((typeof_unqual(*(object)) *)(object))
#define FOR_EACH_CHILD(node, index, ...)                                                           \
  for (int index = 0; index < (node)->child_count; index++) __VA_ARGS__

INLINE bool guard(bool condition) {
  return __builtin_expect(condition, true);
}

INLINE struct frame *get_heap_frame(activation *frame) {
  return frame;
}
INLINE struct frame *get_outer_frame(activation *frame) {
  return frame->outer;
}

INLINE value load_local(const struct node *node, activation *frame) {
  value v = frame->slots[node->slot];
  TINE_KEEP_ALIVE(frame);
  return v;
}
INLINE void store_local(const struct node *node, activation *frame, value v) {
  if (is_int(v))
    frame->slots[node->slot] = v; // Not a reference, so it needs no write barrier.
  else
    TINE_WRITE(frame->slots[node->slot], v);
  TINE_KEEP_ALIVE(frame);
}

// The interpreter boxes every float.
INLINE bool try_store_unboxed(const struct node *, activation *, struct operand) {
  return false;
}
INLINE value return_float(const struct node *node, activation *, double number) {
  current_line = node->line;
  return new_float(number);
}
INLINE struct operand evaluate_operand(const struct node *node, activation *frame) {
  return (struct operand){.value = node->evaluate(node, frame)};
}

#else

constexpr bool is_compiled = true;

#define NODE_FUNCTION INLINE

// Compiled code reads constant copies of nodes and annotations. Slow paths rewrite the originals.
#define ORIGINAL(object) ((object)->original)

// The compiler inlines before it unrolls, so a loop would leave each child an indirect call.
// clang-format off
#define FOR_EACH_CHILD(node, index, ...) do { \
    int index = 0; \
    REPEAT_4(REPEAT_4(if (index == (node)->child_count) break; __VA_ARGS__ index++;)) \
    for (; index < (node)->child_count; index++) __VA_ARGS__ \
  } while (false)
#define REPEAT_4(...) __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__
// clang-format on
static_assert(MAX_INLINED_CHILDREN == 4 * 4);

// The generated source defines this. It is true under --jit-fail-guards.
static const bool injects_guard_failures;

INLINE bool guard(bool condition) {
  return __builtin_expect(condition && !(injects_guard_failures && jit_should_fail_guard()), true);
}

// A stack-allocated frame, which the compiler's scalar replacement turns into registers.
struct virtual_frame {
  struct frame *heap_frame; // Holds the STORAGE_HEAP slots. Null if nothing needs it.
  struct frame *outer;
  double unboxed; // The result of the node that last returned UNBOXED.
};

// An array of operands follows the frame. A flexible array member would prevent scalar replacement.
INLINE struct operand *get_register(activation *frame, int slot) {
  return (struct operand *)(frame + 1) + slot;
}

INLINE struct frame *get_heap_frame(activation *frame) {
  return frame->heap_frame;
}
INLINE struct frame *get_outer_frame(activation *frame) {
  return frame->outer;
}

INLINE value load_local(const struct node *node, activation *frame) {
  if (node->storage == STORAGE_HEAP) return frame->heap_frame->slots[node->slot];
  if (node->storage == STORAGE_UNBOXED) frame->unboxed = get_register(frame, node->slot)->unboxed;
  return get_register(frame, node->slot)->value;
}
INLINE void store_local(const struct node *node, activation *frame, value v) {
  if (node->storage == STORAGE_HEAP)
    TINE_WRITE(frame->heap_frame->slots[node->slot], v);
  else
    get_register(frame, node->slot)->value = v;
}

// A node with `produces_float` may return UNBOXED. The float is boxed only if it escapes.
INLINE bool try_store_unboxed(const struct node *node, activation *frame, struct operand operand) {
  if (node->storage != STORAGE_UNBOXED) return false;
  get_register(frame, node->slot)->value = operand.value;
  get_register(frame, node->slot)->unboxed = operand.unboxed;
  return true;
}
INLINE value return_float(const struct node *, activation *frame, double number) {
  frame->unboxed = number;
  return UNBOXED;
}
INLINE struct operand evaluate_operand(const struct node *node, activation *frame) {
  value v = node->evaluate(node, frame);
  return (struct operand){v, node->produces_float ? frame->unboxed : 0};
}

#endif

// In the next three functions, `operand` is the result of evaluate_operand on `source`.
INLINE bool is_unboxed(const struct node *source, struct operand operand) {
  return is_compiled && source->produces_float && operand.value == UNBOXED;
}

INLINE value box_operand(const struct node *source, struct operand operand) {
  if (!is_unboxed(source, operand)) return operand.value;
  current_line = source->line;
  return new_float(operand.unboxed);
}

// Stores the operand in `*number` if it is a float, or an integer and `accepts_int` is true.
INLINE bool unbox_operand(const struct node *source, struct operand operand, bool accepts_int,
                          double *number) {
  if (is_unboxed(source, operand))
    *number = operand.unboxed;
  else if (has_kind(operand.value, KIND_FLOAT))
    *number = ((struct boxed_float *)operand.value)->number;
  else if (accepts_int && is_int(operand.value))
    *number = (double)to_int(operand.value);
  else
    return false;
  return true;
}

INLINE value evaluate(const struct node *node, activation *frame) {
  return box_operand(node, evaluate_operand(node, frame));
}

// Follows an access at an index that is a field of a node, and so a constant in compiled code.
INLINE void keep_indexed_object_alive(const void *object) {
  if (!is_compiled) TINE_KEEP_ALIVE(object);
}

INLINE const struct node *get_child(const struct node *node, int index) {
  struct node *const *children = node->children;
  const struct node *child = children[index];
  keep_indexed_object_alive(children);
  return child;
}

INLINE value evaluate_child(const struct node *node, int index, activation *frame) {
  return evaluate(get_child(node, index), frame);
}

INLINE bool is_cached(const struct annotation *annotation, value v) {
  const struct cache_entry *entry = annotation->cache;
#pragma GCC unroll 8
  for (int i = 0; i < annotation->cache_length; i++, entry = entry->next)
    if (matches_entry(v, entry)) return true;
  return false;
}

// Fails at the line of `node` unless `v` satisfies `annotation`, which may be null.
INLINE void check_type(const struct node *node, const struct annotation *annotation, value v) {
  if (!annotation || (annotation->allows_nil && v == NIL)) return;
  if (!guard(is_cached(annotation, v)))
    specialise_type_check(ORIGINAL(node), ORIGINAL(annotation), v);
}

INLINE struct frame *new_frame(struct frame *outer, int slot_count) {
  struct frame *frame = tine_new_array(types.frame, 1 + slot_count);
  TINE_WRITE(frame->outer, outer);
  return frame;
}

INLINE value run_function_body(const struct node *body, activation *frame) {
  int depth = call_depth;
  if (depth > MAX_CALL_DEPTH || (const char *)__builtin_stack_address() < stack_limit)
    fail_stack_overflow();
  call_depth = depth + 1;
  value result = evaluate(body, frame);
  call_depth = depth;
  return result;
}
