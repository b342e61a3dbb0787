#include "cli/timeseries/import/key_values.h"

#include "cli/output/json.h"
#include "cli/timeseries/import/date.h"
#include "cli/timeseries/import/heading.h"

#include <string.h>

enum { MAX_KEY_BYTES = 200 };

static const char *find_object(const char *line) {
  const char *brace = strchr(line, '{');
  return brace && brace[1 + strspn(brace + 1, " ")] == '"' ? brace : nullptr;
}

static bool is_key_character(char character) {
  return g_ascii_isalnum(character) || (character && strchr("_.-#%", character));
}

// The start of the key before `equals`, or NULL if no key of its own word is there.
static const char *find_key(const char *line, const char *equals) {
  const char *key = equals;
  while (key > line && is_key_character(key[-1])) key--;
  return key < equals && (key == line || strchr(" \t,;", key[-1])) ? key : nullptr;
}

KeyValueSyntax key_values_detect(const char *line) {
  const char *last_brace = strrchr(line, '}');
  if (find_object(line) && last_brace && last_brace[1 + strspn(last_brace + 1, " \t,")] == '\0')
    return KEY_VALUES_JSON;
  for (const char *equals = line; (equals = strchr(equals, '=')); equals++) {
    const char *key = find_key(line, equals);
    if (!key || !g_ascii_isdigit(equals[1 + (equals[1] == '"')])) continue;
    g_autofree char *name = g_strndup(key, equals - key);
    if (heading_read(name).names_memory) return KEY_VALUES_LOGFMT;
  }
  return KEY_VALUES_NONE;
}

static void emit_prefix_time(const char *line, const char *end, FieldCallback *callback,
                             void *context) {
  Timestamp timestamp;
  const char *time_end, *time = date_find(line, end, &timestamp, &time_end);
  if (!time && strspn(line, "0123456789") >= 10) {
    time = line;
    time_end = line + strspn(line, "0123456789.");
  }
  if (!time) return;
  g_autofree char *text = g_strndup(time, time_end - time);
  callback("time", text, context);
}

// `path` holds the keys of the enclosing objects, in `length` bytes.
static void emit_members(json_t *object, char *path, size_t length, FieldCallback *callback,
                         void *context) {
  const char *key;
  json_t *value;
  json_object_foreach(object, key, value) {
    size_t end = length + g_strlcpy(path + length, key, MAX_KEY_BYTES - length);
    if (end + 2 >= MAX_KEY_BYTES) continue;
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (json_is_string(value)) {
      callback(path, json_string_value(value), context);
    } else if (json_is_number(value)) {
      callback(path, g_ascii_formatd(number, sizeof number, "%.16g", json_number_value(value)),
               context);
    } else if (json_is_object(value)) {
      path[end] = '.';
      emit_members(value, path, end + 1, callback, context);
    }
  }
}

static bool parse_json(const char *line, FieldCallback *callback, void *context) {
  const char *start = find_object(line);
  if (!start) return true;
  g_autoptr(json_t) object =
      json_loads(start, JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK, nullptr);
  if (!object) return false;
  if (start > line) emit_prefix_time(line, start, callback, context);
  char path[MAX_KEY_BYTES];
  emit_members(object, path, 0, callback, context);
  return true;
}

static void parse_logfmt(char *line, FieldCallback *callback, void *context) {
  bool is_first = true;
  for (char *equals = line; (equals = strchr(equals, '='));) {
    const char *key = find_key(line, equals++);
    if (!key) continue;
    if (is_first) emit_prefix_time(line, key, callback, context);
    is_first = false;
    equals[-1] = '\0';
    char *value = equals + (*equals == '"'), *end = value + strcspn(value, " \t");
    if (value > equals)
      for (end = value; *end && *end != '"';) end += 1 + (*end == '\\' && end[1]);
    line = equals = end + (*end != '\0');
    if (end > value && strchr(",;", end[-1])) end--;
    *end = '\0';
    callback(key, value, context);
  }
}

bool key_values_parse(char *line, KeyValueSyntax syntax, FieldCallback *callback, void *context) {
  if (syntax == KEY_VALUES_JSON) return parse_json(line, callback, context);
  parse_logfmt(line, callback, context);
  return true;
}
