// The generic binary operators.
#include "operators.h"

#include <string.h>

const char *const operation_names[OPERATION_COUNT] = {"+",  "-", "*",  "/",  "%", "<",
                                                      "<=", ">", ">=", "==", "!="};

static int64_t compare_strings(const struct string *left, const struct string *right) {
  size_t common_length = left->length < right->length ? left->length : right->length;
  int order = memcmp(left->bytes, right->bytes, common_length);
  return order ? order : (int64_t)left->length - (int64_t)right->length;
}

value apply_operation(const struct node *node, value left, value right) {
  enum operation operation = node->operation;
  current_line = node->line;
  if (is_int(left) && is_int(right)) {
    value result;
    if (apply_to_ints(operation, left, right, &result)) return result;
    fail("%s", to_int(right) == 0 ? "division by zero" : "integer overflow");
  }
  if (operation >= OP_EQUAL) return from_bool(values_equal(left, right) == (operation == OP_EQUAL));
  if (is_number(left) && is_number(right)) {
    double a = to_double(left), b = to_double(right);
    return operation >= OP_LESS ? from_bool(COMPARE(operation, a, b))
                                : new_float(apply_to_floats(operation, a, b));
  }
  if (has_kind(left, KIND_STRING) && has_kind(right, KIND_STRING)) {
    const struct string *a = (struct string *)left, *b = (struct string *)right;
    if (operation == OP_ADD) return concatenate_strings(a, b);
    if (operation >= OP_LESS) return from_bool(COMPARE(operation, compare_strings(a, b), 0));
  }
  fail("cannot apply '%s' to %s and %s", operation_names[operation], get_type_name(left),
       get_type_name(right));
}
