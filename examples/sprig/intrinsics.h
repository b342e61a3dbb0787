// The built-in methods that call nodes inline. The method tables use the same functions.
#pragma once

#include "collections.h"

static inline value builtin_string_length(const value *arguments, int) {
  return from_int((int64_t)((struct string *)arguments[0])->length);
}

static inline value builtin_list_length(const value *arguments, int) {
  return from_int((int64_t)((struct list *)arguments[0])->length);
}

static inline value builtin_list_push(const value *arguments, int) {
  // A call specialises to this function only if it has one argument.
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage)
  list_push((struct list *)arguments[0], arguments[1]);
  return NIL;
}
