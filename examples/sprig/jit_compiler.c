#include "jit_compiler.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// The file descriptors of `script`.
enum { SOURCE_FD, LOG_FD, ERROR_FD, OBJECT_FD, LIBRARY_FD, STATUS_FD, SCRIPT_FD_COUNT };

// Without these passes, GCC takes a third less time and produces code that is as fast.
static const char default_compiler[] = SPRIG_DEFAULT_COMPILER
#ifndef __clang__
    " -fno-tree-vrp -fno-tree-pre -fno-tree-vectorize -fno-gcse -fno-code-hoisting -fno-ipa-cp"
    " -fno-ipa-icf -fno-ipa-sra -fno-partial-inlining -fno-schedule-insns2"
    " -fno-expensive-optimizations"
#endif
    ;

// Compiling and linking are separate commands because a combined one creates temporary files.
// large-stack-frame lets GCC turn a variable-length array of constant length into a fixed one.
// Floating-point contraction is off, as in the interpreter, so that both round identically.
static const char script[] =
    "compiler=${CC:-$1}\n"
    "$compiler -std=gnu23 -O2 -w -pipe -fPIC -fno-plt -fno-stack-protector -fno-math-errno"
    " -ffp-contract=off --param=large-stack-frame=8192 -x cpp-output -c - -o /proc/self/fd/3 &&\n"
    "\"$($compiler -print-prog-name=ld)\" -shared /proc/self/fd/3 -o /proc/self/fd/4 &&\n"
    "echo >&5 || echo \"$compiler exited with status $?\"";

static pid_t owner_pid, compiler_pid; // `compiler_pid` is also the process group, or 0 when idle.
static int log_fd = -1, library_fd = -1;
// Readable once the library is complete. It is never read, so every worker observes that.
static int status_fd = -1;
static char error_message[256];

const char *compiler_get_error() {
  return *error_message ? error_message : strerror(errno);
}

// Moves `fd` to a number of at least `minimum`.
static int renumber_fd(int fd, int minimum) {
  if (fd < 0) return fd;
  int new_fd = fcntl(fd, F_DUPFD_CLOEXEC, minimum);
  close(fd);
  return new_fd;
}

// The result is neither a closed standard stream nor a target of the dup2 calls in spawn_script.
static int create_memory_file() {
  return renumber_fd(memfd_create("sprig-jit", MFD_CLOEXEC), SCRIPT_FD_COUNT);
}

static void close_fd(int *fd) {
  if (*fd >= 0) close(*fd);
  *fd = -1;
}

FILE *compiler_create_source() {
  int fd = create_memory_file();
  return fd < 0 ? nullptr : fdopen(fd, "w");
}

// Returns the poll events of status_fd, which are zero while the compiler runs.
static int poll_status(int timeout_ms) {
  struct pollfd status = {.fd = status_fd, .events = POLLIN};
  TEMP_FAILURE_RETRY(poll(&status, 1, timeout_ms));
  return status.revents;
}

static void stop_compiler() {
  if (compiler_pid && owner_pid == getpid()) {
    if (!poll_status(0)) kill(-compiler_pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(compiler_pid, nullptr, 0));
  }
  compiler_pid = 0;
  close_fd(&log_fd), close_fd(&library_fd), close_fd(&status_fd);
}

// The script has its own process group, so that stop_compiler reaches its children, and inherits no
// descriptors except `fds`, so that it cannot hold the program's pipes open.
static bool spawn_script(const int fds[SCRIPT_FD_COUNT]) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int error = 0;
  for (int fd = 0; fd < SCRIPT_FD_COUNT && !error; fd++)
    error = posix_spawn_file_actions_adddup2(&actions, fds[fd], fd);
  if (!error) error = posix_spawn_file_actions_addclosefrom_np(&actions, SCRIPT_FD_COUNT);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  char *arguments[] = {"sh", "-c", (char *)script, "sh", (char *)default_compiler, nullptr};
  if (!error)
    error = posix_spawn(&compiler_pid, "/bin/sh", &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  return !error;
}

bool compiler_start(FILE *source) {
  if (!owner_pid) atexit(stop_compiler);
  owner_pid = getpid();
  int status_pipe[2];
  if (fseek(source, 0, SEEK_SET) != 0 || pipe2(status_pipe, O_CLOEXEC) != 0) return false;
  status_fd = renumber_fd(status_pipe[0], SCRIPT_FD_COUNT);
  log_fd = create_memory_file();
  library_fd = create_memory_file();
  int fds[SCRIPT_FD_COUNT] = {
      [SOURCE_FD] = fileno(source), [LOG_FD] = log_fd,
      [ERROR_FD] = log_fd,          [OBJECT_FD] = create_memory_file(),
      [LIBRARY_FD] = library_fd,    [STATUS_FD] = renumber_fd(status_pipe[1], SCRIPT_FD_COUNT)};
  bool is_started = status_fd >= 0 && spawn_script(fds);
  close_fd(&fds[OBJECT_FD]), close_fd(&fds[STATUS_FD]);
  if (!is_started) stop_compiler();
  return is_started;
}

// dlopen identifies a loaded library by its path, so each one needs a new descriptor number.
static void *load_library() {
  static int minimum_fd = SCRIPT_FD_COUNT;
  library_fd = renumber_fd(library_fd, minimum_fd);
  if (library_fd < 0) {
    snprintf(error_message, sizeof error_message, "%s", strerror(errno));
    return nullptr;
  }
  minimum_fd = library_fd + 1;
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", library_fd);
  void *library = dlopen(path, RTLD_NOW);
  if (!library) snprintf(error_message, sizeof error_message, "%s", dlerror());
  return library;
}

static void read_first_log_line() {
  if (pread(log_fd, error_message, sizeof error_message - 1, 0) <= 0)
    strcpy(error_message, "the compiler was terminated");
  error_message[strcspn(error_message, "\n")] = '\0';
}

enum compiler_status compiler_poll(bool is_blocking, void **library) {
  int events = poll_status(is_blocking ? -1 : 0);
  if (!events) return COMPILER_RUNNING;
  enum compiler_status status = COMPILER_FAILED;
  if (events & POLLIN) {
    *library = load_library();
    if (*library) status = COMPILER_SUCCEEDED;
  } else if (owner_pid == getpid()) {
    read_first_log_line();
  } else {
    status = COMPILER_CANCELLED;
  }
  stop_compiler();
  return status;
}
