// Errors and warnings of the command.
//
// A message is one line that names the cause and, where there is one, the remedy. It may hold
// any bytes from the user or the target: they are escaped when it is printed.
#pragma once

#include <glib.h>

#define CLI_ERROR cli_error_quark()
GQuark cli_error_quark(void);

typedef enum {
  CLI_ERROR_FAILED,
  CLI_ERROR_USAGE,      // The command line is wrong.
  CLI_ERROR_NO_PROCESS, // The process does not exist, or no longer.
  CLI_ERROR_DENIED,     // The kernel refused access.
  CLI_ERROR_NO_SPACE,   // The disk is full, or a quota or a file size limit is reached.
} CliError;

// Each sets `error` and returns false, for `return fail(error, ...)`.
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool error_is_usage(const GError *error);

// "tine", or "tine ps" once a subcommand runs.
const char *get_program_name(void);

// Writes "tine ps: MESSAGE" to standard error.
void print_diagnostic(const char *format, ...) G_GNUC_PRINTF(1, 2);
