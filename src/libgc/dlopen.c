// A separate member of libgc.a, because glibc warns when a static program refers to dlopen.
#include <dlfcn.h>

[[gnu::visibility("default")]] void *GC_dlopen(const char *path, int mode) {
  return dlopen(path, mode);
}
