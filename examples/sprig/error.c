#include "error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

constexpr ptrdiff_t MAX_RECURSION_BYTES = 4 << 20;
constexpr size_t MIN_STACK_BYTES = 16 << 20;
// Stack space below stack_limit, for the nodes of one function, C recursion and the collector.
constexpr size_t STACK_RESERVE_BYTES = 8 << 20;

struct handler *innermost_handler;
int current_line = 1;
int call_depth;
const char *stack_base, *stack_limit;
static char error_message[512];
static const char *path;

size_t get_stack_size_bytes() {
  struct rlimit address_space;
  getrlimit(RLIMIT_AS, &address_space);
  size_t size_bytes = address_space.rlim_cur / 8;
  if (size_bytes < MIN_STACK_BYTES) return MIN_STACK_BYTES;
  return size_bytes < MAX_STACK_BYTES ? size_bytes : MAX_STACK_BYTES;
}

void errors_init(const char *source_path) {
  path = source_path;
  stack_base = __builtin_stack_address();
  stack_limit = stack_base - (get_stack_size_bytes() - STACK_RESERVE_BYTES);
}

void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error_message, sizeof error_message, format, arguments);
  va_end(arguments);
  if (innermost_handler) longjmp(innermost_handler->jump, 1);
  fflush(stdout);
  fprintf(stderr, "%s:%d: %s\n", path, current_line, error_message);
  exit(1);
}

void fail_stack_overflow() {
  fail("recursion is too deep");
}

// The unwound frames may reference enough objects to fill the heap. Later calls reuse that memory
// without overwriting all of it, and tine scans the stale words conservatively.
[[gnu::noinline, gnu::no_sanitize_address]] static void clear_unwound_frames() {
  char stale_words[4096];
  explicit_bzero(stale_words, sizeof stale_words);
}

value catch_error(const struct handler *handler) {
  innermost_handler = handler->outer;
  call_depth = handler->call_depth;
  clear_unwound_frames();
  return new_string(error_message, strlen(error_message));
}

void check_recursion(const char *base) {
  if (base - (const char *)__builtin_stack_address() > MAX_RECURSION_BYTES) fail_stack_overflow();
}
