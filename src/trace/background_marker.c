#include "trace/background_marker.h"

#include <sched.h>
#include <unistd.h>

#include "mutator/thread.h"
#include "platform/clock.h"
#include "platform/sandbox.h"
#include "platform/signals.h"
#include "support/arena.h"
#include "trace/marking.h"
#include "trace/worker_pool.h"

constexpr uint64_t IDLE_TIMEOUT_NS = 50 * MILLISECOND_NS;
constexpr unsigned WORKERS_PER_MARKER = 4; // As in Go, marking takes a quarter of the CPUs.
constexpr unsigned MAX_MARKER_COUNT = 8;

static struct background_thread {
  struct marker *marker;
  struct os_thread thread;
  bool is_started;       // `thread` is valid, although it may have exited.
  bool has_exited;       // Guarded by `lock`.
  uint32_t is_separated; // Its release pairs with the creator's acquire.
  struct lock lock;      // Held while it marks.
  uint32_t wake_count;
} marker_threads[MAX_MARKER_COUNT];

static struct {
  bool is_enabled;
  uint32_t is_parked; // Set before taking the threads' locks, to make them release those.
  bool is_out_of_work;
  uint64_t cpu_ns;
} background = {.is_parked = true};

#define EACH_MARKER_THREAD(each)                                                                   \
  for (struct background_thread * (each) = marker_threads;                                         \
       (each) < marker_threads + MAX_MARKER_COUNT; (each)++)

static void mark_in_background(struct marker *marker) {
  uint64_t start_ns = clock_read_thread_cpu_ns();
  marking_drain_concurrently(marker, &old_trace, &background.is_parked);
  __atomic_add_fetch(&background.cpu_ns, clock_read_thread_cpu_ns() - start_ns, __ATOMIC_RELAXED);
  if (!LOAD_RELAXED(background.is_parked)) STORE_RELAXED(background.is_out_of_work, true);
}

// Returns false if it has decided to exit.
static bool mark_unless_idle(struct background_thread *self, bool has_timed_out,
                             uint32_t *wake_count) {
  lock_acquire(&self->lock);
  bool is_idle = has_timed_out && *wake_count == self->wake_count;
  *wake_count = self->wake_count;
  self->has_exited = is_idle;
  if (!is_idle && !LOAD_ACQUIRE(background.is_parked)) mark_in_background(self->marker);
  lock_release(&self->lock);
  return !is_idle;
}

// setns fails for a thread that shares its file-system state. The idle timeout lets the process end
// when the program's last thread does.
static void run_background(void *context) {
  struct background_thread *self = context;
  unshare(CLONE_FS);
  STORE_RELEASE(self->is_separated, true);
  futex_wake(&self->is_separated, 1);
  uint32_t wake_count = 0;
  for (bool has_timed_out = false; mark_unless_idle(self, has_timed_out, &wake_count);) {
    uint64_t start_ns = clock_now_ns();
    futex_wait(&self->wake_count, wake_count, IDLE_TIMEOUT_NS);
    has_timed_out = clock_now_ns() - start_ns >= IDLE_TIMEOUT_NS;
  }
}

// A program with one thread could observe a second, so it marks in slices instead.
static bool may_mark_in_background(void) {
  return threads && threads->next && worker_pool_get_limit() > 1 &&
         worker_pool_may_create_threads() && sandbox_get_level() == SANDBOX_NONE;
}

static bool start_thread(struct background_thread *state) {
  if (!state->marker) state->marker = arena_allocate(sizeof *state->marker);
  state->has_exited = false;
  state->is_separated = false;
  state->is_started = state->marker && os_start_thread(&state->thread, run_background, state);
  if (state->is_started) os_detach_thread(&state->thread);
  while (state->is_started && !LOAD_ACQUIRE(state->is_separated))
    futex_wait(&state->is_separated, false, 0);
  return state->is_started;
}

unsigned background_marker_count_threads(void) {
  unsigned count = 0;
  EACH_MARKER_THREAD(state)
    count += state->is_started && signal_send(getpid(), state->thread.id, 0) == 0;
  return count;
}

void background_marker_park(void) {
  if (!heap.marker_running) return;
  STORE_RELAXED(background.is_parked, true);
  futex_wake(&background.is_parked, MAX_MARKER_COUNT);
  EACH_MARKER_THREAD(state) {
    if (!state->is_started) continue;
    lock_acquire(&state->lock);
    lock_release(&state->lock);
  }
  heap.marker_running = false;
}

void background_marker_resume(void) {
  if (!background.is_enabled || heap.marker_running || !may_mark_in_background()) return;
  size_t count = clamp_size(worker_pool_get_limit() / WORKERS_PER_MARKER, 1, MAX_MARKER_COUNT);
  bool is_alive[MAX_MARKER_COUNT];
  // Once unparked, a thread may hold its lock for the whole trace.
  for (size_t i = 0; i < count; i++) {
    struct background_thread *state = &marker_threads[i];
    lock_acquire(&state->lock);
    is_alive[i] = state->is_started && !state->has_exited;
    STORE_RELAXED(state->wake_count, state->wake_count + 1);
  }
  STORE_RELAXED(background.is_out_of_work, false);
  STORE_RELEASE(background.is_parked, false); // Publishes all that the pause did.
  for (size_t i = 0; i < count; i++) {
    lock_release(&marker_threads[i].lock);
    futex_wake(&marker_threads[i].wake_count, 1);
    heap.marker_running |= is_alive[i] || start_thread(&marker_threads[i]);
  }
  if (!heap.marker_running) STORE_RELAXED(background.is_parked, true);
}

void background_marker_enable(bool is_enabled) {
  background.is_enabled = is_enabled;
  if (!is_enabled) background_marker_park();
}

bool background_marker_is_out_of_work(void) {
  return LOAD_RELAXED(background.is_out_of_work);
}

uint64_t background_marker_get_cpu_ns(void) {
  return LOAD_RELAXED(background.cpu_ns);
}

void background_marker_after_fork(void) {
  heap.marker_running = false;
  // A raw fork may have caught a thread anywhere, even resizing the trace's vectors.
  bool was_marking = !background.is_parked;
  EACH_MARKER_THREAD(state)
    if (state->wake_count)
      *state = (struct background_thread){.marker = was_marking ? nullptr : state->marker};
  if (!was_marking) return;
  old_trace.pool = old_trace.deferred = (struct vector){};
  background.is_parked = true;
}
