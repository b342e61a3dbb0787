// Lines of named fields: JSON Lines and logfmt. Either may follow a timestamp or other prefix.
#pragma once

#include <glib.h>

typedef enum { KEY_VALUES_NONE, KEY_VALUES_JSON, KEY_VALUES_LOGFMT } KeyValueSyntax;

typedef void FieldCallback(const char *key, const char *value, void *context);

// The syntax of a line that holds a JSON object, or a key=value pair with a memory size.
KeyValueSyntax key_values_detect(const char *line);

// Calls `callback` for each field. Nested keys are joined by dots, and a timestamp before the
// fields has the key "time". Returns false if a JSON object is invalid. Modifies `line`.
bool key_values_parse(char *line, KeyValueSyntax syntax, FieldCallback *callback, void *context);
