#include "cli/support/record.h"

#include <math.h>
#include <string.h>

static Value make_integer_value(uint64_t count) {
  return (Value){VALUE_INTEGER, .integer = (int64_t)MIN(count, (uint64_t)INT64_MAX)};
}

Value record_get_value(const void *record, RecordField field) {
  const void *member = (const char *)record + field.offset;
  switch (field.type) {
  case FIELD_NONE:
    break;
  case FIELD_INT:
    return (Value){VALUE_INTEGER, .integer = *(const int *)member};
  case FIELD_INT64:
    return (Value){VALUE_INTEGER, .integer = *(const int64_t *)member};
  case FIELD_UINT64:
    return make_integer_value(*(const uint64_t *)member);
  case FIELD_DOUBLE: {
    double real = *(const double *)member;
    return (Value){isfinite(real) ? VALUE_REAL : VALUE_UNKNOWN, .real = real};
  }
  case FIELD_BOOL:
    return (Value){VALUE_BOOLEAN, .boolean = *(const bool *)member};
  case FIELD_TEXT: {
    const char *text = *(const char *const *)member;
    return (Value){text ? VALUE_TEXT : VALUE_UNKNOWN, .text = text};
  }
  case FIELD_OPTIONAL_COUNT: {
    const OptionalCount *count = member;
    return count->is_known ? make_integer_value(count->value) : (Value){};
  }
  case FIELD_OPTIONAL_ADDRESS: {
    const OptionalAddress *address = member;
    return (Value){address->is_known ? VALUE_ADDRESS : VALUE_UNKNOWN, .address = address->value};
  }
  case FIELD_OPTIONAL_BOOL: {
    const OptionalBool *flag = member;
    return (Value){flag->is_known ? VALUE_BOOLEAN : VALUE_UNKNOWN, .boolean = flag->value};
  }
  }
  return (Value){};
}

double value_get_number(Value value) {
  if (value.kind == VALUE_INTEGER) return (double)value.integer;
  return value.kind == VALUE_REAL ? value.real : NAN;
}

typedef struct {
  RecordField field;
  SortOrder order;
} SortKey;

static int compare_records(const void *left_record, const void *right_record, void *context) {
  const SortKey *key = context;
  Value left = record_get_value(left_record, key->field);
  Value right = record_get_value(right_record, key->field);
  if (left.kind == VALUE_UNKNOWN || right.kind == VALUE_UNKNOWN)
    return (left.kind == VALUE_UNKNOWN) - (right.kind == VALUE_UNKNOWN);
  double difference = value_get_number(left) - value_get_number(right);
  int order = (difference > 0) - (difference < 0);
  if (left.kind == VALUE_TEXT) order = strcmp(left.text, right.text);
  return key->order == SORT_DESCENDING ? -order : order;
}

void records_sort(GArray *records, RecordField field, SortOrder order) {
  g_array_sort_with_data(records, compare_records, &(SortKey){field, order});
}

GArray *records_new(size_t record_bytes, GDestroyNotify clear) {
  GArray *records = g_array_new(false, true, record_bytes);
  g_array_set_clear_func(records, clear);
  return records;
}

void records_truncate(GArray *records, size_t max_count) {
  g_array_set_size(records, MIN(records->len, max_count));
}
