#include "cli/process/launch/preload.h"

#include "cli/support/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DROP_IN_NAME "libgc.so.1"
#define PRELOAD_SEPARATORS " :"

// Relative to the executable, so that either tree can be moved.
static char *find_drop_in_directory(GError **error) {
  g_autofree char *executable = g_file_read_link("/proc/self/exe", error);
  if (!executable) return nullptr;
  g_autofree char *executable_directory = g_path_get_dirname(executable);
  g_autofree char *installed =
      g_canonicalize_filename(TINE_INSTALLED_DROP_IN_DIRECTORY, executable_directory);
  g_autofree char *built = g_canonicalize_filename("lib/tine", executable_directory);
  const char *directories[] = {built, installed};
  for (size_t i = 0; i < G_N_ELEMENTS(directories); i++) {
    g_autofree char *library = g_build_filename(directories[i], DROP_IN_NAME, nullptr);
    if (access(library, R_OK) == 0) return g_strdup(directories[i]);
  }
  fail(error, "cannot find " DROP_IN_NAME " in %s or %s; build or install tine again", installed,
       built);
  return nullptr;
}

// LD_PRELOAD has no quoting, and the loader expands $LIB and the like in it.
static bool is_valid_preload_path(const char *path) {
  return !strpbrk(path, PRELOAD_SEPARATORS "$");
}

// The link outlives us, for programs that the command starts later. It is kept among the user's
// own files: in /tmp, someone else could put a library in its place once it had been cleaned up.
static char *create_directory_symlink(const char *directory, GError **error) {
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, directory, -1);
  const char *parent_directories[] = {g_get_user_cache_dir(), g_get_user_runtime_dir()};
  for (size_t i = 0; i < G_N_ELEMENTS(parent_directories); i++) {
    g_autofree char *parent = g_build_filename(parent_directories[i], "tine", nullptr);
    if (!g_path_is_absolute(parent) || !is_valid_preload_path(parent)) continue;
    g_autofree char *link = g_strdup_printf("%s/%.16s", parent, digest);
    if (g_mkdir_with_parents(parent, 0755) != 0) continue;
    if (symlink(directory, link) != 0 && errno != EEXIST) continue;
    g_autofree char *target = g_file_read_link(link, nullptr);
    if (g_strcmp0(target, directory) == 0) return g_steal_pointer(&link);
  }
  fail(error,
       "the loader cannot preload from '%s', which has a space, ':' or '$' in it; move tine, or "
       "set XDG_CACHE_HOME to a writable directory without them",
       directory);
  return nullptr;
}

// The drop-in supplies this default too, but a program's own __asan_default_options replaces that.
static bool allow_address_sanitizer(void) {
  static const char option[] = "verify_asan_link_order=0";
  const char *inherited = g_getenv("ASAN_OPTIONS");
  if (inherited && strstr(inherited, option)) return true;
  g_autofree char *options = g_strjoin(":", option, inherited, nullptr);
  return g_setenv("ASAN_OPTIONS", options, TRUE);
}

bool preload_drop_in(GError **error) {
  g_autofree char *directory = find_drop_in_directory(error);
  if (!directory) return false;
  g_autofree char *preload_directory = is_valid_preload_path(directory)
                                           ? g_strdup(directory)
                                           : create_directory_symlink(directory, error);
  if (!preload_directory) return false;

  // The user's libraries stay in front: a sanitizer's runtime insists on being first.
  const char *inherited = g_getenv("LD_PRELOAD");
  g_auto(GStrv) libraries = g_strsplit_set(inherited ? inherited : "", PRELOAD_SEPARATORS, -1);
  g_autoptr(GString) preload = g_string_new(nullptr);
  for (char **library = libraries; *library; library++) {
    g_autofree char *name = g_path_get_basename(*library);
    if (**library && !g_str_has_prefix(name, "libgc.so"))
      g_string_append_printf(preload, "%s:", *library);
  }
  g_string_append_printf(preload, "%s/" DROP_IN_NAME, preload_directory);
  // The drop-in reads RUBY_ON_TINE, and selects tine's GC module in each Ruby that can load it.
  return (g_setenv("LD_PRELOAD", preload->str, TRUE) && g_setenv("RUBY_ON_TINE", "warn", TRUE) &&
          allow_address_sanitizer()) ||
         fail(error, "cannot set LD_PRELOAD: %s", g_strerror(errno));
}
