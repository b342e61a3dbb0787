#include "platform/output.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool wait_until_writable(int descriptor, uint64_t timeout_ns) {
  struct pollfd request = {.fd = descriptor, .events = POLLOUT};
  struct timespec timeout = {timeout_ns / SECOND_NS, timeout_ns % SECOND_NS};
  if (syscall(SYS_ppoll, &request, 1, &timeout, nullptr, 0) != 0) return true;
  errno = ETIMEDOUT;
  return false;
}

// The kernel sends it to the writing thread, and a thread's own signals are taken first.
static void discard_signal(int signal) {
  int saved_errno = errno;
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  syscall(SYS_rt_sigtimedwait, &set, nullptr, &(struct timespec){0}, _NSIG / 8);
  errno = saved_errno;
}

size_t output_write(int descriptor, const void *data, size_t size_bytes, uint64_t timeout_ns) {
  sigset_t fatal, before;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &fatal, &before);
  size_t done = 0;
  while (done < size_bytes) {
    ssize_t written = syscall(SYS_write, descriptor, (const char *)data + done, size_bytes - done);
    if (written >= 0)
      done += (size_t)written;
    else if (errno != EINTR && (errno != EAGAIN || !wait_until_writable(descriptor, timeout_ns)))
      break;
  }
  if (done < size_bytes && (errno == EPIPE || errno == EFBIG))
    discard_signal(errno == EPIPE ? SIGPIPE : SIGXFSZ);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return done;
}

bool output_expand_path(char *path, size_t capacity, const char *pattern, bool needs_process_id) {
  size_t length = 0;
  for (const char *marker; length < capacity && (marker = strstr(pattern, "%p"));
       pattern = marker + 2) {
    length += (size_t)snprintf(path + length, capacity - length, "%.*s%d", (int)(marker - pattern),
                               pattern, getpid());
    needs_process_id = false;
  }
  if (length < capacity)
    length += (size_t)snprintf(path + length, capacity - length, needs_process_id ? "%s.%d" : "%s",
                               pattern, getpid());
  if (length >= capacity) errno = ENAMETOOLONG;
  return length < capacity;
}
