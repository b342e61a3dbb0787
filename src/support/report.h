// Messages to the user. They bypass stdio's locks and buffers, so they are safe during a pause.
#pragma once

#include "support/basics.h"

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

// Writes "tine: MESSAGE" and a newline to standard error.
void report_line(const char *format, ...) PRINTF_LIKE;

// As report_line, unless a front end has set report_warning_hook.
void report_warning(const char *format, ...) PRINTF_LIKE;
extern void (*report_warning_hook)(const char *message);

// As report_warning, and then aborts.
[[noreturn]] void report_fatal(const char *format, ...) PRINTF_LIKE;
extern void (*report_fatal_hook)(const char *message);

// If set, it gets each finished line in place of standard error.
extern void (*report_output_hook)(const char *text, size_t length);

// Records why the calling thread's request failed, and returns false.
bool report_error(const char *format, ...) PRINTF_LIKE;
const char *report_get_last_error(void);
