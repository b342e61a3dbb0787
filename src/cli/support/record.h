// Optional values, and typed access to the fields of any struct, for sorting and for output.
//
// RECORD_FIELD takes a field's type from its declaration, so a misspelled field or an unsupported
// type is a compile error. An unknown value is never zero: it is an optional that is not known,
// a NAN or a null string.
#pragma once

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

// Each of these is unknown when zero-initialised.
typedef struct {
  bool is_known;
  uint64_t value;
} OptionalCount;

typedef struct {
  bool is_known;
  uint64_t value;
} OptionalAddress;

typedef struct {
  bool is_known;
  bool value;
} OptionalBool;

static inline OptionalCount make_count_if(bool is_known, uint64_t value) {
  return (OptionalCount){is_known, is_known ? value : 0};
}

static inline OptionalCount make_count(uint64_t value) {
  return make_count_if(true, value);
}

static inline OptionalAddress make_address(uint64_t value) {
  return (OptionalAddress){true, value};
}

typedef enum : uint8_t {
  FIELD_NONE,
  FIELD_INT,
  FIELD_INT64,
  FIELD_UINT64,
  FIELD_DOUBLE,
  FIELD_BOOL,
  FIELD_TEXT,
  FIELD_OPTIONAL_COUNT,
  FIELD_OPTIONAL_ADDRESS,
  FIELD_OPTIONAL_BOOL,
} FieldType;

typedef struct {
  size_t offset;
  FieldType type;
} RecordField;

// An initialiser for a RecordField.
#define RECORD_FIELD(Record, member)                                                               \
  {offsetof(Record, member), _Generic(((Record *)nullptr)->member,                                 \
       int: FIELD_INT,                                                                             \
       int64_t: FIELD_INT64,                                                                       \
       uint64_t: FIELD_UINT64,                                                                     \
       double: FIELD_DOUBLE,                                                                       \
       bool: FIELD_BOOL,                                                                           \
       char *: FIELD_TEXT,                                                                         \
       const char *: FIELD_TEXT,                                                                   \
       OptionalCount: FIELD_OPTIONAL_COUNT,                                                        \
       OptionalAddress: FIELD_OPTIONAL_ADDRESS,                                                    \
       OptionalBool: FIELD_OPTIONAL_BOOL)}

typedef enum : uint8_t {
  VALUE_UNKNOWN,
  VALUE_INTEGER,
  VALUE_REAL,
  VALUE_BOOLEAN,
  VALUE_TEXT,
  VALUE_ADDRESS,
} ValueKind;

typedef struct {
  ValueKind kind;
  union {
    int64_t integer; // Saturates at INT64_MAX.
    double real;
    bool boolean;
    const char *text; // Any bytes.
    uint64_t address;
  };
} Value;

Value record_get_value(const void *record, RecordField field);

// An integer or a real as a double. NAN for any other value.
double value_get_number(Value value);

typedef enum : uint8_t { SORT_ASCENDING, SORT_DESCENDING } SortOrder;

// A stable sort by a text or numeric field. Unknown values go last.
void records_sort(GArray *records, RecordField field, SortOrder order);

#define RECORDS_SORT_DESCENDING(records, Record, member)                                           \
  records_sort(records, (RecordField)RECORD_FIELD(Record, member), SORT_DESCENDING)

// An empty array whose elements are zeroed when it grows. `clear` may be NULL.
GArray *records_new(size_t record_bytes, GDestroyNotify clear);

// Keeps the first `max_count` records.
void records_truncate(GArray *records, size_t max_count);

// Iterates `item`, a pointer to Record, over a GArray that does not change size meanwhile.
#define RECORDS_EACH(Record, item, records)                                                        \
  for (typeof(Record) *(item) = (void *)(records)->data;                                           \
       (item) && (item) < (typeof(Record) *)(void *)(records)->data + (records)->len; (item)++)
