#include "runtime/dump_request.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "diagnostics/dump.h"
#include "diagnostics/recorder.h"
#include "mutator/world.h"
#include "platform/clock.h"
#include "platform/files.h"
#include "platform/interruption.h"
#include "platform/signals.h"

#define OPENING_TIMEOUT_NS (2 * SECOND_NS)
enum { PIPE_BYTES = 1 * MIB };

static uint64_t get_pending_token(const struct ring *ring) {
  uint64_t token = ring ? LOAD_ACQUIRE(ring->request.token) : 0;
  return token && token != LOAD_RELAXED(ring->reply.token) &&
                 clock_read_ns(CLOCK_REALTIME) < ring->request.expiry_ns
             ? token
             : 0;
}

static bool wait_until_opened(const struct ring *ring, uint64_t token) {
  uint64_t deadline_ns = clock_now_ns() + OPENING_TIMEOUT_NS;
  while (LOAD_ACQUIRE(ring->request.opened_token) != token) {
    if (LOAD_RELAXED(ring->request.token) != token || clock_now_ns() > deadline_ns) return false;
    futex_wait(&(uint32_t){0}, 0, MILLISECOND_NS);
  }
  return true;
}

static void *serve_request(void *context) {
  struct ring *ring = context;
  uint64_t token = get_pending_token(ring);
  if (!token) return nullptr;
  int ends[2] = {-1, -1};
  struct stat status = {0};
  ring->reply.error = pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0 ? 0 : errno;
  fstat(ends[0], &status);
  ring->reply.descriptor = ends[0];
  ring->reply.pipe_inode = status.st_ino;
  STORE_RELEASE(ring->reply.token, token);
  if (ring->reply.error) return nullptr;
  fcntl(ends[1], F_SETPIPE_SZ, PIPE_BYTES);
  bool opened = wait_until_opened(ring, token);
  file_close(ends[0]); // So a write fails at once if the command ends.
  ring->reply.error =
      opened ? dump_to_descriptor(ends[1], DUMP_BY_COMMAND, ring->request.with_contents)
             : ETIMEDOUT;
  file_close(ends[1]);
  return nullptr;
}

bool dump_request_is_pending(void) {
  return get_pending_token(recorder_get_ring());
}

void dump_request_serve(void) {
  serve_request(recorder_get_ring());
}

void dump_request_poll(void) {
  if (dump_request_is_pending())
    embedder.schedule_dump ? embedder.schedule_dump() : dump_request_serve();
}

// Waiting for the lock would hold up its owner's pause, since a handler blocks every signal.
static void serve_request_if_safe(struct ring *ring, const void *context) {
  if (!get_pending_token(ring) || !current_thread || stop_deferral.deferring ||
      !interruption_was_in_wait(context) || !libc_loader_is_consistent() || !heap_lock_try())
    return;
  thread_call_unblocked(serve_request, ring);
  unlock_heap();
}

static void on_dump_signal(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)info;
  struct ring *ring = recorder_get_ring();
  if (!ring) return;
  int saved_errno = errno;
  struct ring_system_call call = ring->request.repeatable_call;
  __atomic_add_fetch(&ring->reply.signal_count, 1, __ATOMIC_RELEASE);
  serve_request_if_safe(ring, context);
  interruption_restart_call(context, &call);
  errno = saved_errno;
}

void dump_request_listen(void) {
  struct ring *ring = recorder_get_ring();
  struct sigaction action;
  if (!ring || sigaction(RING_DUMP_SIGNAL, nullptr, &action) != 0) return;
  ring->handles_dump_signal =
      embedder.schedule_dump || action.sa_sigaction == on_dump_signal ||
      (action.sa_handler == SIG_DFL && signal_install(RING_DUMP_SIGNAL, on_dump_signal));
}
