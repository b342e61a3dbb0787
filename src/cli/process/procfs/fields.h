// The kernel's "Name: 12 kB" and "name 12288" lines, as in smaps, status, meminfo and memory.stat.
//
// Names match whole, and unknown ones are ignored, so a kernel may add any. Values in kB
// become bytes.
#pragma once

#include "cli/support/record.h"

// An array of fields ends with one whose name is NULL.
typedef struct {
  const char *name;
  size_t offset; // Of a uint64_t in the record. Fields that share an offset are added up.
} ProcfsField;

// A set of a record's fields has one bit for each uint64_t.
#define PROCFS_FIELD_BIT(Record, member)                                                           \
  (UINT64_C(1) << offsetof(Record, member) / sizeof(uint64_t))

// The member as an OptionalCount, for a record whose `missing_fields` is such a set.
#define PROCFS_GET(record, member)                                                                 \
  make_count_if(!((record)->missing_fields & PROCFS_FIELD_BIT(typeof(*(record)), member)),         \
                (record)->member)

// Adds the value on one line to the record, removes its field from `*missing_fields`, and returns
// the start of the next line.
const char *fields_parse_line(const char *line, const ProcfsField *fields, void *record,
                              uint64_t *missing_fields);

// Returns the set of fields that the text lacks.
uint64_t fields_parse(const char *text, const ProcfsField *fields, void *record);
