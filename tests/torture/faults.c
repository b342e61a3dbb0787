// Makes the collector's own system calls fail, and no one else's. TORTURE_FAULT says which:
//
//   CALL:N    the Nth call of that name        CALL:N+   that one and all after it
//   CALL:N%   one in N, at random
//
// CALL may be "any". Calls that cannot fail on valid arguments, such as futex, are left alone.
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>

#include "front_end.h"

static uintptr_t code_start, code_bytes;
static const char *fault;

static int find_collector(struct dl_phdr_info *module, size_t, void *) {
  if (!strstr(module->dlpi_name, "/libtine.so") && !strstr(module->dlpi_name, "/libgc.so"))
    return 0;
  for (size_t i = 0; i < module->dlpi_phnum; i++) {
    if (!(module->dlpi_phdr[i].p_flags & PF_X)) continue;
    code_start = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
    code_bytes = module->dlpi_phdr[i].p_memsz;
  }
  return 1;
}

static bool should_fail(const char *call, void *caller, int error) {
  static atomic_uint_fast64_t calls;
  if (!fault || (uintptr_t)caller - code_start >= code_bytes) return false;
  size_t length = strcspn(fault, ":");
  if (strncmp(fault, "any", length) != 0 && (strncmp(fault, call, length) != 0 || call[length]))
    return false;
  char *suffix;
  uint64_t call_number = strtoul(fault + length + 1, &suffix, 10), number = ++calls;
  uint64_t random = number * number + call_number;
  bool failing = *suffix == '%'   ? random_below(&random, call_number) == 0
                 : *suffix == '+' ? number >= call_number
                                  : number == call_number;
  if (failing) errno = error;
  return failing;
}

// Each of these takes at most seven arguments, all of them integers or pointers.
typedef long any_function(long, long, long, long, long, long, long);

#define EACH_CALL(X)                                                                               \
  X(mmap, ENOMEM, -1)                                                                              \
  X(mremap, ENOMEM, -1)                                                                            \
  X(munmap, ENOMEM, -1)                                                                            \
  X(madvise, EAGAIN, -1)                                                                           \
  X(mprotect, ENOMEM, -1)                                                                          \
  X(ioctl, ENOMEM, -1)                                                                             \
  X(fcntl, EMFILE, -1)                                                                             \
  X(fstat, ENOMEM, -1)                                                                             \
  X(ftruncate, ENOSPC, -1)                                                                         \
  X(memfd_create, EMFILE, -1)                                                                      \
  X(getrlimit, EPERM, -1)                                                                          \
  X(sched_getaffinity, EINVAL, -1)                                                                 \
  X(pthread_create, EAGAIN, EAGAIN)

// The names are given in assembly, because libc's headers declare these with their real types.
#define INTERPOSE(name, error, failure)                                                            \
  static any_function *real_##name;                                                                \
  any_function faulty_##name __asm__(#name);                                                       \
  long faulty_##name(long a, long b, long c, long d, long e, long f, long g) {                     \
    if (!real_##name) real_##name = (any_function *)dlsym(RTLD_NEXT, #name);                       \
    if (should_fail(#name, __builtin_return_address(0), error)) return failure;                    \
    return real_##name(a, b, c, d, e, f, g);                                                       \
  }
EACH_CALL(INTERPOSE)

static any_function *real_syscall;
any_function faulty_syscall __asm__("syscall");

long faulty_syscall(long number, long a, long b, long c, long d, long e, long f) {
  static const struct {
    long number;
    const char *name;
    int error;
  } calls[] = {{SYS_openat, "openat", EMFILE},
               {SYS_pread64, "pread", ENOMEM},
               {SYS_write, "write", ENOSPC},
               {SYS_msync, "msync", EPERM},
               {SYS_userfaultfd, "userfaultfd", ENOMEM},
               {SYS_tgkill, "tgkill", EAGAIN}};
  if (!real_syscall) real_syscall = (any_function *)dlsym(RTLD_NEXT, "syscall");
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
    if (number == calls[i].number &&
        should_fail(calls[i].name, __builtin_return_address(0), calls[i].error))
      return -1;
  return real_syscall(number, a, b, c, d, e, f);
}

// Looking a name up takes the loader's lock, so it must not be left until a pause.
__attribute__((constructor)) static void start_faults(void) {
#define LOOK_UP(name, error, failure) real_##name = (any_function *)dlsym(RTLD_NEXT, #name);
  EACH_CALL(LOOK_UP)
  LOOK_UP(syscall, 0, 0)
  dl_iterate_phdr(find_collector, nullptr);
  fault = getenv("TORTURE_FAULT");
}
