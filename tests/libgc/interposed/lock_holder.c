// A pause lets a thread return from GC_call_with_alloc_lock first, since Guile stores its new stack
// pointer only then.
//
// The holder is kept in the system call that wakes the collecting thread, as if the kernel had
// given that thread its processor. This replaces libc's syscall(), so it is a program of its own.
#include <dlfcn.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "../support/support.h"

static thread_local enum { OTHER, HOLDER, COLLECTOR } role;
static sem_t *collector_is_queued, *holder_may_go, *holder_has_left;
static atomic_bool lock_was_released, holder_is_stuck, returned, paused;

static void before_collector_sleeps(void) {
  if (!lock_was_released) {
    sem_post(collector_is_queued);
  } else if (!holder_is_stuck && !returned) {
    sem_post(holder_may_go);
    wait_on_semaphore(holder_has_left);
  }
}

// The name is given in assembly, because libc's header declares it with variable arguments.
typedef long system_call(long, long, long, long, long, long, long);
system_call interposed_syscall __asm__("syscall");

long interposed_syscall(long number, long a, long b, long c, long d, long e, long f) {
  static system_call *real;
  if (!real) real = (system_call *)dlsym(RTLD_NEXT, "syscall");
  int operation = number == SYS_futex ? (int)b & FUTEX_CMD_MASK : -1;
  if (role == COLLECTOR && operation == FUTEX_WAIT) before_collector_sleeps();
  bool releases = role == HOLDER && operation == FUTEX_WAKE && !lock_was_released;
  if (releases) lock_was_released = true;
  long result = real(number, a, b, c, d, e, f);
  if (releases) wait_on_semaphore(holder_may_go);
  return result;
}

static void on_pause_start(void) {
  role = OTHER;
  assert_int_equal(returned, !holder_is_stuck);
  paused = true;
  sem_post(holder_may_go);
}

static sem_t *collector_is_ready, *lock_is_held;

static void *collect_when_lock_is_held(void *unused) {
  sem_post(collector_is_ready);
  wait_on_semaphore(lock_is_held);
  role = COLLECTOR;
  GC_gcollect();
  return unused;
}

static void *hold_until_collector_is_queued(void *unused) {
  sem_post(lock_is_held);
  wait_on_semaphore(collector_is_queued);
  role = HOLDER;
  return unused;
}

static void pass_lock_to_collector(void) {
  GC_INIT();
  collector_is_ready = create_semaphore(), lock_is_held = create_semaphore(),
  collector_is_queued = create_semaphore();
  holder_may_go = create_semaphore(), holder_has_left = create_semaphore();
  pthread_t collector = start_thread(collect_when_lock_is_held, nullptr);
  wait_on_semaphore(collector_is_ready);
  GC_set_start_callback(on_pause_start);
  GC_call_with_alloc_lock(hold_until_collector_is_queued, nullptr);
  returned = true;
  sem_post(holder_has_left);
  join_thread(collector);
  assert_true(lock_was_released && paused);
}

CASE(pause_waits_for_the_holder_to_return) {
  pass_lock_to_collector();
}

CASE(pause_proceeds_if_the_holder_never_returns) {
  holder_is_stuck = true;
  pass_lock_to_collector();
}
