// Expressions, from the tightest binding to the loosest. An operator that starts a line starts a
// new statement, except for `.`.
#include "parser.h"

static bool accept_on_line(const char *spelling) {
  return !token.starts_line && accept_token(spelling);
}

// Parses comma-separated items, with an optional trailing comma.
static struct node *parse_items(struct node *parent, const char *terminator, bool are_pairs) {
  while (!is_at_token(terminator)) {
    add_child(parent, parse_expression());
    if (are_pairs) {
      expect_token(":");
      add_child(parent, parse_expression());
    }
    if (!accept_token(",")) break;
  }
  expect_token(terminator);
  return parent;
}

static struct node *parse_interpolation() {
  struct node *node = new_leaf(evaluate_interpolation, token.line);
  while (token.kind == TOKEN_STRING_PART) {
    add_child(node, new_constant(token.literal));
    advance_token();
    add_child(node, parse_expression());
    resume_string();
  }
  add_child(node, new_constant(token.literal));
  advance_token();
  return node;
}

static struct node *parse_primary() {
  int line = token.line;
  if (token.kind == TOKEN_STRING_PART) return parse_interpolation();
  if (accept_token("[")) return parse_items(new_leaf(evaluate_list, line), "]", false);
  if (accept_token("{")) return parse_items(new_leaf(evaluate_map, line), "}", true);
  if (accept_token("fn")) return parse_function_expression(intern_symbol("the function"));
  if (accept_token("(")) {
    struct node *inner = parse_expression();
    expect_token(")");
    return inner;
  }
  struct node *node;
  if (token.kind == TOKEN_NAME)
    node = new_reference(resolve_variable(token.literal));
  else if (token.kind == TOKEN_LITERAL)
    node = new_constant(token.literal);
  else if (is_at_token("true") || is_at_token("false") || is_at_token("nil"))
    node = new_constant(is_at_token("nil") ? NIL : from_bool(is_at_token("true")));
  else
    fail_expected("an expression");
  advance_token();
  return node;
}

static struct node *parse_call(evaluate_fn *function, int line, struct node *callee) {
  struct node *node = parse_items(new_node(function, line, callee, nullptr, nullptr), ")", false);
  if (node->child_count > MAX_ARGUMENTS) fail("more than %d arguments", MAX_ARGUMENTS);
  return node;
}

static struct node *parse_postfix() {
  struct node *node = parse_primary();
  for (;;) {
    int line = token.line;
    if (accept_on_line("(")) {
      node = parse_call(evaluate_call, line, node);
    } else if (accept_on_line("[")) {
      node = new_node(evaluate_list_index, line, node, parse_expression(), nullptr);
      expect_token("]");
    } else if (accept_token(".")) {
      value name = expect_name("a member's name");
      node = accept_on_line("(") ? parse_call(evaluate_method_call, line, node)
                                 : new_node(evaluate_field, line, node, nullptr, nullptr);
      TINE_WRITE(node->constant, name);
    } else {
      return node;
    }
  }
}

static struct node *parse_unary() {
  check_recursion(stack_base);
  int line = token.line;
  return accept_token("-") ? new_node(evaluate_negate, line, parse_unary(), nullptr, nullptr)
                           : parse_postfix();
}

// A left-associative chain of the operations from `first` to `last`.
static struct node *parse_operations(enum operation first, enum operation last,
                                     struct node *(*parse_operand)()) {
  struct node *node = parse_operand();
  for (;;) {
    int line = token.line;
    enum operation operation = first;
    while (operation <= last && !accept_on_line(operation_names[operation])) operation++;
    if (operation > last) return node;
    node = new_operation(operation, line, node, parse_operand());
  }
}

// The same for a keyword operator.
static struct node *parse_chain(const char *word, evaluate_fn *function,
                                struct node *(*parse_operand)()) {
  struct node *node = parse_operand();
  for (int line = token.line; accept_on_line(word); line = token.line)
    node = new_node(function, line, node, parse_operand(), nullptr);
  return node;
}

static struct node *parse_as() {
  return parse_chain("as", evaluate_as, parse_unary);
}
static struct node *parse_product() {
  return parse_operations(OP_MULTIPLY, OP_REMAINDER, parse_as);
}
static struct node *parse_sum() {
  return parse_operations(OP_ADD, OP_SUBTRACT, parse_product);
}
static struct node *parse_is() {
  return parse_chain("is", evaluate_is, parse_sum);
}

static struct node *parse_not() {
  check_recursion(stack_base);
  int line = token.line;
  if (accept_token("not")) return new_node(evaluate_not, line, parse_not(), nullptr, nullptr);
  return parse_operations(OP_LESS, OP_NOT_EQUAL, parse_is);
}

static struct node *parse_and() {
  return parse_chain("and", evaluate_and, parse_not);
}

struct node *parse_expression() {
  return parse_chain("or", evaluate_or, parse_and);
}
