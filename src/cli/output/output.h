// Standard output and the terminal behind it.
//
// Colour is used only on a terminal, and never when NO_COLOR is set.
#pragma once

#include <glib.h>
#include <stdint.h>

typedef enum : uint8_t {
  STYLE_PLAIN,
  STYLE_BOLD,
  STYLE_DIM,
  STYLE_RED,
  STYLE_GREEN,
  STYLE_YELLOW,
} Style;

// The escape sequence that starts a style, or "" without colour. STYLE_PLAIN ends any style.
const char *output_get_style(Style style);

// Whether it is a terminal that obeys escape sequences.
bool output_is_terminal(void);

// The terminal's height in lines.
int output_get_height(void);

// The terminal's width in cells, or SIZE_MAX for a pipe or file, where nothing is cut.
size_t output_get_width(void);

// Prints escaped prose, wrapped to the terminal. Leading spaces indent every line of it.
void output_paragraph(const char *format, ...) G_GNUC_PRINTF(1, 2);
