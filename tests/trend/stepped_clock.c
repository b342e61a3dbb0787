// Preloaded into tine watch, this makes a recording independent of the machine's load. The clocks
// are frozen, and each byte on standard input advances them to the next sample. The CPU time, by
// which watch budgets its walks, advances by a fixed amount each time it is read.
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static constexpr int64_t SECOND_NS = 1'000'000'000;
static constexpr int64_t CPU_STEP_NS = 1'000'000;
static int64_t start_ns[CLOCK_BOOTTIME + 1], elapsed_ns;
static _Atomic int64_t cpu_ns;

static int64_t convert_to_ns(const struct timespec *time) {
  return time->tv_sec * SECOND_NS + time->tv_nsec;
}

static struct timespec convert_from_ns(int64_t time_ns) {
  return (struct timespec){time_ns / SECOND_NS, time_ns % SECOND_NS};
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
int clock_gettime(clockid_t clock, struct timespec *time) {
  int result = (int)syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_PROCESS_CPUTIME_ID) *time = convert_from_ns(cpu_ns += CPU_STEP_NS);
  if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME) return result;
  if (start_ns[clock] == 0) start_ns[clock] = convert_to_ns(time) - elapsed_ns;
  *time = convert_from_ns(start_ns[clock] + elapsed_ns);
  return result;
}

// The end of the input is reported as SIGINT.
int sigtimedwait(const sigset_t *, siginfo_t *info, const struct timespec *timeout) {
  char byte;
  if (read(STDIN_FILENO, &byte, 1) != 1) {
    *info = (siginfo_t){.si_signo = SIGINT};
    return SIGINT;
  }
  elapsed_ns += convert_to_ns(timeout);
  errno = EAGAIN;
  return -1;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
