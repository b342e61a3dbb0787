#include "support/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "support/assertions.h"
#include "support/report.h"

struct options settings;
static uint64_t explicit_options; // A bit for each of option_specs.

void settings_mark_explicit(const struct option_spec *spec) {
  explicit_options |= (uint64_t)1 << (spec - option_specs);
}

bool settings_is_explicit(const char *name) {
  return explicit_options && explicit_options >> (option_find(name) - option_specs) & 1;
}

static bool try_setting(const struct option_spec *spec, const char *value,
                        char message[OPTION_MESSAGE_BYTES]) {
  static struct options candidate; // Too large for a coroutine's stack; guarded by the heap lock.
  candidate = settings;
  if (!option_parse(&candidate, spec, value, message) ||
      !options_are_consistent(&candidate, message))
    return false;
  assertions_are_exhaustive = candidate.assertions || candidate.verify;
  return option_parse(&settings, spec, value, message);
}

static void load_variable(const char *entry) {
  size_t length = strcspn(entry, "=");
  const struct option_spec *spec = option_find_similar(entry, length);
  if (!spec || !entry[length] || !entry[length + 1]) return;
  const char *value = entry + length + 1;
  char message[OPTION_MESSAGE_BYTES];
  if (strlen(spec->variable) != length || memcmp(spec->variable, entry, length) != 0)
    report_line("ignoring a variable that resembles %s but is not spelled so", spec->variable);
  else if (!try_setting(spec, value, message))
    report_line("ignoring %s: %s", spec->variable, message);
  else
    settings_mark_explicit(spec);
}

void settings_load(void) {
  static bool loaded;
  if (loaded) return;
  loaded = true;
  options_set_defaults(&settings);
  if (getauxval(AT_SECURE)) return; // A setuid program must not trust its environment.
  for (char **entry = environ; entry && *entry; entry++)
    if (strncmp(*entry, "TINE_", strlen("TINE_")) == 0) load_variable(*entry);
}

bool settings_set(const char *name, const char *value) {
  settings_load();
  const struct option_spec *spec = option_find(name);
  if (!spec) return report_error("there is no option named '%s'", name);
  char message[OPTION_MESSAGE_BYTES];
  return try_setting(spec, value, message) ||
         report_error("cannot set %s to '%.40s': %s", spec->name, value, message);
}

bool settings_is_set_by_variable(const char *name) {
  const char *value = secure_getenv(option_find(name)->variable);
  return value && *value;
}

void settings_print(void) {
  for (size_t i = 0; i < option_spec_count; i++) {
    char value[256];
    option_format(&settings, &option_specs[i], value, sizeof value);
    report_line("%-20s %s", option_specs[i].name, value);
  }
}
