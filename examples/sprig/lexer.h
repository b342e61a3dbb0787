// The lexer, with one token of lookahead. Reading a token sets the line that errors report.
#pragma once

#include "value.h"

enum token_kind {
  TOKEN_END,
  TOKEN_NAME,
  TOKEN_RESERVED,    // A keyword or punctuation.
  TOKEN_LITERAL,     // A number, a symbol, a whole string, or the last part of one.
  TOKEN_STRING_PART, // A string up to a `{`, after which comes an expression.
};

extern struct token {
  enum token_kind kind;
  const char *start;
  int length, line;
  bool starts_line;
  value literal; // For a name, its symbol.
} token;

// `text` must be null-terminated.
void lexer_init(const char *text, size_t length);
void advance_token();

// When the token is the `}` of an interpolation, reads the next part of the string.
void resume_string();

bool is_at_token(const char *spelling);
bool accept_token(const char *spelling);
void expect_token(const char *spelling);
value expect_name(const char *description);
[[noreturn]] void fail_expected(const char *description);
