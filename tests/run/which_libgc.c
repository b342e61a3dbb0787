// A libgc client that prints the file that its allocator came from.
#include <dlfcn.h>
#include <gc.h>
#include <stdio.h>

int main(void) {
  GC_INIT();
  Dl_info library;
  if (!GC_MALLOC(16) || !dladdr(dlsym(RTLD_DEFAULT, "GC_malloc"), &library)) return 1;
  puts(library.dli_fname);
  return 0;
}
