// Test cases that each start in a new process, before the collector is initialised.
//
//   PROGRAM GROUP...       runs the cases of GROUP.c under cmocka
//   PROGRAM --peer GROUP   leaves out those that Boehm's libgc is not expected to pass
//   PROGRAM --case NAME    runs one case in this process, for a debugger
//
// A case passes when it exits with status 0 and has written nothing to stderr. cmocka's assertions
// abort, so they also work in a case's threads and children.
//
// The program fails if a case does, or if a group has no cases. Otherwise it exits with
// SKIPPED_STATUS if any case was skipped, so that ctest shows the group as skipped.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

struct test_case {
  const char *file, *name;
  void (*run)(void);
  const char *environment; // NAME=VALUE pairs, separated by spaces
  bool tine_only;
  struct test_case *next;
};

void case_add(struct test_case *test_case);
[[noreturn]] void case_skip(const char *reason);
// For a case that needs the kernel itself, and not qemu-user's imitation of it.
void case_skip_if_emulated(const char *reason);
// For a case that AddressSanitizer's own memory spoils.
void case_skip_if_sanitized(const char *reason);
void case_skip_on_musl(const char *reason);
// For a case that needs the dynamic loader.
void case_skip_if_static(void);

// For a case that needs the kernel to track writes. It asks the kernel, not the collector.
void case_require_write_tracking(void);

// Marks a function whose frame and registers must be gone when its caller collects.
#define OWN_FRAME __attribute__((noinline))

// Overwrites the stale words below the caller's frame.
void scrub_stack(void);

enum { SKIPPED_STATUS = 77 };

// CASE(name) { ... } defines a case. Further arguments initialise fields of struct test_case.
#define CASE(function, ...)                                                                        \
  static void function(void);                                                                      \
  __attribute__((constructor)) static void add_##function(void) {                                  \
    static struct test_case added = {                                                              \
        .file = __FILE_NAME__, .name = #function, .run = function, __VA_ARGS__};                   \
    case_add(&added);                                                                              \
  }                                                                                                \
  static void function(void)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static const size_t KIB = 1024, MIB = 1024UL * 1024, GIB = 1024UL * 1024 * 1024;
