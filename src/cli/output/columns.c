#include "cli/output/columns.h"

#include "cli/support/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static json_t *value_to_json(Value value) {
  switch (value.kind) {
  case VALUE_INTEGER:
    return json_integer(value.integer);
  case VALUE_REAL:
    return json_real(value.real);
  case VALUE_BOOLEAN:
    return json_boolean(value.boolean);
  case VALUE_TEXT:
    return json_text(value.text);
  case VALUE_ADDRESS:
    return json_address(value.address);
  case VALUE_UNKNOWN:
    break;
  }
  return json_null();
}

json_t *record_to_json(const Column *columns, const void *record) {
  json_t *object = json_object();
  for (const Column *column = columns; column->field.type; column++)
    if (column->key && !column->skip_json)
      json_object_set_new_nocheck(object, column->key,
                                  value_to_json(record_get_value(record, column->field)));
  return object;
}

json_t *records_to_json(const Column *columns, const GArray *records) {
  json_t *array = json_array();
  for (size_t i = 0; i < records->len; i++)
    json_array_append_new(array, record_to_json(columns, records_get(records, i)));
  return array;
}

char *value_format(Value value) {
  switch (value.kind) {
  case VALUE_INTEGER:
    return g_strdup_printf("%" PRId64, value.integer);
  case VALUE_REAL:
    return g_strdup_printf("%.15g", value.real);
  case VALUE_BOOLEAN:
    return g_strdup(value.boolean ? "true" : "false");
  case VALUE_TEXT:
    return text_escape(value.text);
  case VALUE_ADDRESS:
    return g_strdup_printf("0x%" PRIx64, value.address);
  case VALUE_UNKNOWN:
    break;
  }
  return g_strdup("");
}

static void print_csv_cell(Value value) {
  g_autoptr(GString) cell = g_string_new(nullptr);
  g_autofree char *text = value_format(value);
  char first = text[strspn(text, " ")];
  if (value.kind == VALUE_TEXT && first && strchr("=+-@", first)) g_string_append_c(cell, '\'');
  g_string_append(cell, text);
  // Spreadsheets in many locales split at semicolons too.
  const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
  g_string_replace(cell, "\"", "\"\"", 0);
  printf("%s%s%s", quote, cell->str, quote);
}

// A null `record` prints the header.
static void print_csv_line(const Column *columns, const void *record) {
  const char *separator = "";
  for (const Column *column = columns; column->field.type; column++) {
    if (!column->key || column->skip_csv) continue;
    fputs(separator, stdout);
    separator = ",";
    if (record)
      print_csv_cell(record_get_value(record, column->field));
    else
      fputs(column->key, stdout);
  }
  putchar('\n');
}

void csv_print_header(const Column *columns) {
  print_csv_line(columns, nullptr);
}

void csv_print_record(const Column *columns, const void *record) {
  print_csv_line(columns, record);
}

void csv_print(const Column *columns, const GArray *records) {
  csv_print_header(columns);
  for (size_t i = 0; i < records->len; i++) csv_print_record(columns, records_get(records, i));
}
