#include "cli/process/app_preloading.h"

#include "cli/process/procfs/procfs.h"
#include "cli/process/procfs/program_name.h"
#include "cli/process/profile_reader.h"
#include "cli/process/regions/search.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

// A server alone takes about 15 MiB, and up to twice that under Bundler.
enum { MAX_BARE_SERVER_BYTES = 48 << 20, MAX_CONFIGURATION_BYTES = 1 << 20 };

static const OptionalBool unknown = {}, preloaded = {true, true}, not_preloaded = {true, false};

// The value of "-c VALUE", "-cVALUE", "--config VALUE" or "--config=VALUE", or NULL.
static const char *find_configuration_path(char *const *arguments) {
  for (; *arguments; arguments++) {
    if (g_str_equal(*arguments, "-c") || g_str_equal(*arguments, "--config")) return arguments[1];
    if (g_str_has_prefix(*arguments, "--config=")) return *arguments + strlen("--config=");
    if (g_str_has_prefix(*arguments, "-c")) return *arguments + strlen("-c");
  }
  return nullptr;
}

static OptionalBool read_gunicorn_configuration(const Process *parent, const char *given_path) {
  const char *name = given_path ?: "gunicorn.conf.py";
  g_autofree char *path =
      g_strdup_printf("/proc/%d/%s/%s", parent->memory_pid, *name == '/' ? "root" : "cwd", name);
  struct stat file;
  if (stat(path, &file) != 0) return given_path || errno != ENOENT ? unknown : not_preloaded;
  g_autofree char *text = nullptr;
  // A file in /proc or /sys has a size of 0, and reading it may block.
  if (!S_ISREG(file.st_mode) || file.st_size == 0 || file.st_size > MAX_CONFIGURATION_BYTES ||
      !g_file_get_contents(path, &text, nullptr, nullptr))
    return unknown;
  GRegexCompileFlags flags = G_REGEX_MULTILINE | G_REGEX_RAW;
  if (g_regex_match_simple("^preload_app *= *True\\b", text, flags, 0)) return preloaded;
  return g_regex_match_simple("^[^#\n]*(preload_app(?! *= *False\\b)|import \\*)", text, flags, 0)
             ? unknown
             : not_preloaded;
}

// Its command line, followed by the words of GUNICORN_CMD_ARGS. NULL if either is unavailable.
static GStrv read_gunicorn_arguments(const Process *parent) {
  static const char prefix[] = "GUNICORN_CMD_ARGS=";
  g_auto(GStrv) arguments = process_read_arguments(parent);
  size_t length;
  g_autofree char *variables = procfs_read(parent->memory_pid, "environ", &length, nullptr);
  // With setproctitle installed, a title replaces both.
  if (!variables || g_strv_length(arguments) < 2) return nullptr;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_addv(builder, (const char **)arguments);
  for (size_t start = 0; start < length; start += strlen(variables + start) + 1) {
    g_auto(GStrv) words = nullptr;
    if (g_str_has_prefix(variables + start, prefix) &&
        g_shell_parse_argv(variables + start + strlen(prefix), nullptr, &words, nullptr))
      g_strv_builder_addv(builder, (const char **)words);
  }
  return g_strv_builder_end(builder);
}

static OptionalBool inspect_gunicorn(const Process *parent) {
  g_auto(GStrv) arguments = read_gunicorn_arguments(parent);
  if (!arguments) return unknown;
  // Python's argparse accepts any unambiguous prefix of an option.
  for (char **argument = arguments; *argument; argument++)
    if (g_str_has_prefix(*argument, "--pre")) return preloaded;
  return read_gunicorn_configuration(parent, find_configuration_path(arguments));
}

// Puma replaces its command line with a title. Loading config.ru leaves one of these strings in its
// heap: the path of Rack's builder, or the label of the block that Puma's own builder evaluates.
static OptionalBool inspect_puma(const Process *parent) {
  static const char *const markers[] = {"/lib/rack/builder.rb", "_ruby/rack/builder.rb",
                                        "block in <main>"};
  g_autoptr(AddressSpace) space = address_space_read(parent, DETAIL_MAPPINGS, nullptr);
  if (!space || !target_require_contents(space->target, nullptr)) return unknown;
  for (size_t i = 0; i < G_N_ELEMENTS(markers); i++) {
    g_autoptr(GByteArray) pattern =
        g_byte_array_append(g_byte_array_new(), (const guint8 *)markers[i], strlen(markers[i]));
    SearchResult result = search_memory(space, pattern, 1);
    g_array_unref(result.addresses);
    if (result.match_count > 0) return preloaded;
    if (result.swapped_bytes > 0 || result.searched_bytes == 0) return unknown;
  }
  return not_preloaded;
}

static OptionalBool inspect_uwsgi(const Process *parent) {
  g_auto(GStrv) arguments = process_read_arguments(parent);
  return g_strv_contains((const char *const *)arguments, "--lazy-apps") ? not_preloaded : unknown;
}

OptionalBool app_preloading_detect(const Process *parent) {
  Server server = server_detect(parent);
  if (server == SERVER_UNKNOWN) return unknown;
  OptionalBool configured = server == SERVER_GUNICORN ? inspect_gunicorn(parent)
                            : server == SERVER_UWSGI  ? inspect_uwsgi(parent)
                                                      : unknown;
  if (configured.is_known) return configured;
  if (parent->counters.anon_bytes + parent->counters.swap_bytes > MAX_BARE_SERVER_BYTES)
    return preloaded;
  return server == SERVER_PUMA ? inspect_puma(parent) : unknown;
}

const char *app_preloading_get_remedy(Server server) {
  static const char *const remedies[SERVER_COUNT] = {
      [SERVER_PUMA] = "Start Puma with --preload, or put preload_app! in its configuration.",
      [SERVER_UNICORN] = "Put 'preload_app true' in Unicorn's configuration.",
      [SERVER_GUNICORN] = "Start Gunicorn with --preload, or set preload_app = True.",
      [SERVER_UWSGI] = "Start uWSGI without --lazy-apps.",
  };
  return remedies[server];
}
