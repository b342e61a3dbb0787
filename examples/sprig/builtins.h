// Built-in functions and methods. A method's first argument is its receiver.
#pragma once

#include <sys/types.h>

#include "node.h"

constexpr int VARIADIC = -1;

// A table of these is terminated by a null name.
struct builtin {
  const char *name;
  int parameter_count;
  builtin_fn *function;
  evaluate_fn *intrinsic; // As in struct code.
};

// Defines the built-in classes and functions, and the list `arguments`.
void builtins_init(char **program_arguments);

// Returns `argument`, or fails unless it has `kind`.
value expect_kind(value argument, enum kind kind);

// methods.c
extern const struct builtin string_methods[], list_methods[], map_methods[], weak_map_methods[];

// worker.c
extern const struct builtin process_functions[], worker_methods[];

struct worker {
  enum kind kind;
  pid_t pid; // Zero once the process has been reaped.
  int reply_fd;
  bool has_failed;
  value reply;
};
