// The generic call protocol, and the interpreter's function entry.
#include "frame.h"

value interpret_function(const struct function *function, const value *arguments) {
  const struct code *code = function->code;
  if (code->body->unit && jit_count_execution(code->body->unit))
    return code->entry(function, arguments);
  struct frame *frame = new_frame(function->outer, code->slot_count);
  for (int i = 0; i < code->parameter_count; i++) TINE_WRITE(frame->slots[i], arguments[i]);
  TINE_KEEP_ALIVE(frame);
  return run_function_body(code->body, frame);
}

value enter_builtin(const struct function *function, const value *arguments) {
  return function->code->builtin(arguments, function->code->parameter_count);
}

static void check_argument_count(value name, int expected, int count) {
  if (count != expected)
    fail("%s takes %d argument%s, not %d", get_symbol_name(name), expected,
         expected == 1 ? "" : "s", count);
}

static value call_class(const struct class *class, const value *arguments, int count) {
  if (class->constructor != NIL) return call_value(class->constructor, arguments, count);
  if (!class->instance_type) fail("cannot call %s", get_symbol_name(class->name));
  check_argument_count(class->name, (int)class->field_annotations->length, count);
  static const struct node call_site = {}; // Errors keep the line that the caller set.
  for (int i = 0; i < count; i++)
    check_type(&call_site, (struct annotation *)list_get(class->field_annotations, i),
               arguments[i]);
  return new_instance(class, arguments, count);
}

value call_value(value callee, const value *arguments, int count) {
  if (has_kind(callee, KIND_CLASS)) return call_class((struct class *)callee, arguments, count);
  if (!has_kind(callee, KIND_FUNCTION))
    fail("cannot call a value of type %s", get_type_name(callee));
  const struct function *function = (struct function *)callee;
  const struct code *code = function->code;
  if (code->parameter_count < 0) return code->builtin(arguments, count);
  check_argument_count(code->name, code->parameter_count - code->is_method,
                       count - code->is_method);
  int line = current_line; // A built-in caller may fail after the callee returns.
  value result = code->entry(function, arguments);
  current_line = line;
  return result;
}

value call_bound(value callee, const value *arguments, int count) {
  return arguments[0] == ABSENT ? call_value(callee, arguments + 1, count - 1)
                                : call_value(callee, arguments, count);
}
