#include "cli/process/procfs/program_name.h"

#include "cli/process/procfs/procfs.h"

#include <string.h>

// Each string lists single-letter options.
typedef struct {
  const char *name; // Which a version number may follow.
  const char *value_options;
  const char *code_options; // The program is in the command line, so it has no name.
  const char *module_options;
} Interpreter;

static const Interpreter interpreters[] = {
    {"python", "WX", "c", "m"}, {"pypy", "WX", "c", "m"},  {"ruby", "CEIr", "e", ""},
    {"node", "r", "ep", ""},    {"perl", "IMm", "eE", ""},
};

GStrv process_read_arguments(const Process *process) {
  size_t length = 0;
  g_autofree char *text = procfs_read(process->memory_pid, "cmdline", &length, nullptr);
  GPtrArray *arguments = g_ptr_array_new();
  for (size_t start = 0; text && start < length; start += strlen(text + start) + 1)
    if (text[start]) g_ptr_array_add(arguments, g_strdup(text + start));
  g_ptr_array_add(arguments, nullptr);
  return (GStrv)g_ptr_array_free(arguments, false);
}

static const Interpreter *find_interpreter(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(interpreters); i++) {
    if (!g_str_has_prefix(name, interpreters[i].name)) continue;
    const char *version = name + strlen(interpreters[i].name);
    if (strspn(version, "0123456789.") == strlen(version)) return &interpreters[i];
  }
  return nullptr;
}

static char *find_script_name(const Interpreter *interpreter, char *const *arguments) {
  for (; *arguments; arguments++) {
    if (**arguments != '-') return g_path_get_basename(*arguments);
    if (g_str_has_prefix(*arguments, "--")) continue;
    for (const char *option = *arguments + 1; *option; option++) {
      if (strchr(interpreter->code_options, *option)) return nullptr;
      bool is_module = strchr(interpreter->module_options, *option);
      if (!is_module && !strchr(interpreter->value_options, *option)) continue;
      const char *value = option[1] ? option + 1 : *++arguments;
      if (!value) return nullptr;
      if (is_module) return g_strndup(value, strcspn(value, "."));
      break;
    }
  }
  return nullptr;
}

char *program_name_parse(char *const *arguments) {
  if (!arguments[0]) return nullptr;
  // Servers rewrite their command line to a title like "puma: cluster worker 0".
  g_autofree char *first_word = g_strndup(arguments[0], strcspn(arguments[0], ": "));
  const char *name = basename(first_word);
  const Interpreter *interpreter = find_interpreter(name);
  return (interpreter ? find_script_name(interpreter, arguments + 1) : nullptr) ?: g_strdup(name);
}

char *process_read_program_name(const Process *process) {
  g_auto(GStrv) arguments = process_read_arguments(process);
  return program_name_parse(arguments);
}
