#include "platform/libc.h"

#include <dlfcn.h>
#include <pthread.h>

bool libc_register_fork_handlers(void (*prepare)(void), void (*parent)(void), void (*child)(void)) {
#ifdef __GLIBC__
  if (__register_atfork) return __register_atfork(prepare, parent, child, nullptr) == 0;
  typeof(pthread_atfork) *register_handlers = dlsym(RTLD_DEFAULT, "pthread_atfork");
  return register_handlers && register_handlers(prepare, parent, child) == 0;
#else
  return pthread_atfork(prepare, parent, child) == 0;
#endif
}
