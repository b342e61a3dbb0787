#include "lexer.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "text.h"

static const char *const keywords[] = {"and",       "as",    "break", "catch", "class", "continue",
                                       "else",      "false", "fn",    "for",   "if",    "in",
                                       "interface", "is",    "let",   "nil",   "not",   "or",
                                       "return",    "true",  "try",   "while", nullptr};
static const char *const two_character_operators[] = {
    "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "=>", "..", nullptr};

struct token token;
static const char *next, *end;
static const char *volatile source_text; // Pins the text while `next` and `end` point past it.
static int line = 1;

static bool contains_word(const char *const *words, const char *start, size_t length) {
  for (; *words; words++)
    if (strlen(*words) == length && memcmp(*words, start, length) == 0) return true;
  return false;
}

static bool is_digit(char c) {
  return isdigit((unsigned char)c);
}
static bool is_letter(char c) {
  return isalpha((unsigned char)c) || c == '_';
}

static void skip_whitespace() {
  for (; next < end; next++) {
    if (next[0] == '/' && next[1] == '/') next += strcspn(next, "\n");
    if (!isspace((unsigned char)*next)) return;
    if (*next == '\n') line++;
  }
}

static value read_word() {
  const char *start = next;
  while (is_letter(*next) || is_digit(*next)) next++;
  return new_symbol(start, next - start);
}

static value read_number() {
  char *number_end;
  errno = 0;
  int64_t number = strtoll(next, &number_end, 10);
  bool is_float = (number_end[0] == '.' && is_digit(number_end[1])) || number_end[0] == 'e';
  if (!is_float && (errno || !fits_int(number))) fail("the integer is too large");
  value literal = is_float ? new_float(strtod(next, &number_end)) : from_int(number);
  if (is_letter(*number_end)) fail("unexpected '%c' in a number", *number_end);
  next = number_end;
  return literal;
}

static char read_escape() {
  static const char escapes[] = "nt\\\"{}", characters[] = "\n\t\\\"{}";
  const char *found = *next ? strchr(escapes, *next++) : nullptr;
  if (!found) fail("a backslash must come before one of n t \\ \" { }");
  return characters[found - escapes];
}

static void read_string() {
  struct text text = {};
  while (*next != '"' && *next != '{') {
    if (next == end || *next == '\n') fail("the string has no closing quote");
    char c = *next++;
    if (c == '\\') c = read_escape();
    text_append(&text, &c, 1);
  }
  token.kind = *next++ == '"' ? TOKEN_LITERAL : TOKEN_STRING_PART;
  token.literal = text_to_string(&text);
}

static void read_token() {
  if (is_letter(*next)) {
    token.literal = read_word();
    token.kind =
        contains_word(keywords, token.start, next - token.start) ? TOKEN_RESERVED : TOKEN_NAME;
  } else if (is_digit(*next)) {
    token.kind = TOKEN_LITERAL;
    token.literal = read_number();
  } else if (*next == '#' && is_letter(next[1])) {
    next++;
    token.kind = TOKEN_LITERAL;
    token.literal = read_word();
  } else if (*next == '"') {
    next++;
    read_string();
  } else if (*next && strchr("()[]{},.:;?+-*/%<>=!", *next)) {
    token.kind = TOKEN_RESERVED;
    next += contains_word(two_character_operators, next, 2) ? 2 : 1;
  } else if (isprint((unsigned char)*next)) {
    fail("unexpected character '%c'", *next);
  } else {
    fail("unexpected byte 0x%02x", (unsigned char)*next);
  }
}

void advance_token() {
  int previous_line = token.line;
  skip_whitespace();
  token = (struct token){.start = next, .line = line, .starts_line = line != previous_line};
  if (next == end) return;
  current_line = line;
  read_token();
  token.length = (int)(next - token.start);
}

void lexer_init(const char *text, size_t length) {
  source_text = next = text;
  end = text + length;
  if (strncmp(next, "\xEF\xBB\xBF", 3) == 0) next += 3; // A byte order mark.
  if (strncmp(next, "#!", 2) == 0) next += strcspn(next, "\n");
  advance_token();
}

void resume_string() {
  if (!is_at_token("}")) fail_expected("'}' in the string");
  read_string();
}

bool is_at_token(const char *spelling) {
  return token.kind == TOKEN_RESERVED &&
         contains_word((const char *[]){spelling, nullptr}, token.start, token.length);
}

bool accept_token(const char *spelling) {
  if (!is_at_token(spelling)) return false;
  advance_token();
  return true;
}

void expect_token(const char *spelling) {
  if (accept_token(spelling)) return;
  char quoted[16];
  snprintf(quoted, sizeof quoted, "'%s'", spelling);
  fail_expected(quoted);
}

value expect_name(const char *description) {
  if (token.kind != TOKEN_NAME) fail_expected(description);
  value name = token.literal;
  advance_token();
  return name;
}

void fail_expected(const char *description) {
  if (token.kind == TOKEN_END) fail("expected %s, but the file ends", description);
  if (*token.start == '"') fail("expected %s, but found a string", description);
  fail("expected %s, but found '%.*s'", description, token.length, token.start);
}
