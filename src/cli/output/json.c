#include "cli/output/json.h"

#include "cli/support/text.h"

#include <inttypes.h>
#include <stdio.h>

static void print_json(json_t *document, size_t layout) {
  // ASCII only, so that JSON shown on a terminal cannot carry its control characters.
  json_dumpf(document, stdout, layout | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
  putchar('\n');
  json_decref(document);
}

void output_json(json_t *document) {
  print_json(document, JSON_INDENT(2));
}

void output_json_line(json_t *document) {
  print_json(document, JSON_COMPACT);
}

json_t *json_text(const char *bytes) {
  if (!bytes) return json_null();
  g_autofree char *text = text_make_valid(bytes);
  return json_string_nocheck(text);
}

json_t *json_address(uint64_t address) {
  return json_sprintf("0x%" PRIx64, address);
}
