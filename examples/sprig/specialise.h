// The slow paths of nodes. An uninitialised node or a failed guard calls one with the operands that
// it has evaluated. The slow path rewrites the node to cover them and performs the generic
// operation. Compiled code deoptimises through the same functions, so no operand is evaluated
// twice.
#pragma once

#include "node.h"

// The compiler moves calls of cold functions out of line, and does not spend time optimising them.
#ifdef SPRIG_COMPILED
#define SLOW_PATH [[gnu::cold]]
#else
#define SLOW_PATH
#endif

// False keeps operators, calls and caches generic, to measure the gain from specialisation.
extern bool is_specialisation_enabled;

// The number of rewrites so far, which serves as a logical clock.
extern uint32_t rewrite_count;

struct operand {
  value value;
  double unboxed; // Valid if `value` is UNBOXED.
};

struct bound_method {
  value callee;
  value receiver; // ABSENT if `callee` is the value of a field.
};

SLOW_PATH value specialise_operation(struct node *node, struct operand left, struct operand right);
SLOW_PATH value specialise_negate(struct node *node, struct operand operand);
SLOW_PATH value specialise_call(struct node *node, value callee, const value *arguments);
SLOW_PATH struct bound_method specialise_method_call(struct node *node, value receiver);
SLOW_PATH value specialise_get_field(struct node *node, value receiver);
SLOW_PATH void specialise_set_field(struct node *node, value receiver, value v);
SLOW_PATH value specialise_get_index(struct node *node, value container, value key);
SLOW_PATH void specialise_set_index(struct node *node, value container, value key, value item);
SLOW_PATH value specialise_get_global(struct node *node);
SLOW_PATH void specialise_set_global(struct node *node, value v);
SLOW_PATH void specialise_type_check(const struct node *node, struct annotation *annotation,
                                     value v);
