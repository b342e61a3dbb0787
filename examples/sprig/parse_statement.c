// Statements. Each ends with its line, a `;` or a `}`.
#include "jit.h"
#include "parser.h"

static bool is_at_statement_end() {
  return token.starts_line || token.kind == TOKEN_END || is_at_token("}") || is_at_token(";");
}

void end_statement() {
  if (!is_at_statement_end()) fail_expected("the end of the statement");
  accept_token(";");
}

// Unless `name` is nil, declares it in the block and stores the variable in `*variable`.
static struct node *parse_block_with_variable(value name, struct variable **variable,
                                              bool is_loop) {
  struct scope outer = scope;
  scope.block_depth++;
  scope.loop_depth += is_loop;
  scope.last_outer_local = scope.last_local;
  if (name != NIL) *variable = declare_variable(name);
  expect_token("{");
  struct node *block = parse_statements(new_leaf(execute_block, token.line));
  expect_token("}");
  scope = outer;
  return block;
}

static struct node *parse_block() {
  return parse_block_with_variable(NIL, nullptr, false);
}

static struct node *parse_let(int line) {
  value name = expect_name("a variable's name");
  struct annotation *annotation = parse_annotation("variable", name);
  expect_token("=");
  struct node *source = parse_expression();
  current_line = line;
  struct variable *variable = declare_variable(name);
  TINE_WRITE(variable->annotation, annotation);
  return new_assignment(variable, line, source);
}

static struct node *parse_named_function(int line) {
  struct variable *variable = declare_variable(expect_name("a function's name"));
  return new_assignment(variable, line, parse_function_expression(variable->name));
}

static struct node *parse_if(int line) {
  check_recursion(stack_base);
  struct node *condition = parse_expression(), *body = parse_block(), *else_branch = nullptr;
  if (accept_token("else")) else_branch = accept_token("if") ? parse_if(token.line) : parse_block();
  return new_node(execute_if, line, condition, body, else_branch);
}

// A loop is a compilation unit, which extends to the matching end_loop.
static void begin_loop(int line) {
  scope.unit = jit_new_unit(scope.code, scope.unit, line);
  if (!scope.unit) return;
  scope.unit->first_slot = scope.code->slot_count;
  scope.unit->first_try_slot = scope.first_try_slot;
}

static struct node *end_loop(struct node *loop, enum loop_kind kind) {
  loop->loop_kind = kind;
  if (!scope.unit) return loop;
  scope.unit->loop = tine_new_handle(loop);
  scope.unit = scope.unit->parent;
  return loop;
}

static struct node *parse_while(int line) {
  begin_loop(line);
  struct node *condition = parse_expression();
  struct node *body = parse_block_with_variable(NIL, nullptr, true);
  return end_loop(new_node(execute_while, line, condition, nullptr, body), LOOP_WHILE);
}

static struct node *parse_for(int line) {
  value name = expect_name("a variable's name");
  expect_token("in");
  struct node *source = parse_expression(),
              *end = accept_token("..") ? parse_expression() : nullptr;
  begin_loop(line);
  struct variable *variable = nullptr;
  struct node *body = parse_block_with_variable(name, &variable, true);
  struct node *node = new_node(end ? execute_for_range : execute_for_each, line, source, end, body);
  return end_loop(bind_variable(node, variable), end ? LOOP_RANGE : LOOP_EACH);
}

static struct node *parse_try(int line) {
  int outer_try_slot = scope.first_try_slot;
  scope.first_try_slot = scope.code->slot_count;
  struct node *body = parse_block();
  scope.first_try_slot = outer_try_slot;
  expect_token("catch");
  struct variable *variable = nullptr;
  struct node *handler =
      parse_block_with_variable(expect_name("a name for the error"), &variable, false);
  return bind_variable(new_node(execute_try, line, body, handler, nullptr), variable);
}

static struct node *parse_jump() {
  bool is_break = is_at_token("break");
  if (!scope.loop_depth) fail("'%s' is outside a loop", is_break ? "break" : "continue");
  advance_token();
  return new_constant(is_break ? BREAK : CONTINUE);
}

// Makes `*operand` save its value in a new slot, and returns a node that loads that slot.
static struct node *save_in_temporary(struct node **operand) {
  if (!*operand) return nullptr;
  struct node *writer = new_node(evaluate_and_save, current_line, *operand, nullptr, nullptr);
  struct node *reader = new_leaf(evaluate_local, current_line);
  writer->slot = reader->slot = scope.code->slot_count++;
  *operand = writer;
  return reader;
}

// `operation` is that of a compound assignment, or OP_EQUAL for a plain `=`.
static struct node *parse_assignment(struct node *target, enum operation operation, int line) {
  evaluate_fn *form = target->evaluate;
  bool is_variable = form == evaluate_local || form == evaluate_outer || form == evaluate_global;
  if (!is_variable && form != evaluate_field && form != evaluate_list_index)
    fail("can assign only to a variable, a field or an index");

  struct node *source = parse_expression(), *first = target->first, *second = target->second;
  if (operation != OP_EQUAL) {
    TINE_WRITE(target->first, save_in_temporary(&first));
    TINE_WRITE(target->second, save_in_temporary(&second));
    source = new_operation(operation, line, target, source);
  }
  if (is_variable) return new_assignment(target->variable, line, source);
  struct node *node = new_node(form == evaluate_field ? execute_set_field : execute_set_list_index,
                               line, first, second, source);
  TINE_WRITE(node->constant, target->constant);
  return node;
}

static struct node *parse_statement() {
  static const char *const updates[] = {"+=", "-=", "*=", "/="};
  int line = token.line;
  if (accept_token("let")) return parse_let(line);
  if (accept_token("fn")) return parse_named_function(line);
  if (accept_token("if")) return parse_if(line);
  if (accept_token("while")) return parse_while(line);
  if (accept_token("for")) return parse_for(line);
  if (accept_token("try")) return parse_try(line);
  if (is_at_token("break") || is_at_token("continue")) return parse_jump();
  if (accept_token("return"))
    return new_return(line, is_at_statement_end() ? new_constant(NIL) : parse_expression());

  struct node *expression = parse_expression();
  if (accept_token("=")) return parse_assignment(expression, OP_EQUAL, line);
  for (enum operation operation = OP_ADD; operation <= OP_DIVIDE; operation++)
    if (accept_token(updates[operation])) return parse_assignment(expression, operation, line);
  return new_node(execute_expression, line, expression, nullptr, nullptr);
}

struct node *parse_statements(struct node *block) {
  check_recursion(stack_base);

  while (token.kind != TOKEN_END && !is_at_token("}")) {
    if (is_at_token("class") || is_at_token("interface"))
      parse_class(is_at_token("interface"));
    else
      add_child(block, parse_statement());
    end_statement();
  }
  return block;
}
