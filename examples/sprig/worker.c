// Worker processes. `fork(f)` calls f in a child, which sends the formatted result through a pipe.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "builtins.h"
#include "text.h"

static value builtin_prefork(const value *, int) {
  tine_prefork();
  return NIL;
}

[[noreturn]] static void run_worker(value function, int reply_fd) {
  innermost_handler = nullptr; // An error must not unwind into the parent's `try`.
  struct string *reply = to_string(call_value(function, nullptr, 0));
  FILE *stream = fdopen(reply_fd, "w");
  exit(!stream || fwrite(reply->bytes, 1, reply->length, stream) < reply->length || fclose(stream));
}

// The finalizer of a worker that was never waited for.
static void finalise_worker(void *object, void *) {
  struct worker *worker = object;
  close(worker->reply_fd);
  waitpid(worker->pid, nullptr, WNOHANG);
}

static value builtin_fork(const value *arguments, int) {
  value function = expect_kind(arguments[0], KIND_FUNCTION);
  struct worker *worker = tine_new(types.worker);
  int pipe_fds[2];
  if (pipe(pipe_fds) != 0) fail("cannot fork: %s", strerror(errno));
  fflush(stdout);
  pid_t pid = fork();
  if (pid == 0) close(pipe_fds[0]), run_worker(function, pipe_fds[1]);
  if (pid < 0) {
    int error = errno;
    close(pipe_fds[0]), close(pipe_fds[1]);
    fail("cannot fork: %s", strerror(error));
  }
  close(pipe_fds[1]);
  *worker = (struct worker){.kind = KIND_WORKER, .pid = pid, .reply_fd = pipe_fds[0]};
  tine_set_finalizer(worker, finalise_worker, nullptr);
  return (value)worker;
}

// A pause stops this thread with a signal, so system calls are retried after EINTR.
static value builtin_worker_wait(const value *arguments, int) {
  struct worker *worker = (struct worker *)arguments[0];
  if (worker->pid) {
    struct text reply = {};
    char buffer[4096];
    for (ssize_t length;
         (length = TEMP_FAILURE_RETRY(read(worker->reply_fd, buffer, sizeof buffer))) > 0;)
      text_append(&reply, buffer, length);
    TINE_WRITE(worker->reply, text_to_string(&reply));
    int status = 0;
    worker->has_failed = TEMP_FAILURE_RETRY(waitpid(worker->pid, &status, 0)) < 0 || status != 0;
    tine_set_finalizer(worker, nullptr, nullptr);
    close(worker->reply_fd);
    worker->pid = 0;
  }
  if (worker->has_failed) fail("the worker failed");
  return worker->reply;
}

static value builtin_private_bytes(const value *, int) {
  static const char label[] = "Private_Dirty:";
  FILE *file = fopen("/proc/self/smaps_rollup", "re");
  if (!file) fail("cannot read /proc/self/smaps_rollup: %s", strerror(errno));
  int64_t kib = 0;
  for (char line[256]; fgets(line, sizeof line, file);)
    if (strncmp(line, label, strlen(label)) == 0) kib = strtoll(line + strlen(label), nullptr, 10);
  fclose(file);
  return from_int(kib * 1024);
}

const struct builtin process_functions[] = {
    {"prefork", 0, builtin_prefork},
    {"fork", 1, builtin_fork},
    {"private_bytes", 0, builtin_private_bytes},
    {},
};
const struct builtin worker_methods[] = {{"wait", 0, builtin_worker_wait}, {}};
