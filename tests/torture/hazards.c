// Preloaded into a test program, this makes its surroundings hostile. TORTURE_HAZARDS lists how:
//
//   signals          signals that interrupt system calls, and suspend signals that no one asked for
//   loader           a library is loaded and unloaded, and the list of libraries is walked
//   unprivileged     it runs as nobody, if it was root
//   no-userfaultfd   a seccomp filter refuses that call
//   no-msync, no-madvise, no-ioctl   likewise
//
// TORTURE_ADDRESS_SPACE_MIB limits the address space to that much more than it has at the start.
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "front_end.h"
#include "seccomp.h"

enum { NOBODY = 65534 };

static bool has_hazard(const char *name) {
  const char *hazards = getenv("TORTURE_HAZARDS");
  return hazards && strstr(hazards, name);
}

static void send_stray_suspend_signal(int) {
  int saved_errno = errno;
  struct sigaction action;
  if (sigaction(SIGPWR, nullptr, &action) == 0 && action.sa_flags & SA_SIGINFO) (void)raise(SIGPWR);
  errno = saved_errno;
}

static void start_signals(void) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = send_stray_suspend_signal}, nullptr);
  sigaction(SIGPROF, &(struct sigaction){.sa_handler = send_stray_suspend_signal}, nullptr);
  const struct itimerval often = {.it_interval.tv_usec = 700, .it_value.tv_usec = 700};
  setitimer(ITIMER_REAL, &often, nullptr);
  setitimer(ITIMER_PROF, &often, nullptr);
}

static int sleep_with_loader_locked(struct dl_phdr_info *, size_t, void *) {
  usleep(50);
  return 1;
}

static void *keep_loading(void *unused) {
  for (;;) {
    void *plugin = dlopen(PLUGIN_PATH, RTLD_NOW);
    dl_iterate_phdr(sleep_with_loader_locked, nullptr);
    if (plugin) dlclose(plugin);
    usleep(200);
  }
  return unused;
}

static void limit_address_space(size_t extra_bytes) {
  char text[64];
  FILE *file = fopen("/proc/self/statm", "re");
  REQUIRE(file && fgets(text, sizeof text, file) && fclose(file) == 0);
  rlim_t limit = strtoul(text, nullptr, 10) * (size_t)getpagesize() + extra_bytes;
  REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
}

__attribute__((constructor)) static void start_hazards(void) {
  if (has_hazard("unprivileged") && geteuid() == 0) REQUIRE(setuid(NOBODY) == 0);
  if (has_hazard("no-userfaultfd")) REQUIRE(seccomp_refuse(SYS_userfaultfd));
  if (has_hazard("no-msync")) REQUIRE(seccomp_refuse(SYS_msync));
  if (has_hazard("no-madvise")) REQUIRE(seccomp_refuse(SYS_madvise));
  if (has_hazard("no-ioctl")) REQUIRE(seccomp_refuse(SYS_ioctl));
  pthread_t thread;
  if (has_hazard("loader")) REQUIRE(pthread_create(&thread, nullptr, keep_loading, nullptr) == 0);
  if (has_hazard("signals")) start_signals();
  const char *extra_mib = getenv("TORTURE_ADDRESS_SPACE_MIB");
  if (extra_mib) limit_address_space(strtoul(extra_mib, nullptr, 10) << 20);
}
