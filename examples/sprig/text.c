#include "text.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "node.h"

// The containers that are being formatted, innermost first. A cycle is formatted as "...".
struct enclosing {
  const struct enclosing *outer;
  value container;
  const char *stack_base; // The stack address at the outermost container.
};

static void format_value(struct text *text, value v, const struct enclosing *outer);

void text_append(struct text *text, const char *bytes, size_t length) {
  if (!length) return;
  if (!text->bytes) text->bytes = text->inline_bytes, text->capacity = sizeof text->inline_bytes;
  if (text->length + length > text->capacity) {
    text->capacity = 2 * (text->length + length);
    text->bytes = memcpy(tine_new_array(types.bytes, text->capacity), text->bytes, text->length);
  }
  memcpy(text->bytes + text->length, bytes, length);
  text->length += length;
}

static void append_literal(struct text *text, const char *literal) {
  text_append(text, literal, strlen(literal));
}

// snprintf would take most of the time of a typical string interpolation.
static void format_int(struct text *text, int64_t number) {
  char digits[24], *end = digits + sizeof digits, *start = end;
  int64_t magnitude = imaxabs(number);
  do *--start = (char)('0' + magnitude % 10);
  while (magnitude /= 10);
  if (number < 0) *--start = '-';
  text_append(text, start, end - start);
}

// Uses the fewest digits that round-trip.
static void format_float(struct text *text, double number) {
  char digits[32] = "nan";
  for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG && !isnan(number); precision++) {
    snprintf(digits, sizeof digits, "%.*g", precision, number);
    if (strtod(digits, nullptr) == number) break;
  }
  append_literal(text, digits);
  if (!strpbrk(digits, ".en")) append_literal(text, ".0");
}

static void format_items(struct text *text, const value *items, size_t count,
                         const struct enclosing *outer) {
  for (size_t i = 0; i < count; i++) {
    if (i) append_literal(text, ", ");
    format_value(text, items[i], outer);
  }
  TINE_KEEP_ALIVE(items);
}

static void format_entries(struct text *text, const struct map *map,
                           const struct enclosing *outer) {
  for (uint32_t i = 0, entry_count = 0; i < map->used; i++) {
    struct entry entry = map_get_entry(map, i);
    if (entry.key == ABSENT) continue;
    if (entry_count++) append_literal(text, ", ");
    format_value(text, entry.key, outer);
    append_literal(text, ": ");
    format_value(text, entry.item, outer);
  }
}

static void format_container(struct text *text, value v, const struct enclosing *outer) {
  if (outer) check_recursion(outer->stack_base);
  for (const struct enclosing *ancestor = outer; ancestor; ancestor = ancestor->outer) {
    if (ancestor->container != v) continue;
    append_literal(text, "...");
    return;
  }
  const struct enclosing current = {outer, v,
                                    outer ? outer->stack_base : __builtin_stack_address()};
  if (has_kind(v, KIND_LIST)) {
    append_literal(text, "[");
    format_items(text, ((struct list *)v)->items, ((struct list *)v)->length, &current);
    append_literal(text, "]");
  } else if (has_kind(v, KIND_MAP)) {
    append_literal(text, "{");
    format_entries(text, (struct map *)v, &current);
    append_literal(text, "}");
  } else {
    append_literal(text, get_type_name(v));
    append_literal(text, "(");
    format_items(text, ((struct instance *)v)->fields, get_class(v)->field_annotations->length,
                 &current);
    append_literal(text, ")");
  }
}

static void format_value(struct text *text, value v, const struct enclosing *outer) {
  switch (get_kind(v)) {
  case KIND_NIL:
    append_literal(text, "nil");
    break;
  case KIND_BOOL:
    append_literal(text, v == TRUE ? "true" : "false");
    break;
  case KIND_INT:
    format_int(text, to_int(v));
    break;
  case KIND_FLOAT:
    format_float(text, to_double(v));
    break;
  case KIND_CLASS:
    append_literal(text, get_symbol_name(((struct class *)v)->name));
    break;
  case KIND_SYMBOL:
    if (outer) append_literal(text, "#");
    text_append(text, get_symbol_name(v), get_symbol_text(v)->length);
    break;
  case KIND_STRING:
    if (outer) append_literal(text, "\"");
    text_append(text, ((struct string *)v)->bytes, ((struct string *)v)->length);
    if (outer) append_literal(text, "\"");
    break;
  case KIND_LIST:
  case KIND_MAP:
  case KIND_INSTANCE:
    format_container(text, v, outer);
    break;
  default:
    append_literal(text, "<");
    append_literal(text, get_type_name(v));
    append_literal(text, ">");
  }
}

void text_append_value(struct text *text, value v) {
  format_value(text, v, nullptr);
}

value join_values(const value *values, size_t count, value separator) {
  struct text text = {};
  for (size_t i = 0; i < count; i++) {
    if (i && separator != NIL) text_append_value(&text, separator);
    text_append_value(&text, values[i]);
  }
  TINE_KEEP_ALIVE(values);
  return text_to_string(&text);
}
