#include "support/report.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// An error is short because a library loaded by dlopen gets little thread-local storage.
constexpr size_t MESSAGE_BYTES = 512;
constexpr size_t ERROR_BYTES = 192;

void (*report_warning_hook)(const char *message);
void (*report_fatal_hook)(const char *message);
void (*report_output_hook)(const char *text, size_t length);
static THREAD_LOCAL char last_error[ERROR_BYTES];

// libc's write is a cancellation point.
static void write_to_standard_error(const char *line, size_t length) {
  while (syscall(SYS_write, STDERR_FILENO, line, length) < 0 && errno == EINTR) continue;
}

static void emit_message(void (*hook)(const char *), const char *format, va_list arguments) {
  static const char prefix[] = "tine: ";
  int saved_errno = errno;
  char line[MESSAGE_BYTES];
  char *message = stpcpy(line, prefix);
  vsnprintf(message, sizeof line - sizeof prefix, format, arguments);
  if (hook) {
    hook(message);
  } else {
    size_t length = strlen(line);
    line[length] = '\n';
    report_output_hook ? report_output_hook(line, length + 1)
                       : write_to_standard_error(line, length + 1);
  }
  errno = saved_errno;
}

#define EMIT_MESSAGE(hook, format)                                                                 \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  emit_message(hook, format, arguments);                                                           \
  va_end(arguments)

void report_line(const char *format, ...) {
  EMIT_MESSAGE(nullptr, format);
}

void report_warning(const char *format, ...) {
  EMIT_MESSAGE(report_warning_hook, format);
}

NOINLINE void report_fatal(const char *format, ...) {
  EMIT_MESSAGE(report_fatal_hook, format);
  abort();
}

bool report_error(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(last_error, sizeof last_error, format, arguments);
  va_end(arguments);
  return false;
}

const char *report_get_last_error(void) {
  return last_error;
}
