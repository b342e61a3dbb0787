#include "cli/support/options.h"

#include "cli/support/error.h"

// GOption leaves the program's name, and sometimes the "--" that ended the options, in place.
static GStrv copy_arguments(const Usage *usage, GStrv parsed) {
  GPtrArray *arguments = g_ptr_array_new();
  bool separator_possible = true;
  for (char **argument = parsed + 1; *argument; argument++) {
    bool is_separator = separator_possible && g_str_equal(*argument, "--");
    if (is_separator || usage->takes_command) separator_possible = false;
    if (!is_separator) g_ptr_array_add(arguments, g_strdup(*argument));
  }
  g_ptr_array_add(arguments, nullptr);
  return (GStrv)g_ptr_array_free(arguments, FALSE);
}

static bool check_count(const Usage *usage, GStrv arguments, GError **error) {
  int count = (int)g_strv_length(arguments);
  if (count < usage->min_arguments) return fail_usage(error, "expected %s", usage->arguments);
  if (count > usage->max_arguments)
    return fail_usage(error, "unexpected argument '%s'", arguments[usage->max_arguments]);
  return true;
}

GStrv options_parse(const Usage *usage, char **argv, GError **error) {
  gboolean json = FALSE;
  gboolean csv = FALSE;
  const GOptionEntry format_options[] = {
      {"csv", 0, 0, G_OPTION_ARG_NONE, &csv, "Print the table as CSV, with sizes in bytes",
       nullptr},
      {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON, with sizes in bytes", nullptr},
      G_OPTION_ENTRY_NULL,
  };

  g_autoptr(GOptionContext) context = g_option_context_new(usage->arguments);
  g_autofree char *examples = g_strconcat("Examples:\n", usage->examples, nullptr);
  g_option_context_set_summary(context, usage->summary);
  g_option_context_set_description(context, examples);
  g_option_context_set_strict_posix(context, usage->takes_command);
  if (usage->options) g_option_context_add_main_entries(context, usage->options, nullptr);
  if (usage->format)
    g_option_context_add_main_entries(context, &format_options[usage->without_csv], nullptr);

  g_auto(GStrv) parsed = g_strdupv(argv);
  if (!g_option_context_parse_strv(context, &parsed, error)) return nullptr;
  if (json && csv) {
    fail_usage(error, "choose one of --json and --csv");
    return nullptr;
  }
  if (usage->format) *usage->format = OUTPUT_TEXT;
  if (usage->format && (json || csv)) *usage->format = json ? OUTPUT_JSON : OUTPUT_CSV;

  g_auto(GStrv) arguments = copy_arguments(usage, parsed);
  return check_count(usage, arguments, error) ? g_steal_pointer(&arguments) : nullptr;
}

int options_choose(const char *option, const char *value, const char *const *choices,
                   GError **error) {
  for (int i = 0; choices[i]; i++)
    if (g_ascii_strcasecmp(value, choices[i]) == 0) return i;
  g_autofree char *list = g_strjoinv(", ", (char **)choices);
  fail_usage(error, "%s cannot be '%s'; choose from %s", option, value, list);
  return -1;
}
