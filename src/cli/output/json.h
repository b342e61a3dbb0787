// JSON output. Only views build JSON values, and no code reads them back.
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

// Each prints a document to standard output and releases the caller's reference.
void output_json(json_t *document);
void output_json_line(json_t *document); // On one line, for JSON Lines.

// A JSON string for any bytes, or null for NULL.
json_t *json_text(const char *bytes);

// An address as a "0x..." string: many JSON readers round numbers above 2^53.
json_t *json_address(uint64_t address);

// A size or count. Sizes in bytes have keys that end in "_bytes".
static inline json_t *json_count(uint64_t count) {
  return json_integer((json_int_t)MIN(count, (uint64_t)INT64_MAX));
}

// Moves the members of `members` to the end of `object`, and returns `object`.
static inline json_t *json_merge(json_t *object, json_t *members) {
  json_object_update_new(object, members);
  return object;
}
