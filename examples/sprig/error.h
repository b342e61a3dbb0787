// Errors and recursion limits. An error unwinds to the innermost `try`. Without one, it terminates
// the program with the file, line and message.
//
// Unwinding uses longjmp and can start at any allocation. C code therefore owns no resources that
// need freeing, and allocates before it modifies a structure.
#pragma once

#include <setjmp.h>

#include "value.h"

// The limit is a count, so that it is the same for interpreted and compiled code.
#ifdef __SANITIZE_ADDRESS__ // AddressSanitizer cannot follow a longjmp over more than 64 MiB.
constexpr int MAX_CALL_DEPTH = 20'000;
constexpr size_t MAX_STACK_BYTES = 48 << 20;
#else
constexpr int MAX_CALL_DEPTH = 200'000;
constexpr size_t MAX_STACK_BYTES = 512 << 20;
#endif

struct handler {
  struct handler *outer;
  int call_depth;
  jmp_buf jump;
};

extern struct handler *innermost_handler;
extern int current_line; // Set before each operation that can fail.
extern int call_depth;
extern const char *stack_base, *stack_limit;

size_t get_stack_size_bytes();

// Must be called near the base of a stack of that size.
void errors_init(const char *source_path);

[[noreturn, gnu::format(printf, 1, 2)]] void fail(const char *format, ...);
[[noreturn, gnu::cold]] void fail_stack_overflow();

// Restores the state saved in `handler` after a longjmp to it, and returns the error message.
value catch_error(const struct handler *handler);

// Bounds recursion in C that started at stack address `base`.
void check_recursion(const char *base);
