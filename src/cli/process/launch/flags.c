#include "cli/process/launch/flags.h"

#include "cli/process/launch/output_paths.h"
#include "cli/support/error.h"
#include "support/options.h"

#include <string.h>

// Both arrays run parallel to option_specs.
struct Flags {
  GOptionEntry *entries;
  char **values;
};

static const char *get_value_placeholder(enum option_kind kind) {
  switch (kind) {
  case OPTION_SWITCH:
    return "on|off";
  case OPTION_SIZE:
    return "SIZE";
  case OPTION_DURATION:
    return "TIME";
  case OPTION_MODE:
    return "MODE";
  case OPTION_PATH:
    return "FILE";
  default:
    return "N";
  }
}

Flags *flags_new(void) {
  Flags *flags = g_new(Flags, 1);
  flags->entries = g_new0(GOptionEntry, option_spec_count + 1);
  flags->values = g_new0(char *, option_spec_count);
  for (size_t i = 0; i < option_spec_count; i++) {
    const struct option_spec *spec = &option_specs[i];
    flags->entries[i] = (GOptionEntry){
        .long_name = spec->name,
        .arg = G_OPTION_ARG_FILENAME,
        .arg_data = &flags->values[i],
        .description = *spec->default_text
                           ? g_strdup_printf("%s [%s]", spec->help, spec->default_text)
                           : g_strdup(spec->help),
        .arg_description = get_value_placeholder(spec->kind),
    };
  }
  return flags;
}

void flags_free(Flags *flags) {
  for (size_t i = 0; i < option_spec_count; i++) {
    g_free((char *)flags->entries[i].description);
    g_free(flags->values[i]);
  }
  g_free(flags->entries);
  g_free(flags->values);
  g_free(flags);
}

const GOptionEntry *flags_get_entries(const Flags *flags) {
  return flags->entries;
}

GStrv flags_expand_switches(char **argv) {
  GStrv copy = g_strdupv(argv);
  for (char **word = copy + 1; *word && g_str_has_prefix(*word, "--") && (*word)[2]; word++) {
    bool negated = g_str_has_prefix(*word, "--no-");
    const struct option_spec *spec = option_find(*word + strlen(negated ? "--no-" : "--"));
    if (spec && spec->kind == OPTION_SWITCH) {
      g_free(*word);
      *word = g_strdup_printf("--%s=%s", spec->name, negated ? "off" : "on");
    } else if (spec && word[1]) {
      word++; // The flag's value.
    }
  }
  return copy;
}

// The command may change its working directory before it opens a file.
static char *get_exported_value(const struct option_spec *spec, const char *value) {
  if (spec->kind != OPTION_PATH || !*value || g_path_is_absolute(value) || g_str_equal(value, "-"))
    return g_strdup(value);
  g_autofree char *directory = g_get_current_dir();
  return g_build_filename(directory, value, nullptr);
}

bool flags_export(const Flags *flags, GError **error) {
  struct options options;
  char message[OPTION_MESSAGE_BYTES];
  options_set_defaults(&options);
  for (size_t i = 0; i < option_spec_count; i++) {
    const struct option_spec *spec = &option_specs[i];
    const char *inherited = g_getenv(spec->variable);
    if (flags->values[i]) {
      g_autofree char *value = get_exported_value(spec, flags->values[i]);
      if (!option_parse(&options, spec, value, message))
        return fail_usage(error, "--%s=%s: %s", spec->name, flags->values[i], message);
      g_setenv(spec->variable, value, TRUE);
    } else if (inherited && *inherited && !option_parse(&options, spec, inherited, message)) {
      return fail_usage(error, "%s=%s: %s", spec->variable, inherited, message);
    }
  }
  if (!options_are_consistent(&options, message)) return fail_usage(error, "%s", message);
  // A log that comes from the environment may be that of an outer run.
  bool log_is_new = flags->values[option_find("log") - option_specs];
  return output_paths_prepare(log_is_new ? options.log_path : "", options.dump_on_oom_path, error);
}
