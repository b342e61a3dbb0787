// Name resolution during parsing: each name is a slot of some frame, or a global.
#pragma once

#include "node.h"

// The function that is being parsed.
extern struct scope {
  struct code *code;
  struct annotation *result;
  struct unit *unit;  // The innermost compilation unit.
  int first_try_slot; // The first slot that is declared inside the innermost `try` block.
  int level, block_depth, loop_depth;
  struct variable *last_local;       // Those of enclosing blocks and functions follow it.
  struct variable *last_outer_local; // The last local declared outside the current block.
} scope;

static inline bool is_at_top_level() {
  return scope.level == 0 && scope.block_depth == 0;
}

// Declares a global at the top level, and a local elsewhere.
struct variable *declare_variable(value name);

// An undeclared name is a forward reference to a global.
struct variable *resolve_variable(value name);
struct variable *resolve_global(value name);

// Fails unless every global that was referenced has been declared.
void check_globals();

// A program may declare a global that replaces a built-in one.
void define_builtin(value name, value v);
