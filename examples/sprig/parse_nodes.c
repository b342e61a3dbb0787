// Node constructors for the parser.
#include "jit.h"
#include "parser.h"

// Evaluation checks the stack only at calls, so the depth of nodes between two calls is bounded.
constexpr int MAX_HEIGHT = 2000;

// Returns `node`.
static struct node *update_height(struct node *parent, struct node *node) {
  if (node && node->height >= parent->height) parent->height = node->height + 1;
  if (parent->height > MAX_HEIGHT) fail("the code is nested more than %d deep", MAX_HEIGHT);
  return node;
}

struct node *new_node(evaluate_fn *function, int line, struct node *first, struct node *second,
                      struct node *third) {
  struct node *node = tine_new(types.node);
  node->evaluate = function;
  node->line = line;
  node->unit = scope.unit;
  if (scope.unit) scope.unit->node_count++;
  for (struct unit *unit = scope.unit; unit; unit = unit->parent) unit->total_node_count++;
  TINE_WRITE(node->first, update_height(node, first));
  TINE_WRITE(node->second, update_height(node, second));
  TINE_WRITE(node->third, update_height(node, third));
  return node;
}

struct node *new_leaf(evaluate_fn *function, int line) {
  return new_node(function, line, nullptr, nullptr, nullptr);
}

void add_child(struct node *parent, struct node *node) {
  size_t count = parent->child_count;
  struct node **children = parent->children;
  if ((count & (count - 1)) == 0) { // The capacity is a power of two.
    children = tine_new_array(types.values, count ? 2 * count : 1);
    if (count) tine_copy(children, parent->children, count * sizeof *children);
    TINE_WRITE(parent->children, children);
  }
  TINE_WRITE(children[count], update_height(parent, node));
  parent->child_count++;
  TINE_KEEP_ALIVE(children);
}

struct node *new_constant(value v) {
  struct node *node = new_leaf(evaluate_constant, current_line);
  TINE_WRITE(node->constant, v);
  return node;
}

struct node *new_operation(enum operation operation, int line, struct node *left,
                           struct node *right) {
  struct node *node = new_node(evaluate_operation, line, left, right, nullptr);
  node->operation = operation;
  return node;
}

struct node *bind_variable(struct node *node, struct variable *variable) {
  node->slot = variable->slot;
  node->scope_distance = scope.level - variable->level;
  if (node->scope_distance) variable->is_captured = true;
  TINE_WRITE(node->variable, variable);
  return node;
}

struct node *new_reference(struct variable *variable) {
  evaluate_fn *function = variable->level == scope.level ? evaluate_local : evaluate_outer;
  if (variable->is_global) function = evaluate_global;
  return bind_variable(new_leaf(function, current_line), variable);
}

struct node *new_assignment(struct variable *variable, int line, struct node *source) {
  evaluate_fn *function = variable->level == scope.level ? execute_set_local : execute_set_outer;
  if (variable->is_global) function = execute_set_global;
  struct node *node = new_node(function, line, nullptr, nullptr, source);
  TINE_WRITE(node->annotation, variable->annotation);
  return bind_variable(node, variable);
}

struct node *new_return(int line, struct node *result) {
  if (!scope.result) return result;
  struct node *node = new_node(evaluate_checked, line, result, nullptr, nullptr);
  TINE_WRITE(node->annotation, scope.result);
  return node;
}
