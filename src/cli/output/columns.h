// Column definitions: how the fields of a struct appear in JSON, CSV and text.
//
// An unknown value is null in JSON, empty in CSV and "-" in text.
#pragma once

#include "cli/output/json.h"
#include "cli/support/record.h"

// The format of a cell in a text table.
typedef enum : uint8_t {
  CELL_TEXT,    // Left-aligned, and shortened if the terminal is too narrow.
  CELL_WORD,    // Left-aligned and never shortened: addresses, permissions, yes or no.
  CELL_NUMBER,  // Right-aligned, as are the kinds below.
  CELL_BYTES,   // 12.5 MiB
  CELL_PERCENT, // A fraction: 0.25 is shown as 25.0%.
} CellKind;

// An array of columns ends with a zeroed one.
typedef struct {
  RecordField field;
  const char *key;     // The name in JSON and CSV, which never changes. NULL for text only.
  const char *heading; // NULL keeps the column out of text.
  CellKind kind;
  bool is_optional; // Left out of text if it is all zero or unknown, or the terminal is narrow.
  bool has_total;   // Has a cell in the total row.
  bool skip_csv;
  bool skip_json;
  // Returns the text cell for a record (any bytes, to be freed), or NULL for the default format.
  char *(*format)(const void *record);
} Column;

// COLUMN(Record, member, key, heading, kind, .is_optional = true)
#define COLUMN(Record, member, name, ...)                                                          \
  {.field = RECORD_FIELD(Record, member), .key = name __VA_OPT__(, .heading = __VA_ARGS__)}

json_t *record_to_json(const Column *columns, const void *record);
json_t *records_to_json(const Column *columns, const GArray *records);

// RFC 4180 CSV. Text that a spreadsheet would take for a formula gets a leading apostrophe.
void csv_print_header(const Column *columns);
void csv_print_record(const Column *columns, const void *record);
void csv_print(const Column *columns, const GArray *records);

// The value at full precision, with text escaped; "" if it is unknown.
char *value_format(Value value);

static inline const void *records_get(const GArray *records, size_t index) {
  return records->data + index * g_array_get_element_size((GArray *)records);
}
