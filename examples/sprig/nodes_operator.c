// Operator nodes. A binary node specialises to the types of its operands.
#include "frame.h"
#include "operators.h"

INLINE bool is_compared_by_identity(value v) {
  return is_object(v) ? get_kind(v) >= KIND_LIST : !is_int(v);
}

// With constant `operation` and `types`, this reduces to one guard and one operation.
INLINE value evaluate_specialised(const struct node *node, activation *frame,
                                  enum operation operation, enum operand_types types) {
  const struct node *first = node->first, *second = node->second;
  struct operand left = {}, right = {};
  if (types == TYPES_INT_LOCAL_AND_CONSTANT && !is_compiled)
    left.value = load_local(first, frame), right.value = second->constant;
  else
    left = evaluate_operand(first, frame), right = evaluate_operand(second, frame);

  bool are_ints = is_int(left.value & right.value);
  value result;
  if (types != TYPES_FLOATS && types != TYPES_STRINGS && guard(are_ints) &&
      guard(apply_to_ints(operation, left.value, right.value, &result)))
    return result;

  bool accepts_int = types == TYPES_NUMBERS;
  double a = 0, b = 0;
  if ((types == TYPES_FLOATS || (accepts_int && !are_ints)) &&
      guard(unbox_operand(first, left, accepts_int, &a) &&
            unbox_operand(second, right, accepts_int, &b)))
    return operation >= OP_LESS ? from_bool(COMPARE(operation, a, b))
                                : return_float(node, frame, apply_to_floats(operation, a, b));

  if (types == TYPES_STRINGS &&
      guard(has_kind(left.value, KIND_STRING) && has_kind(right.value, KIND_STRING)))
    return from_bool(strings_equal((struct string *)left.value, (struct string *)right.value) ==
                     (operation == OP_EQUAL));

  if (types != TYPES_ANY) return specialise_operation(ORIGINAL(node), left, right);
  value left_value = box_operand(first, left), right_value = box_operand(second, right);
  if (operation >= OP_EQUAL && is_compared_by_identity(right_value))
    return from_bool((left_value == right_value) == (operation == OP_EQUAL));
  return apply_operation(ORIGINAL(node), left_value, right_value);
}

// clang-format off
#define FOR_EACH_OPERATION(DO) \
  DO(ADD) DO(SUBTRACT) DO(MULTIPLY) DO(DIVIDE) DO(REMAINDER) \
  DO(LESS) DO(LESS_EQUAL) DO(GREATER) DO(GREATER_EQUAL) DO(EQUAL) DO(NOT_EQUAL)
#define FOR_EACH_TYPES(DO, op) \
  DO(op, INTS) DO(op, INT_LOCAL_AND_CONSTANT) DO(op, FLOATS) DO(op, NUMBERS) \
  DO(op, STRINGS) DO(op, ANY)
#define DEFINE_NODE(op, types) \
  NODE_FUNCTION value evaluate_##op##_##types(const struct node *node, activation *frame) { \
    return evaluate_specialised(node, frame, OP_##op, TYPES_##types); \
  }
#define LIST_NODE(op, types) [OP_##op][TYPES_##types] = evaluate_##op##_##types,
#define DEFINE_NODES(op) FOR_EACH_TYPES(DEFINE_NODE, op)
#define LIST_NODES(op) FOR_EACH_TYPES(LIST_NODE, op)

FOR_EACH_OPERATION(DEFINE_NODES)
#ifndef SPRIG_COMPILED
evaluate_fn *const operator_specialisations[OPERATION_COUNT][OPERAND_TYPES_COUNT] = {
    FOR_EACH_OPERATION(LIST_NODES)};
#endif
// clang-format on

NODE_FUNCTION value evaluate_operation(const struct node *node, activation *frame) {
  struct operand left = evaluate_operand(node->first, frame);
  struct operand right = evaluate_operand(node->second, frame);
  return specialise_operation(ORIGINAL(node), left, right);
}

NODE_FUNCTION value evaluate_negate(const struct node *node, activation *frame) {
  struct operand operand = evaluate_operand(node->first, frame);
  double number = 0;
  if (node->produces_float && guard(unbox_operand(node->first, operand, false, &number)))
    return return_float(node, frame, -number);
  value result;
  if (guard(is_int(operand.value) &&
            apply_to_ints(OP_SUBTRACT, from_int(0), operand.value, &result)))
    return result;
  return specialise_negate(ORIGINAL(node), operand);
}

NODE_FUNCTION value evaluate_not(const struct node *node, activation *frame) {
  return from_bool(!is_true(evaluate(node->first, frame)));
}

NODE_FUNCTION value evaluate_and(const struct node *node, activation *frame) {
  value left = evaluate(node->first, frame);
  return is_true(left) ? evaluate(node->second, frame) : left;
}

NODE_FUNCTION value evaluate_or(const struct node *node, activation *frame) {
  value left = evaluate(node->first, frame);
  return is_true(left) ? left : evaluate(node->second, frame);
}

NODE_FUNCTION value evaluate_is(const struct node *node, activation *frame) {
  value v = evaluate(node->first, frame), type = evaluate(node->second, frame);
  if (has_kind(type, KIND_CLASS) && ((struct class *)type)->instance_kind != KIND_PROXY)
    return from_bool(get_class(v) == (struct class *)type);
  current_line = node->line;
  return from_bool(has_type(v, type));
}

NODE_FUNCTION value evaluate_as(const struct node *node, activation *frame) {
  value v = evaluate(node->first, frame), type = evaluate(node->second, frame);
  current_line = node->line;
  return new_proxy(v, type);
}
