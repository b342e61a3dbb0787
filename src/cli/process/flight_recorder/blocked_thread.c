#include "cli/process/flight_recorder/blocked_thread.h"

#include "cli/process/procfs/procfs.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>

static char *read_thread_file(pid_t pid, pid_t thread, const char *name) {
  g_autofree char *path = g_strdup_printf("task/%d/%s", thread, name);
  return procfs_read(pid, path, nullptr, nullptr);
}

static bool mask_has_signal(const char *status, const char *field) {
  const char *line = strstr(status, field);
  return line && g_ascii_strtoull(line + strlen(field), nullptr, 16) >> (RING_DUMP_SIGNAL - 1) & 1;
}

// A sleep that cannot say how much is left starts again: too long is allowed, and too short is not.
static bool is_sleep_restartable(uint64_t request_address, uint64_t remaining_address) {
  return !remaining_address || remaining_address == request_address;
}

// Calls whose time-out would start again get EINTR instead, which event loops expect.
static bool is_restartable(uint64_t number, const uint64_t *arguments) {
  switch (number) {
  case SYS_nanosleep:
    return is_sleep_restartable(arguments[0], arguments[1]);
  case SYS_clock_nanosleep:
    return arguments[1] & TIMER_ABSTIME || is_sleep_restartable(arguments[2], arguments[3]);
  case SYS_futex:
    return (arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
  case SYS_rt_sigtimedwait:
    return !arguments[2];
#ifdef SYS_poll
  case SYS_poll:
    return (int)arguments[2] < 0 || !arguments[1];
  case SYS_epoll_wait:
#endif
  case SYS_epoll_pwait:
    return (int)arguments[3] < 0;
#ifdef SYS_poll
  case SYS_pause:
  case SYS_select:
#endif
  case SYS_pselect6:
  case SYS_ppoll:
  case SYS_rt_sigsuspend:
  case SYS_msgrcv:
  case SYS_semop:
    return true;
  default:
    return false;
  }
}

WaitKind thread_classify_wait(pid_t pid, pid_t thread, struct ring_system_call *call) {
  *call = (struct ring_system_call){};
  g_autofree char *status = read_thread_file(pid, thread, "status");
  if (!status || !strstr(status, "\nState:\tS") || mask_has_signal(status, "\nSigBlk:") ||
      !mask_has_signal(status, "\nSigCgt:"))
    return WAIT_NONE;
  g_autofree char *text = read_thread_file(pid, thread, "syscall");
  if (!text) return WAIT_UNKNOWN;
  // The call's number, six arguments, the stack pointer and the next instruction.
  g_auto(GStrv) words = g_strsplit(text, " ", -1);
  uint64_t fields[9];
  if (g_strv_length(words) != G_N_ELEMENTS(fields)) return WAIT_NONE;
  for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
    fields[i] = g_ascii_strtoull(words[i], nullptr, 0);
  if (is_restartable(fields[0], fields + 1))
    *call = (struct ring_system_call){fields[0], fields[1], fields[7], fields[8]};
  return WAIT_KNOWN;
}
