#include "cli/support/text.h"

#include <glib.h>
#include <string.h>

static bool is_printable(gunichar character) {
  GUnicodeType type = g_unichar_type(character);
  return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
         type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

static char *escape(const char *bytes, bool keep_controls) {
  GString *text = g_string_sized_new(strlen(bytes));
  while (*bytes) {
    if (g_ascii_isprint(*bytes)) {
      g_string_append_c(text, *bytes++);
      continue;
    }
    gunichar character = g_utf8_get_char_validated(bytes, -1);
    if (g_unichar_validate(character) && (keep_controls || is_printable(character))) {
      const char *next = g_utf8_next_char(bytes);
      while (bytes < next) g_string_append_c(text, *bytes++);
    } else {
      g_string_append_printf(text, "\\x%02x", (unsigned char)*bytes++);
    }
  }
  return g_string_free(text, FALSE);
}

char *text_escape(const char *bytes) {
  return escape(bytes, false);
}

char *text_make_valid(const char *bytes) {
  return g_utf8_validate(bytes, -1, nullptr) ? g_strdup(bytes) : escape(bytes, true);
}

static size_t get_character_width(const char *text) {
  if ((unsigned char)*text < 0x80) return 1;
  gunichar character = g_utf8_get_char(text);
  if (g_unichar_iszerowidth(character)) return 0;
  return g_unichar_iswide(character) ? 2 : 1;
}

size_t text_get_width(const char *text) {
  size_t width = 0;
  for (; *text; text = g_utf8_next_char(text)) width += get_character_width(text);
  return width;
}

char *text_shorten(const char *text, size_t width) {
  static const char separator[] = "...";
  if (text_get_width(text) <= width) return g_strdup(text);
  if (width <= strlen(separator)) return g_strndup(separator, width);

  size_t remaining_width = width - strlen(separator);
  size_t tail_width = remaining_width / 2;
  const char *head_end = text;
  for (; remaining_width >= tail_width + get_character_width(head_end);
       head_end = g_utf8_next_char(head_end))
    remaining_width -= get_character_width(head_end);
  const char *tail = text + strlen(text);
  for (; remaining_width >= get_character_width(g_utf8_prev_char(tail));
       tail = g_utf8_prev_char(tail))
    remaining_width -= get_character_width(g_utf8_prev_char(tail));
  return g_strdup_printf("%.*s%s%s", (int)(head_end - text), text, separator, tail);
}

GPtrArray *text_wrap(const char *bytes, size_t width) {
  GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
  g_autofree char *text = text_escape(bytes);
  size_t indent = strspn(text, " "), used = 0;
  g_auto(GStrv) words = g_strsplit(text + indent, " ", -1);
  GString *line = g_string_new(nullptr);
  for (char **word = words; *word; word++) {
    if (used > 0 && used + 1 + text_get_width(*word) > width) {
      g_ptr_array_add(lines, g_strdup(line->str));
      g_string_truncate(line, used = 0);
    }
    size_t separator = used == 0 ? indent : 1;
    g_string_append_printf(line, "%*s%s", (int)separator, "", *word);
    used += separator + text_get_width(*word);
  }
  g_ptr_array_add(lines, g_string_free(line, false));
  return lines;
}

bool text_is_one_of(const char *word, const char *const *words) {
  for (; *words; words++)
    if (g_ascii_strcasecmp(word, *words) == 0) return true;
  return false;
}

bool text_is_digits(const char *text) {
  return *text && !text[strspn(text, "0123456789")];
}

char *text_format_hexadecimal(const void *bytes, size_t count) {
  GString *text = g_string_new(nullptr);
  for (size_t i = 0; i < count; i++)
    g_string_append_printf(text, "%02x", ((const unsigned char *)bytes)[i]);
  return g_string_free(text, FALSE);
}
