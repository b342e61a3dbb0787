#include "cli/timeseries/import/quantity.h"

#include "cli/support/text.h"
#include "format/units.h"

#include <glib.h>
#include <math.h>
#include <string.h>

// The bytes of a separator that only ever groups thousands: a space of some width, or an
// apostrophe.
static size_t group_separator_length(const char *text) {
  if (*text == '\0' || *text == '.' || g_ascii_isalpha(*text)) return 0;
  static const char *const separators[] = {" ", "'", "\u202f", "\u2009", "\u2019", "\xa0"};
  for (size_t i = 0; i < G_N_ELEMENTS(separators); i++)
    if (*text == separators[i][0] && g_str_has_prefix(text, separators[i]))
      return strlen(separators[i]);
  return 0;
}

static size_t count_digits(const char *text) {
  size_t count = 0;
  while (g_ascii_isdigit(text[count])) count++;
  return count;
}

typedef struct {
  char digits[48];
  size_t length;
  size_t marks; // Points and commas.
  char last_mark;
  size_t last_at;   // In `digits`.
  bool other_group; // A separator before the last mark differs from it.
} DigitSequence;

// Returns the end of the digits and their separators, or NULL if they make no number.
static const char *scan_digits(const char *text, DigitSequence *sequence) {
  for (size_t group = 0;; group++) {
    size_t count = count_digits(text);
    if (sequence->length + count >= sizeof sequence->digits) return nullptr;
    memcpy(sequence->digits + sequence->length, text, count);
    sequence->length += count;
    text += count;
    size_t separator = group_separator_length(text);
    bool is_mark = (*text == '.' || *text == ',') && g_ascii_isdigit(text[1]);
    if (!is_mark && !(count > 0 && separator > 0 && count_digits(text + separator) == 3))
      return sequence->length > 0 ? text + (*text == '.') : nullptr;
    if (group > 0 && count != 3) return nullptr;
    sequence->other_group |= !is_mark || (sequence->marks > 0 && sequence->last_mark != *text);
    if (is_mark) {
      sequence->marks++;
      sequence->last_mark = *text;
      sequence->last_at = sequence->length;
    }
    text += is_mark ? 1 : separator;
  }
}

static unsigned find_mark(const DigitSequence *sequence, bool has_exponent) {
  if (sequence->marks == 0) return 0;
  bool point = sequence->last_mark == '.';
  if (sequence->marks > 1 && !sequence->other_group) return point ? MARK_COMMA : MARK_POINT;
  bool may_group = sequence->length - sequence->last_at == 3 && sequence->last_at >= 1 &&
                   sequence->last_at <= 3 && sequence->digits[0] != '0' && !sequence->other_group;
  if (may_group && !has_exponent) return point ? MARK_POINT_OR_GROUP : MARK_COMMA_OR_GROUP;
  return point ? MARK_POINT : MARK_COMMA;
}

bool quantity_parse(const char *cell, bool comma, Quantity *quantity) {
  DigitSequence sequence = {};
  const char *end = scan_digits(cell + (*cell == '-' || *cell == '+'), &sequence);
  if (!end) return false;
  long exponent = 0;
  bool has_exponent =
      g_ascii_tolower(*end) == 'e' && g_ascii_isdigit(end[1 + (end[1] == '+' || end[1] == '-')]);
  if (has_exponent) exponent = strtol(end + 1, (char **)&end, 10);
  exponent = CLAMP(exponent, -400, 400);
  while (group_separator_length(end) > 0) end += group_separator_length(end);
  size_t length = strcspn(end, "0123456789");
  quantity->has_limit = end[length] != '\0';
  quantity->limit_bytes = 0;
  if (quantity->has_limit) {
    const char *slash = memchr(end, '/', length);
    Quantity limit;
    if (!slash || slash == end || strchr(slash + 1, '/') ||
        !quantity_parse(slash + 1 + strspn(slash + 1, " "), comma, &limit))
      return false;
    quantity->limit_bytes = limit.value * unit_get_bytes(limit.unit, true);
    for (length = slash - end; length > 0 && end[length - 1] == ' ';) length--;
  }
  g_strlcpy(quantity->unit, end, MIN(length + 1, sizeof quantity->unit));
  quantity->mark = find_mark(&sequence, has_exponent);
  if (quantity->mark & (MARK_POINT | MARK_COMMA)) comma = quantity->mark == MARK_COMMA;
  if (sequence.last_mark == (comma ? ',' : '.'))
    exponent -= (long)(sequence.length - sequence.last_at);
  double value = 0, scale = exponent == 0 ? 1 : exp10((double)labs(exponent));
  for (size_t i = 0; i < sequence.length; i++) value = 10 * value + (sequence.digits[i] - '0');
  quantity->value = (*cell == '-' ? -1 : 1) * (exponent < 0 ? value / scale : value * scale);
  return true;
}

bool cell_is_missing(const char *cell) {
  static const char *const words[] = {"",         "-",       "--",      "\u2013",    "\u2014",
                                      "?",        "nan",     "na",      "n/a",       "null",
                                      "none",     "nil",     "inf",     "\u221e",    "undefined",
                                      "infinity", "no data", "-- / --", "<unknown>", nullptr};
  if (g_ascii_isdigit(*cell)) return false;
  if (*cell == '#') return true;
  if ((*cell == '+' || *cell == '-') && g_ascii_isalpha(cell[1])) cell++;
  return text_is_one_of(cell, words);
}

double unit_get_bytes(const char *unit, bool decimal) {
  uint64_t unit_bytes = size_unit_get_bytes(unit, decimal);
  // In a table, "p" and "e" are more likely labels than petabytes and exabytes.
  if (unit_bytes > UINT64_C(1) << 40) return 0;
  return unit_bytes == 0 && g_ascii_strcasecmp(unit, "pages") == 0 ? 4096 : (double)unit_bytes;
}
