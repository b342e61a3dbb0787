#include "libgc/ruby_selection.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/embedder.h"

#define MODULE_NAME "librubygc.tine.so"

// Only Ruby defines the first, and only a Ruby with modular GC the second.
extern const int ruby_api_version[3] WEAK_IMPORT;
extern void *rb_gc_get_ractor_newobj_cache(void) WEAK_IMPORT;

static bool has_selected_module;

static void report_unsupported_ruby(bool is_supported_version) {
  char reason[64] = "was built without modular GC";
  if (!is_supported_version)
    snprintf(reason, sizeof reason, "is version %d.%d, without 3.4's modular GC interface",
             ruby_api_version[0], ruby_api_version[1]);
  report_line("warning: this Ruby %s, so it runs on its own collector", reason);
  report_line("tine needs Ruby 3.4 configured with --with-modular-gc=DIR: `make ruby` in tine's "
              "source builds one, and docs/ruby.md covers rbenv and Docker");
}

// RUBY_ON_TINE is "warn" up to the first Ruby, and "quiet" for the processes that it starts.
[[gnu::constructor]] static void select_ruby_module(void) {
  const char *mode = &ruby_api_version ? getenv("RUBY_ON_TINE") : nullptr;
  if (!mode) return;
  bool is_supported_version = ruby_api_version[0] == 3 && ruby_api_version[1] == 4;
  const char *library = getenv("RUBY_GC_LIBRARY");
  if (is_supported_version && rb_gc_get_ractor_newobj_cache) {
    has_selected_module = setenv("RUBY_GC_LIBRARY", "tine", true) == 0;
  } else {
    if (library && strcmp(library, "tine") == 0) unsetenv("RUBY_GC_LIBRARY");
    if (strcmp(mode, "warn") == 0) report_unsupported_ruby(is_supported_version);
  }
  setenv("RUBY_ON_TINE", "quiet", true);
}

const char *libgc_redirect_ruby_module(const char *path, const char *(*get_drop_in_path)(void)) {
  const char *slash = has_selected_module ? strrchr(path, '/') : nullptr;
  if (!slash || strcmp(slash + 1, MODULE_NAME) != 0) return path;
  has_selected_module = false;
  // A child that loses LD_PRELOAD would inherit the variable, and could fail to find the module.
  unsetenv("RUBY_GC_LIBRARY");
  static char module_path[PATH_MAX];
  const char *drop_in_path = get_drop_in_path();
  if (!(slash = strrchr(drop_in_path, '/'))) return path;
  snprintf(module_path, sizeof module_path, "%.*s/" MODULE_NAME, (int)(slash - drop_in_path),
           drop_in_path);
  return module_path;
}
