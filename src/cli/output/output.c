#include "cli/output/output.h"

#include "cli/support/text.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_TERMINAL_WIDTH = 80, DEFAULT_TERMINAL_HEIGHT = 24, MAX_PARAGRAPH_WIDTH = 100 };

bool output_is_terminal(void) {
  return isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

const char *output_get_style(Style style) {
  static const char *const sequences[] = {
      [STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",
      [STYLE_RED] = "\033[31m",  [STYLE_GREEN] = "\033[32m", [STYLE_YELLOW] = "\033[33m",
  };
  const char *no_color = g_getenv("NO_COLOR");
  return output_is_terminal() && !(no_color && *no_color) ? sequences[style] : "";
}

int output_get_height(void) {
  struct winsize window = {};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  return window.ws_row ? window.ws_row : DEFAULT_TERMINAL_HEIGHT;
}

size_t output_get_width(void) {
  struct winsize window;
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0) return SIZE_MAX;
  return window.ws_col ? window.ws_col : DEFAULT_TERMINAL_WIDTH;
}

void output_paragraph(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *raw = g_strdup_vprintf(format, arguments);
  va_end(arguments);

  g_autoptr(GPtrArray) lines = text_wrap(raw, MIN(output_get_width(), (size_t)MAX_PARAGRAPH_WIDTH));
  for (guint i = 0; i < lines->len; i++) puts(lines->pdata[i]);
}
