// Nodes for calls, fields and methods.
#include "frame.h"
#include "intrinsics.h"

NODE_FUNCTION value evaluate_function(const struct node *node, activation *frame) {
  current_line = node->line;
  return (value)new_function(node->code, get_heap_frame(frame));
}

// `arguments` is an array on the C stack, which tine scans without any registration.
INLINE void evaluate_arguments(const struct node *node, activation *frame, value *arguments) {
  FOR_EACH_CHILD(node, i, { arguments[i] = evaluate_child(node, i, frame); });
}

INLINE value invoke_function(const struct node *node, value callee, const value *arguments) {
  const struct function *function = (struct function *)callee;
  current_line = node->line;
  return function->code->entry(function, arguments);
}

NODE_FUNCTION value evaluate_call(const struct node *node, activation *frame) {
  value callee = evaluate(node->first, frame), arguments[1 + node->child_count];
  evaluate_arguments(node, frame, arguments);
  return specialise_call(ORIGINAL(node), callee, arguments);
}

NODE_FUNCTION value call_any(const struct node *node, activation *frame) {
  value callee = evaluate(node->first, frame), arguments[1 + node->child_count];
  evaluate_arguments(node, frame, arguments);
  current_line = node->line;
  return call_value(callee, arguments, node->child_count);
}

NODE_FUNCTION value call_function(const struct node *node, activation *frame) {
  value callee = evaluate(node->first, frame), arguments[1 + node->child_count];
  evaluate_arguments(node, frame, arguments);
  if (guard(has_kind(callee, KIND_FUNCTION) &&
            ((struct function *)callee)->code->parameter_count == node->child_count))
    return invoke_function(node, callee, arguments);
  return specialise_call(ORIGINAL(node), callee, arguments);
}

NODE_FUNCTION value call_constructor(const struct node *node, activation *frame) {
  value callee = evaluate(node->first, frame), arguments[1 + node->child_count];
  evaluate_arguments(node, frame, arguments);
  if (!guard(callee == node->constant)) return specialise_call(ORIGINAL(node), callee, arguments);
  struct annotation *const *annotations = node->argument_annotations;
#pragma GCC unroll 16
  for (int i = 0; i < node->child_count; i++) check_type(node, annotations[i], arguments[i]);
  keep_indexed_object_alive(annotations);
  current_line = node->line;
  return new_instance((struct class *)node->constant, arguments, node->child_count);
}

enum numeric_function { NUMERIC_SQRT, NUMERIC_FLOAT, NUMERIC_INT };

INLINE value call_numeric(const struct node *node, activation *frame,
                          enum numeric_function function) {
  value callee = evaluate(node->first, frame);
  const struct node *source = node->children[0];
  struct operand operand = evaluate_operand(source, frame);
  double number = 0;
  if (guard(callee == node->constant && unbox_operand(source, operand, true, &number))) {
    if (function == NUMERIC_SQRT) return return_float(node, frame, __builtin_sqrt(number));
    if (function == NUMERIC_FLOAT) return return_float(node, frame, number);
    if (is_int(operand.value)) return operand.value;
    if (truncates_to_int(number)) return from_int((int64_t)number);
  }
  return specialise_call(ORIGINAL(node), callee, (value[]){box_operand(source, operand)});
}

NODE_FUNCTION value call_sqrt(const struct node *node, activation *frame) {
  return call_numeric(node, frame, NUMERIC_SQRT);
}
NODE_FUNCTION value call_float(const struct node *node, activation *frame) {
  return call_numeric(node, frame, NUMERIC_FLOAT);
}
NODE_FUNCTION value call_int(const struct node *node, activation *frame) {
  return call_numeric(node, frame, NUMERIC_INT);
}

// Returns null if the inline cache of `node` has no member with `role` for `receiver`.
INLINE const struct member *find_cached_member(const struct node *node, value receiver,
                                               enum role role) {
  const struct cache_entry *entry = node->cache;
#pragma GCC unroll 8
  for (int i = 0; i < node->cache_length; i++, entry = entry->next)
    if (entry->member.role == role && guard(matches_entry(receiver, entry))) return &entry->member;
  return nullptr;
}

NODE_FUNCTION value evaluate_field(const struct node *node, activation *frame) {
  value receiver = evaluate(node->first, frame);
  const struct member *field = find_cached_member(node, receiver, MEMBER_FIELD);
  if (!field) return specialise_get_field(ORIGINAL(node), receiver);
  return load_field(receiver, field->field_index, is_compiled && node->cache_length == 1);
}

NODE_FUNCTION value execute_set_field(const struct node *node, activation *frame) {
  value receiver = evaluate(node->first, frame), v = evaluate(node->third, frame);
  const struct member *field = find_cached_member(node, receiver, MEMBER_FIELD);
  if (field) {
    check_type(node, field->annotation, v);
    store_field(receiver, field->field_index, is_compiled && node->cache_length == 1, v);
  } else {
    specialise_set_field(ORIGINAL(node), receiver, v);
  }
  return PROCEED;
}

// If `is_hit`, calls `intrinsic`, or `method` if that is null. Otherwise takes the slow path.
INLINE value call_method(const struct node *node, activation *frame, value receiver, bool is_hit,
                         const struct function *method, builtin_fn *intrinsic) {
  struct bound_method bound = {(value)method, receiver};
  if (!is_hit) bound = specialise_method_call(ORIGINAL(node), receiver);
  value arguments[1 + node->child_count];
  arguments[0] = bound.receiver;
  evaluate_arguments(node, frame, arguments + 1);
  if (is_hit && !intrinsic) return invoke_function(node, bound.callee, arguments);
  current_line = node->line;
  if (is_hit) return intrinsic(arguments, 1 + node->child_count);
  return call_bound(bound.callee, arguments, 1 + node->child_count);
}

INLINE value call_cached_method(const struct node *node, activation *frame, value receiver) {
  const struct member *member = find_cached_member(node, receiver, MEMBER_METHOD);
  return call_method(node, frame, receiver, member, member ? member->method : nullptr, nullptr);
}

NODE_FUNCTION value evaluate_method_call(const struct node *node, activation *frame) {
  return call_cached_method(node, frame, evaluate(node->first, frame));
}

NODE_FUNCTION value call_proxy_method(const struct node *node, activation *frame) {
  value receiver = evaluate(node->first, frame);
  if (find_cached_member(node, receiver, MEMBER_DELEGATED))
    receiver = ((struct proxy *)receiver)->target;
  return call_cached_method(node, frame, receiver);
}

INLINE value call_intrinsic_method(const struct node *node, activation *frame, enum kind kind,
                                   builtin_fn *intrinsic) {
  value receiver = evaluate(node->first, frame);
  return call_method(node, frame, receiver, guard(has_kind(receiver, kind)), nullptr, intrinsic);
}

NODE_FUNCTION value call_string_length(const struct node *node, activation *frame) {
  return call_intrinsic_method(node, frame, KIND_STRING, builtin_string_length);
}
NODE_FUNCTION value call_list_length(const struct node *node, activation *frame) {
  return call_intrinsic_method(node, frame, KIND_LIST, builtin_list_length);
}
NODE_FUNCTION value call_list_push(const struct node *node, activation *frame) {
  return call_intrinsic_method(node, frame, KIND_LIST, builtin_list_push);
}
