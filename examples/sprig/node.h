// The abstract syntax tree. Each node is a heap object with the C function that evaluates it.
//
// A node starts uninitialised. Its first execution specialises it to the types that it observes,
// and each failed guard rewrites it to a more general form, so rewriting terminates.
//
// The nodes_*.c files are compiled twice: into the interpreter, and at run time (SPRIG_COMPILED)
// together with a constant copy of a specialised tree. See jit.h.
#pragma once

#include "class.h"
#include "error.h"

constexpr int MAX_ARGUMENTS = 64;

// The local variables of one call.
struct frame {
  struct frame *outer; // The frame of the lexically enclosing function.
  value slots[];
};

#ifdef SPRIG_COMPILED
typedef struct virtual_frame activation;
#else
typedef struct frame activation;
#endif

struct node;
struct function;

// An expression returns its value. A statement returns PROCEED, BREAK, CONTINUE or the result of
// its function.
typedef value evaluate_fn(const struct node *node, activation *frame);

// The caller has checked the number of arguments.
typedef value function_entry_fn(const struct function *function, const value *arguments);

typedef value builtin_fn(const value *arguments, int count);

struct variable {
  bool is_global, is_declared, is_constant, is_builtin;
  bool is_captured; // A nested function references it.
  int line;         // Of the first reference.
  int level, slot;  // For a local: the nesting depth of its function, and its index in the frame.
  value name;
  struct annotation *annotation;
  value global;
  struct variable *previous; // The previously declared local.
};

// The data that all closures of one `fn` share.
struct code {
  int parameter_count, slot_count; // A method's first parameter is `self`.
  bool is_method;
  function_entry_fn *entry; // The interpreter, compiled code, or the adapter for `builtin`.
  builtin_fn *builtin;
  evaluate_fn *intrinsic; // If not null, a call node specialised to `builtin`.
  value name;
  struct list *parameters; // Of struct variable.
  struct node *body;
};

struct function {
  enum kind kind;
  struct code *code;
  struct frame *outer;
};

enum operation {
  OP_ADD,
  OP_SUBTRACT,
  OP_MULTIPLY,
  OP_DIVIDE,
  OP_REMAINDER,
  OP_LESS,
  OP_LESS_EQUAL,
  OP_GREATER,
  OP_GREATER_EQUAL,
  OP_EQUAL,
  OP_NOT_EQUAL,
  OPERATION_COUNT
};

// The operand types to which an operator is specialised.
enum operand_types : uint8_t {
  TYPES_UNINITIALISED,
  TYPES_INTS,
  TYPES_INT_LOCAL_AND_CONSTANT, // A superinstruction, which saves the interpreter two dispatches.
  TYPES_FLOATS,
  TYPES_NUMBERS,
  TYPES_STRINGS, // Only for equality.
  TYPES_ANY,
  OPERAND_TYPES_COUNT
};

enum loop_kind : uint8_t { LOOP_WHILE, LOOP_RANGE, LOOP_EACH };

// Where compiled code keeps a local variable.
enum storage : uint8_t { STORAGE_HEAP, STORAGE_REGISTER, STORAGE_UNBOXED };

struct node {
  evaluate_fn *evaluate;
  struct unit *unit; // The innermost enclosing compilation unit, or null without --jit.
  int line;
  uint32_t version; // The value of rewrite_count after this node was last rewritten.
  union {
    enum operation operation;
    int slot;
  };
  int child_count;
  uint16_t height;
  uint16_t scope_distance; // The number of `outer` links from the current frame to that of `slot`.
  uint8_t cache_length;
  enum operand_types operand_types;
  enum loop_kind loop_kind;
  bool produces_float; // Specialised to compute a float, which compiled code leaves unboxed.
  struct node *first, *second, *third;
  struct node **children;
  union {
    value constant; // Also a member's name, or the callee to which a call is specialised.
    struct variable *variable;
    struct code *code;
  };
  struct annotation *annotation;
  struct annotation **argument_annotations; // For a constructor call with annotated fields.
  struct cache_entry *cache;
#ifdef SPRIG_COMPILED
  struct node *original;
  enum storage storage;
#endif
};

static inline value get_global(const struct variable *variable) {
  if (variable->global == ABSENT)
    fail("'%s' is used before it is defined", get_symbol_name(variable->name));
  return variable->global;
}

INLINE struct function *new_function(struct code *code, struct frame *outer) {
  struct function *function = tine_new(types.function);
  function->kind = KIND_FUNCTION;
  TINE_WRITE(function->code, code);
  TINE_WRITE(function->outer, outer);
  return function;
}

// call.c
function_entry_fn interpret_function, enter_builtin;
value call_value(value callee, const value *arguments, int count);
// As call_value, where arguments[0] is the receiver or ABSENT.
value call_bound(value callee, const value *arguments, int count);

// operators.c
extern const char *const operation_names[OPERATION_COUNT];
value apply_operation(const struct node *node, value left, value right);

#ifndef SPRIG_COMPILED
// nodes_data.c
evaluate_fn evaluate_constant, evaluate_list, evaluate_map, evaluate_interpolation;
evaluate_fn evaluate_local, evaluate_outer, evaluate_global, evaluate_initialised_global;
evaluate_fn evaluate_and_save, evaluate_checked, execute_check_parameter;
evaluate_fn execute_set_local, execute_set_outer, execute_set_global, execute_set_mutable_global;
evaluate_fn evaluate_list_index, evaluate_string_index, evaluate_any_index;
evaluate_fn execute_set_list_index, execute_set_any_index;

// nodes_operator.c
extern evaluate_fn *const operator_specialisations[OPERATION_COUNT][OPERAND_TYPES_COUNT];
evaluate_fn evaluate_operation, evaluate_negate, evaluate_not, evaluate_and, evaluate_or;
evaluate_fn evaluate_is, evaluate_as;

// nodes_call.c
evaluate_fn evaluate_function, evaluate_call, call_function, call_constructor, call_any;
evaluate_fn call_sqrt, call_float, call_int;
evaluate_fn evaluate_field, execute_set_field, evaluate_method_call, call_proxy_method;
evaluate_fn call_string_length, call_list_length, call_list_push;

// nodes_control.c
evaluate_fn execute_block, execute_expression, execute_if, execute_while, execute_for_range;
evaluate_fn execute_for_each, execute_try;
#endif
