// What makes the drop-in safe to preload into every process of a tree. The static library omits it.
#include <dlfcn.h>
#include <string.h>

#include "libgc/adapter.h"
#include "libgc/ruby_selection.h"

#define EXPORTED __attribute__((visibility("default")))

static bool names_libgc(const char *path) {
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  return strcmp(name, "libgc.so") == 0 || strcmp(name, "libgc.so.1") == 0 ||
         strncmp(name, "libgc.so.1.", strlen("libgc.so.1.")) == 0;
}

NOINLINE static const char *get_own_path(void) {
  Dl_info self;
  return dladdr((void *)get_own_path, &self) ? self.dli_fname : "libgc.so.1";
}

// The loader matches a preloaded library only by its soname, so any other name for libgc would load
// a second collector. The tail call keeps the return address, by which the loader finds the
// caller's library search path.
EXPORTED void *dlopen(const char *path, int mode) {
  static typeof(dlopen) *next_dlopen;
  typeof(dlopen) *open_library = LOAD_RELAXED(next_dlopen);
  if (!open_library) STORE_RELAXED(next_dlopen, open_library = dlsym(RTLD_NEXT, "dlopen"));
  if (path && names_libgc(path)) path = get_own_path();
  if (path) path = libgc_redirect_ruby_module(path, get_own_path);
  [[clang::musttail]] return open_library(path, mode);
}

// AddressSanitizer aborts unless it is the first library, for fear of one that replaces malloc.
EXPORTED const char *__asan_default_options(void) {
  return "verify_asan_link_order=0";
}
