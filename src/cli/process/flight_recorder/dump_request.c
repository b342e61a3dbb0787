#include "cli/process/flight_recorder/dump_request.h"

#include "cli/process/flight_recorder/blocked_thread.h"
#include "cli/process/flight_recorder/recorder.h"
#include "cli/process/procfs/procfs.h"
#include "cli/support/duration.h"
#include "cli/support/error.h"
#include "format/dump.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  POLL_US = 2000,
  FIRST_SIGNAL_US = 150000, // Longer than an allocating program takes to poll for a request.
  SIGNAL_INTERVAL_US = 100000,
  COPY_BYTES = 1 << 20,
};

typedef struct {
  const Process *process;
  const DumpRequest *options;
  const Recorder *recorder;
  uint64_t token;
  uint64_t expected_signal_count; // No further signal goes out until tine has seen the last.
  guint next_thread_index;        // Round-robin index into the threads.
  bool skipped_unknown_wait;      // A thread in an unknown system call was not signalled.
} Exchange;

#define WRITE_FIELD(exchange, field, value)                                                        \
  (pwrite((exchange)->recorder->descriptor, &(value), sizeof(value),                               \
          (off_t)((exchange)->recorder->offset + offsetof(struct ring, field))) == sizeof(value))
#define READ_FIELD(exchange, field, value)                                                         \
  (pread((exchange)->recorder->descriptor, &(value), sizeof(value),                                \
         (off_t)((exchange)->recorder->offset + offsetof(struct ring, field))) == sizeof(value))

static void signal_blocked_thread(Exchange *exchange, uint64_t signal_count) {
  pid_t pid = exchange->process->pid;
  uint32_t handles_signal;
  if (!READ_FIELD(exchange, handles_dump_signal, handles_signal) || !handles_signal ||
      signal_count < exchange->expected_signal_count)
    return;
  g_autoptr(GArray) threads = procfs_list_threads(pid);
  for (guint attempt = 0; attempt < threads->len; attempt++) {
    pid_t thread = g_array_index(threads, pid_t, exchange->next_thread_index++ % threads->len);
    struct ring_system_call call;
    WaitKind kind = thread_classify_wait(pid, thread, &call);
    bool is_skipped = kind == WAIT_UNKNOWN && !exchange->options->may_interrupt;
    exchange->skipped_unknown_wait |= is_skipped;
    if (kind == WAIT_NONE || is_skipped || !WRITE_FIELD(exchange, request.repeatable_call, call) ||
        tgkill(pid, thread, RING_DUMP_SIGNAL) != 0)
      continue;
    exchange->expected_signal_count = signal_count + 1;
    return;
  }
}

static bool wait_for_reply(Exchange *exchange, struct ring_dump_reply *reply, GError **error) {
  const Process *process = exchange->process;
  gint64 start_us = g_get_monotonic_time(), signal_us = start_us + FIRST_SIGNAL_US;
  for (gint64 now_us = start_us; (double)(now_us - start_us) < exchange->options->timeout_s * 1e6;
       now_us = g_get_monotonic_time()) {
    // The token is set last, so what is read after it is complete.
    if (READ_FIELD(exchange, reply, *reply) && reply->token == exchange->token &&
        READ_FIELD(exchange, reply, *reply))
      return true;
    if (now_us >= signal_us) {
      g_autoptr(Process) still_running = process_reread(process);
      if (!still_running)
        return fail(error, "process %d ended before it could answer", process->pid);
      signal_blocked_thread(exchange, reply->signal_count);
      signal_us = now_us + SIGNAL_INTERVAL_US;
    }
    g_usleep(POLL_US);
  }
  return fail(error, "process %d cannot safely answer now, and did not within %s: %s", process->pid,
              duration_format(exchange->options->timeout_s).text,
              exchange->skipped_unknown_wait
                  ? "it is idle, and waking it unnoticed needs the right to trace it; use sudo, or "
                    "--interrupt if it copes with EINTR"
                  : "it is stopped, or is neither allocating nor waiting in a system call that "
                    "tine can interrupt; try again later, or with a longer --timeout");
}

// If the process has given up, the number may by now be another pipe, which must not be read.
static int open_pipe(const Exchange *exchange, const struct ring_dump_reply *reply) {
  g_autofree char *path =
      g_strdup_printf("/proc/%d/fd/%d", exchange->process->memory_pid, reply->descriptor);
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode) || status.st_ino != reply->pipe_inode)
    return errno = ETIMEDOUT, -1;
  return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

// False if the dump stops short of its trailer.
static bool copy_pipe(int pipe, double timeout_s, FILE *stream, uint64_t *size_bytes) {
  enum { TAIL_BYTES = sizeof DUMP_END_MAGIC - 1 };
  g_autofree char *buffer = g_malloc0(TAIL_BYTES + COPY_BYTES);
  struct pollfd readable = {.fd = pipe, .events = POLLIN};
  while (poll(&readable, 1, (int)MIN(timeout_s * 1000, G_MAXINT)) > 0) {
    ssize_t count = read(pipe, buffer + TAIL_BYTES, COPY_BYTES);
    if (count <= 0) break;
    if (!fwrite(buffer + TAIL_BYTES, (size_t)count, 1, stream)) return true;
    *size_bytes += (uint64_t)count;
    memmove(buffer, buffer + count, TAIL_BYTES);
  }
  return memcmp(buffer, DUMP_END_MAGIC, TAIL_BYTES) == 0;
}

static bool receive_dump(Exchange *exchange, FILE *stream, uint64_t *size_bytes, GError **error) {
  // Finding what is reachable in a huge heap takes a while, during which nothing arrives.
  enum { MIN_READ_TIMEOUT_S = 600 };
  struct ring_dump_reply reply = {0};
  pid_t pid = exchange->process->pid;
  if (!wait_for_reply(exchange, &reply, error)) return false;
  if (!reply.error) {
    int pipe = open_pipe(exchange, &reply);
    if (pipe < 0)
      return fail(error, "cannot receive the dump of process %d: %s", pid, g_strerror(errno));
    bool is_complete =
        WRITE_FIELD(exchange, request.opened_token, exchange->token) &&
        copy_pipe(pipe, MAX(exchange->options->timeout_s, MIN_READ_TIMEOUT_S), stream, size_bytes);
    int saved_errno = errno;
    close(pipe);
    errno = saved_errno;
    if (is_complete) return true;
  }
  if (!READ_FIELD(exchange, reply, reply) || !reply.error)
    return fail(error, "process %d ended or stopped during the dump", pid);
  return fail(error, "process %d could not write the dump: %s", pid, g_strerror(reply.error));
}

bool dump_request_execute(const Process *process, const DumpRequest *request, FILE *stream,
                          uint64_t *size_bytes, GError **error) {
  g_autoptr(Recorder) recorder = recorder_open_for_requests(process, error);
  struct ring_counters counters;
  if (!recorder || !recorder_read_counters(recorder, &counters, error)) return false;
  if (flock(recorder->descriptor, LOCK_EX | LOCK_NB) != 0)
    return fail(error, "another 'tine dump' of process %d is under way", process->pid);
  Exchange exchange = {process, request, recorder, .token = (uint64_t)g_get_monotonic_time()};
  struct ring_dump_request fields = {
      .expiry_ns = (uint64_t)(g_get_real_time() * 1e3 + MIN(request->timeout_s, 1e9) * 1e9),
      .with_contents = request->with_contents};
  if (!WRITE_FIELD(&exchange, request, fields) ||
      !WRITE_FIELD(&exchange, request.token, exchange.token))
    return fail(error, "cannot ask process %d: %s", process->pid, g_strerror(errno));
  bool received = receive_dump(&exchange, stream, size_bytes, error);
  (void)WRITE_FIELD(&exchange, request.token, (uint64_t){0});
  return received;
}
