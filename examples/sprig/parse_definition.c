// Functions, classes, interfaces and the program as a whole.
#include <stdio.h>

#include "jit.h"
#include "parser.h"

struct annotation *parse_annotation(const char *prefix, value name) {
  if (!accept_token(":")) return nullptr;
  char subject[128];
  snprintf(subject, sizeof subject, "%s '%s'", prefix, get_symbol_name(name));
  struct annotation *annotation = tine_new(types.annotation);
  TINE_WRITE(annotation->subject, intern_symbol(subject));
  if (token.kind != TOKEN_NAME) fail_expected("a type");
  TINE_WRITE(annotation->type, resolve_global(token.literal));
  advance_token();
  annotation->allows_nil = accept_token("?");
  return annotation;
}

static struct code *new_code(value name) {
  struct code *code = tine_new(types.code);
  code->entry = interpret_function;
  TINE_WRITE(code->name, name);
  TINE_WRITE(code->parameters, new_list(0));
  return code;
}

// Appends the type check of the parameter to `body`.
static void add_parameter(struct node *body, value name, struct annotation *annotation) {
  struct variable *parameter = declare_variable(name);
  TINE_WRITE(parameter->annotation, annotation);
  list_push(scope.code->parameters, (value)parameter);
  scope.code->parameter_count++;
  if (!annotation) return;
  struct node *check = bind_variable(new_leaf(execute_check_parameter, 0), parameter);
  TINE_WRITE(check->annotation, annotation);
  add_child(body, check);
}

// A body that reaches its end returns nil.
static struct node *parse_body(struct node *body) {
  parse_statements(body);
  add_child(body, new_return(current_line, new_constant(NIL)));
  return body;
}

static struct code *parse_function(value name, bool is_method) {
  struct code *code = new_code(name);
  struct scope outer = scope;
  scope = (struct scope){.code = code,
                         .unit = jit_new_unit(code, nullptr, token.line),
                         .level = outer.level + 1,
                         .last_local = outer.last_local,
                         .last_outer_local = outer.last_local};
  code->is_method = is_method;
  struct node *body = new_leaf(execute_block, token.line);
  if (is_method) add_parameter(body, intern_symbol("self"), nullptr);
  expect_token("(");
  while (!is_at_token(")")) {
    value parameter = expect_name("a parameter's name");
    add_parameter(body, parameter, parse_annotation("parameter", parameter));
    if (!accept_token(",")) break;
  }
  expect_token(")");
  scope.result = parse_annotation("the result of", name);
  int line = token.line;
  if (accept_token("=>")) {
    struct node *result = new_return(line, parse_expression());
    if (body->child_count) add_child(body, result);
    TINE_WRITE(code->body, body->child_count ? body : result);
  } else {
    expect_token("{");
    TINE_WRITE(code->body, parse_body(body));
    expect_token("}");
  }
  scope = outer;
  return code;
}

struct node *parse_function_expression(value name) {
  struct node *node = new_leaf(evaluate_function, token.line);
  TINE_WRITE(node->code, parse_function(name, false));
  return node;
}

static void parse_member(struct class *class) {
  bool is_interface = class->instance_kind == KIND_PROXY;
  bool is_method = !is_interface && accept_token("fn");
  if (token.kind != TOKEN_NAME) fail_expected("a member's name");
  enum role role = is_interface ? MEMBER_DELEGATED : is_method ? MEMBER_METHOD : MEMBER_FIELD;
  value name = token.literal;
  struct member *member = class_add_member(class, name, role);
  advance_token();
  if (role == MEMBER_FIELD) {
    member->field_index = (int)class->field_annotations->length;
    TINE_WRITE(member->annotation, parse_annotation("field", name));
    list_push(class->field_annotations, (value)member->annotation);
  }
  if (is_method) TINE_WRITE(member->method, new_function(parse_function(name, true), nullptr));
}

// A class is created during parsing, so it can be used anywhere in the file.
void parse_class(bool is_interface) {
  if (!is_at_top_level()) fail("a class or an interface must be at the top level");
  advance_token();
  struct variable *variable = declare_variable(expect_name("a type's name"));
  struct class *class = new_class(variable->name, is_interface ? KIND_PROXY : KIND_INSTANCE);
  variable->is_constant = true;
  TINE_WRITE(variable->global, class);
  expect_token("{");
  while (!accept_token("}")) {
    parse_member(class);
    if (!accept_token(",")) end_statement();
  }
  if (!is_interface)
    class->instance_type =
        heap_define_instance_type(get_symbol_name(class->name), class->field_annotations->length);
}

struct code *parse_program(const char *text, size_t length) {
  struct code *code = scope.code = new_code(intern_symbol("the program"));
  scope.unit = jit_new_unit(code, nullptr, 1);
  lexer_init(text, length);
  TINE_WRITE(code->body, parse_body(new_leaf(execute_block, 1)));
  if (token.kind != TOKEN_END) fail_expected("a statement");
  check_globals();
  return code;
}
