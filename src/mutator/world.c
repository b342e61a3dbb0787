#include "mutator/world.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "mutator/embedder_hooks.h"
#include "mutator/heap_lock.h"
#include "platform/clock.h"
#include "platform/cpu.h"
#include "platform/lock.h"
#include "platform/modules.h"
#include "platform/pinned_memory.h"
#include "platform/signals.h"
#include "platform/tools.h"
#include "support/report.h"
#include "support/settings.h"

constexpr int SIGNAL_RETRY_COUNT = 16;
constexpr uint64_t FIRST_TIMEOUT_NS = 20 * MILLISECOND_NS;
constexpr uint64_t MAX_TIMEOUT_NS = 320 * MILLISECOND_NS;
constexpr uint64_t RETRY_DELAY_NS = 200 * MICROSECOND_NS;
constexpr uint64_t WARNING_DELAY_NS = 10 * SECOND_NS;
constexpr int SPIN_COUNT = 200;

THREAD_LOCAL struct stop_deferral stop_deferral;

// Odd during a pause. Its release at the end publishes the pause's work to the stopped threads.
static uint32_t pause_number;
// A thread may acknowledge an abandoned attempt late, so these only say when to check
// stopped_pause_number.
static uint32_t acknowledged_count, expected_count;
static bool has_signalled;
static int suspend_signal; // Zero until a second thread makes the handler necessary.

bool world_probes_threads;

// The reserved signal is queued, so each of ours is delivered once and the rest are libc's. A
// thread that detaches first receives those that are pending: see world_unregister_thread.
static bool consume_signal(struct thread *thread) {
  for (uint32_t count = thread ? LOAD_ACQUIRE(thread->undelivered_signal_count) : 0; count;)
    if (__atomic_compare_exchange_n(&thread->undelivered_signal_count, &count, count - 1, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return true;
  return false;
}

// The kernel saved the registers on the stack, above this frame.
static void handle_suspend_signal(int signal, siginfo_t *info, void *context) {
  struct thread *thread = current_thread;
  if (signal == RESERVED_SIGNAL && !consume_signal(thread))
    return signal_forward_to_libc(info, context);
  uint32_t pause = LOAD_ACQUIRE(pause_number);
  if (!thread || pause % 2 == 0 || thread->blocked ||
      LOAD_RELAXED(thread->stopped_pause_number) == pause)
    return;
  if (stop_deferral.deferring) {
    stop_deferral.requested = true;
    return;
  }
  int saved_errno = errno;
  struct cpu_registers registers; // ThreadSanitizer calls a handler like any other function.
  if (UNDER_THREAD_SANITIZER) cpu_save_registers(&registers);
  thread->stack_pointer = cpu_get_stack_pointer();
  thread->signal_stack = signal_get_stack(context);
  thread->fake_stack = tools_get_fake_stack();
  if (LOAD_RELAXED(world_probes_threads)) pinned_memory_probe_thread();
  STORE_RELEASE(thread->stopped_pause_number, pause);
  uint32_t count = __atomic_add_fetch(&acknowledged_count, 1, __ATOMIC_ACQ_REL);
  if ((int32_t)(count - LOAD_RELAXED(expected_count)) >= 0) futex_wake(&acknowledged_count, 1);
  while (LOAD_ACQUIRE(pause_number) == pause) futex_wait(&pause_number, pause, 0);
  while (LOAD_ACQUIRE(thread->is_suspended)) futex_wait(&thread->is_suspended, true, 0);
  __asm__ volatile("" : : "m"(registers));
  errno = saved_errno;
}

// False if the thread has ended. A signal that could not be queued must not stay counted, or the
// handler would consume one of libc's in its place.
static bool signal_thread(pid_t process, struct thread *thread) {
  if (suspend_signal == RESERVED_SIGNAL)
    __atomic_add_fetch(&thread->undelivered_signal_count, 1, __ATOMIC_RELEASE);
  int error = signal_send(process, thread->id, suspend_signal);
  // One lost signal would cost the pause a whole timeout, and every other thread another signal.
  for (int retry = 0; error && error != ESRCH && retry < SIGNAL_RETRY_COUNT; retry++)
    error = signal_send(process, thread->id, suspend_signal);
  if (error) consume_signal(thread);
  return error != ESRCH;
}

void world_stop_self(void) {
  stop_deferral.requested = false;
  signal_thread(getpid(), current_thread);
}

// ThreadSanitizer must see the handler being installed, and libc hides its own signals from it.
int world_get_suspend_signal(void) {
  if (LOAD_RELAXED(suspend_signal)) return suspend_signal;
  if (settings.suspend_signal) return (int)settings.suspend_signal;
  return embedder.uses_public_signal || tools_has_thread_sanitizer() ? SIGPWR : RESERVED_SIGNAL;
}

void world_unblock_suspend_signal(void) {
  if (current_thread && !current_thread->blocked) signal_unblock(world_get_suspend_signal());
}

static void install_handler(int signal) {
  if (!signal_install(signal, handle_suspend_signal))
    report_fatal("signal %d cannot be the suspend-signal: %s", signal, libc_describe_error(errno));
  STORE_RELAXED(suspend_signal, signal);
}

void world_register_thread(bool is_first) {
  if (!is_first && !suspend_signal) install_handler(world_get_suspend_signal());
  signal_unblock(world_get_suspend_signal());
}

// Returning from the system call delivers whatever is pending.
void world_unregister_thread(void) {
  if (LOAD_RELAXED(current_thread->undelivered_signal_count)) signal_unblock(RESERVED_SIGNAL);
}

static bool must_stop(const struct thread *thread) {
  return !thread->blocked && !thread->is_suspended &&
         LOAD_ACQUIRE(thread->stopped_pause_number) != pause_number;
}

static const struct thread *find_running_thread(void) {
  EACH_THREAD(thread)
    if (must_stop(thread)) return thread;
  return nullptr;
}

// A thread that allocated in its last destructor, or left by a raw system call, ends while
// attached.
static void signal_running_threads(void) {
  pid_t process = getpid();
  // musl installs its own handler at the first cancellation.
  if (suspend_signal == RESERVED_SIGNAL && !libc_is_glibc()) install_handler(suspend_signal);
  for (struct thread *thread = threads, *next; thread; thread = next) {
    next = thread->next;
    if (!must_stop(thread) || signal_thread(process, thread)) continue;
    __atomic_add_fetch(&acknowledged_count, 1, __ATOMIC_RELAXED);
    thread_remove(thread);
  }
}

static bool wait_until_stopped(uint64_t timeout_ns) {
  uint64_t deadline_ns = 0;
  for (int spin = 0; spin < SPIN_COUNT && LOAD_RELAXED(acknowledged_count) != expected_count;
       spin++)
    cpu_relax();
  for (;;) {
    uint32_t count = LOAD_ACQUIRE(acknowledged_count);
    if (!find_running_thread()) return true;
    uint64_t now_ns = clock_now_ns();
    if (!deadline_ns) deadline_ns = now_ns + timeout_ns;
    if (now_ns >= deadline_ns) return false;
    futex_wait(&acknowledged_count, count, deadline_ns - now_ns);
  }
}

static bool try_to_stop(uint64_t timeout_ns) {
  uint32_t pause = pause_number + 1, count = 0;
  STORE_RELAXED(current_thread->stopped_pause_number, pause);
  EACH_THREAD(thread)
    count += thread != current_thread && !thread->blocked && !thread->is_suspended;
  STORE_RELAXED(expected_count, LOAD_RELAXED(acknowledged_count) + count);
  STORE_RELEASE(pause_number, pause);
  has_signalled = count != 0;
  if (!has_signalled) return true;
  signal_running_threads();
  return wait_until_stopped(timeout_ns);
}

void world_resume(void) {
  is_world_stopped = false;
  STORE_RELEASE(pause_number, pause_number + 1);
  if (has_signalled) futex_wake(&pause_number, INT_MAX);
}

struct stop_attempt {
  void (*action)(void *);
  void *context;
  uint64_t timeout_ns;
  pid_t running_thread; // One that did not stop, or zero.
  bool has_succeeded;
};

static void attempt_stop(void *context) {
  struct stop_attempt *attempt = context;
  const struct thread *running = try_to_stop(attempt->timeout_ns) ? nullptr : find_running_thread();
  attempt->running_thread = running ? running->id : 0;
  is_world_stopped = attempt->has_succeeded =
      !running && (embedder.is_cooperative || modules_list_is_current());
  is_world_stopped ? attempt->action(attempt->context) : world_resume();
}

// A thread that does not stop may be waiting, with signals blocked, for the loader's lock or for a
// lock of a thread that has stopped. So each timeout releases both.
void world_stop_and_run(void (*action)(void *), void *context) {
  ASSERT_HEAP_LOCKED();
  struct stop_attempt attempt = {action, context, FIRST_TIMEOUT_NS, 0, false};
  // No library's data is scanned then, and the runtime's callbacks may use the loader.
  if (embedder.is_cooperative) return attempt_stop(&attempt);
  for (uint64_t waited_ns = 0;;) {
    modules_run_with_loader_locked(attempt_stop, &attempt);
    if (attempt.has_succeeded) return;
    if (attempt.running_thread && waited_ns < WARNING_DELAY_NS &&
        waited_ns + attempt.timeout_ns >= WARNING_DELAY_NS)
      report_line("still waiting for thread %d to stop; it may have blocked signal %d",
                  (int)attempt.running_thread, suspend_signal);
    waited_ns += attempt.timeout_ns;
    futex_wait(&(uint32_t){0}, 0, RETRY_DELAY_NS * (attempt.timeout_ns / FIRST_TIMEOUT_NS));
    attempt.timeout_ns = min_size(2 * attempt.timeout_ns, MAX_TIMEOUT_NS);
  }
}

static void do_nothing(void *) {}

void world_stop(void) {
  world_stop_and_run(do_nothing, nullptr);
}

static void mark_suspended_and_resume(void *thread) {
  STORE_RELAXED(((struct thread *)thread)->is_suspended, true);
  world_resume();
}

void world_suspend_thread(struct thread *thread) {
  // It must not be suspended while it holds the loader's lock, which every pause takes.
  world_stop_and_run(mark_suspended_and_resume, thread);
  // It may have been woken to take the heap lock, and would have woken the next waiter.
  STORE_RELAXED(heap_lock.lock.state, LOCK_CONTENDED);
}

void world_resume_thread(struct thread *thread) {
  STORE_RELEASE(thread->is_suspended, false);
  futex_wake(&thread->is_suspended, 1);
}
