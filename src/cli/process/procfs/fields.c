#include "cli/process/procfs/fields.h"

#include <stdlib.h>
#include <string.h>

const char *fields_parse_line(const char *line, const ProcfsField *fields, void *record,
                              uint64_t *missing_fields) {
  size_t name_length = strcspn(line, ": \n");
  const char *value = line + name_length;
  value += strspn(value, ": \t");
  for (const ProcfsField *field = fields; field->name && *value >= '0' && *value <= '9'; field++) {
    if (*field->name != *line || strncmp(field->name, line, name_length) != 0 ||
        field->name[name_length])
      continue;
    char *unit;
    uint64_t number = strtoull(value, &unit, 10);
    if (strncmp(unit, " kB", strlen(" kB")) == 0) number *= 1024;
    *(uint64_t *)((char *)record + field->offset) += number;
    *missing_fields &= ~(UINT64_C(1) << field->offset / sizeof(uint64_t));
  }
  const char *end = strchrnul(value, '\n');
  return *end ? end + 1 : end;
}

uint64_t fields_parse(const char *text, const ProcfsField *fields, void *record) {
  uint64_t missing_fields = UINT64_MAX;
  while (*text) text = fields_parse_line(text, fields, record, &missing_fields);
  return missing_fields;
}
