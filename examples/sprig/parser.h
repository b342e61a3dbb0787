// A recursive-descent parser that builds nodes directly. README.md describes the grammar.
#pragma once

#include "lexer.h"
#include "scope.h"

// Returns the whole program as the code of a function without parameters.
struct code *parse_program(const char *text, size_t length);

// The rest is shared by the parse_*.c files.

// Each operand may be nullptr.
struct node *new_node(evaluate_fn *function, int line, struct node *first, struct node *second,
                      struct node *third);
struct node *new_leaf(evaluate_fn *function, int line);
void add_child(struct node *parent, struct node *node);
struct node *new_constant(value v);
struct node *new_operation(enum operation operation, int line, struct node *left,
                           struct node *right);
// Makes `node` refer to `variable`, and returns `node`.
struct node *bind_variable(struct node *node, struct variable *variable);
struct node *new_reference(struct variable *variable);
struct node *new_assignment(struct variable *variable, int line, struct node *source);
// The statement that returns a value from the function being parsed.
struct node *new_return(int line, struct node *result);

struct node *parse_expression();
// Appends the statements up to a `}` or the end of the file to `block`, and returns `block`.
struct node *parse_statements(struct node *block);
void end_statement();

// Parses what follows `fn` and its name.
struct node *parse_function_expression(value name);
// Parses an optional `: Type`. Error messages describe it with `prefix` and `name`.
struct annotation *parse_annotation(const char *prefix, value name);
void parse_class(bool is_interface);
