// The semantics of the binary operators on numbers. With a constant `operation`, each function
// reduces to a few instructions.
#pragma once

#include <stdckdint.h>

#include "node.h"

// `operation` must be a comparison. A macro, so that integers and floats each keep their own type.
// `left` and `right` are evaluated once.
#define COMPARE(operation, left, right)                                                            \
  ((operation) == OP_LESS            ? (left) < (right)                                            \
   : (operation) == OP_LESS_EQUAL    ? (left) <= (right)                                           \
   : (operation) == OP_GREATER       ? (left) > (right)                                            \
   : (operation) == OP_GREATER_EQUAL ? (left) >= (right)                                           \
   : (operation) == OP_EQUAL         ? (left) == (right)                                           \
                                     : (left) != (right))

// Operates on tagged integers. Returns false on overflow or division by zero. Division rounds
// toward negative infinity, so a remainder has the sign of the divisor.
INLINE bool apply_to_ints(enum operation operation, value left, value right, value *result) {
  int64_t tagged = 0, doubled_right = (int64_t)(right - 1);
  switch (operation) {
  case OP_ADD:
    if (ckd_add(&tagged, (int64_t)left, doubled_right)) return false;
    break;
  case OP_SUBTRACT:
    if (ckd_sub(&tagged, (int64_t)left, doubled_right)) return false;
    break;
  case OP_MULTIPLY:
    if (ckd_mul(&tagged, to_int(left), doubled_right)) return false;
    tagged |= 1;
    break;
  case OP_DIVIDE:
  case OP_REMAINDER: {
    int64_t dividend = to_int(left), divisor = to_int(right);
    if (divisor == 0) return false;
    int64_t quotient = dividend / divisor, remainder = dividend % divisor;
    if (divisor < 0 ? remainder > 0 : remainder < 0) quotient--, remainder += divisor;
    if (operation == OP_DIVIDE && divisor == -1 && !fits_int(quotient)) return false;
    tagged = (int64_t)from_int(operation == OP_DIVIDE ? quotient : remainder);
    break;
  }
  default:
    tagged = (int64_t)from_bool(COMPARE(operation, (int64_t)left, (int64_t)right));
  }
  *result = (value)tagged;
  return true;
}

// `operation` must be arithmetic.
INLINE double apply_to_floats(enum operation operation, double left, double right) {
  switch (operation) {
  case OP_ADD:
    return left + right;
  case OP_SUBTRACT:
    return left - right;
  case OP_MULTIPLY:
    return left * right;
  case OP_DIVIDE:
    return left / right;
  default:
    return left - right * __builtin_floor(left / right);
  }
}
