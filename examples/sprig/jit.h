// A just-in-time compiler by partial evaluation: the first Futamura projection of the interpreter.
//
// A compilation unit is a function body or a loop. When units become hot, jit_source.c prints their
// specialised trees as constant C data, after the interpreter's own source (jit_prelude.c). The C
// compiler, run in the background by jit_compiler.c, inlines the node functions and folds the
// constants. jit.c decides what to compile and installs the result.
//
// Invariant: compiled code is correct for all operands, because a failed guard executes the node in
// the interpreter (specialise.h). Code whose tree has since been rewritten is only slower, so it
// keeps running until it is replaced, and is never unloaded.
#pragma once

#include "node.h"

constexpr int MAX_INLINED_CHILDREN = 16;

// The state of a `for` loop, which on-stack replacement transfers.
struct iterator {
  const struct list *list;
  int64_t index, end;
};

typedef value loop_entry_fn(struct frame *frame, struct iterator *iterator);

// Units are outside the heap, so that counting does not dirty the pages that workers share.
struct unit {
  uint64_t count;   // Interpreted executions and deoptimisations since the last compilation.
  void *entry;      // The installed function_entry_fn or loop_entry_fn, or null.
  uint32_t version; // The value of rewrite_count when the installed code was printed.
  int compilation_count;
  bool is_selected; // In the batch that is being compiled.
  int line;
  int node_count, total_node_count; // Excluding and including nested loops.
  int first_slot;                   // Slots from this index on are declared inside a loop.
  int first_try_slot;               // Slots below this index are visible after an error.
  tine_handle *code, *loop;         // `loop` is null for a function body.
  struct unit *parent;              // For a loop, the enclosing unit of the same function.
  struct unit *next;                // In the list of all units.
  uint64_t priority;
};

extern struct jit_options {
  bool is_enabled;
  uint64_t eager_threshold; // If not zero, compile all code synchronously at this execution.
  bool injects_guard_failures;
  bool is_logging;
} jit_options;

extern uint64_t jit_poll_mask;

void jit_init();

// Returns null unless the JIT is enabled. `parent` is null for a function body.
struct unit *jit_new_unit(struct code *code, struct unit *parent, int line);

// Installs the code of a finished compilation, or starts a compilation if one is due.
void jit_poll(int node_count);

// Counts one interpreted call or iteration. Returns true if `unit` has compiled code.
INLINE bool jit_count_execution(struct unit *unit) {
  if (!unit->entry && (++unit->count & jit_poll_mask) == 0) jit_poll(unit->node_count);
  return unit->entry;
}

// Counts a slow path against each enclosing unit whose code is older than `version`.
void jit_count_deoptimisation(struct unit *unit, uint32_t version);

value jit_run_loop(const struct unit *unit, struct frame *frame, struct iterator iterator);

bool jit_should_fail_guard();
