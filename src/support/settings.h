// The options in force in this process.
//
// They change under the heap lock. Each is one word, so a reader without the lock sees an old or a
// new value.
#pragma once

#include "support/options.h"

extern struct options settings;

// Sets the defaults and then reads the TINE_* variables, once. A bad value is reported and ignored.
void settings_load(void);

// Loads first if need be. On failure nothing changes, and report_get_last_error says why.
bool settings_set(const char *name, const char *value);

// Whether the user chose this option by its TINE_* variable, which outranks a front end's own
// variables.
bool settings_is_set_by_variable(const char *name);

// Whether the user set the option, by its variable or by tine_set_option. That overrides a sandbox.
void settings_mark_explicit(const struct option_spec *spec);
bool settings_is_explicit(const char *name);

void settings_print(void);
