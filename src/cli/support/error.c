#include "cli/support/error.h"

#include "cli/support/text.h"

#include <stdio.h>

GQuark cli_error_quark(void) {
  return g_quark_from_static_string("tine-cli-error");
}

G_GNUC_PRINTF(3, 0)
static void set_error(GError **error, CliError code, const char *format, va_list arguments) {
  g_propagate_error(error, g_error_new_valist(CLI_ERROR, (int)code, format, arguments));
}

bool fail(GError **error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  set_error(error, CLI_ERROR_FAILED, format, arguments);
  va_end(arguments);
  return false;
}

bool fail_usage(GError **error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  set_error(error, CLI_ERROR_USAGE, format, arguments);
  va_end(arguments);
  return false;
}

bool error_is_usage(const GError *error) {
  return error->domain == G_OPTION_ERROR || g_error_matches(error, CLI_ERROR, CLI_ERROR_USAGE);
}

const char *get_program_name(void) {
  return g_get_prgname() ? g_get_prgname() : "tine";
}

void print_diagnostic(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *escaped = text_escape(message);
  fprintf(stderr, "%s: %s\n", get_program_name(), escaped);
}
