#include "platform/lock.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "platform/clock.h"
#include "platform/cpu.h"
#include "platform/tools.h"

// About as long as the usual holder needs, and shorter than a sleep and a wake-up.
constexpr int SPIN_COUNT = 100;

static void call_futex(uint32_t *word, int operation, uint32_t value,
                       const struct timespec *timeout) {
  int saved_errno = errno;
  syscall(SYS_futex, word, operation, value, timeout, nullptr, 0);
  errno = saved_errno;
}

void futex_wait(uint32_t *word, uint32_t expected, uint64_t timeout_ns) {
  struct timespec timeout = {(time_t)(timeout_ns / SECOND_NS), (long)(timeout_ns % SECOND_NS)};
  call_futex(word, FUTEX_WAIT_OPERATION, expected, timeout_ns ? &timeout : nullptr);
}

// ThreadSanitizer holds a signal back until the thread calls a function that it intercepts.
void futex_wait_stoppably(uint32_t *word, uint32_t expected) {
  if (!tools_has_thread_sanitizer()) return futex_wait(word, expected, 0);
  futex_wait(word, expected, MILLISECOND_NS);
  clock_now_ns();
}

NOINLINE void futex_wake(uint32_t *word, int thread_count) {
  call_futex(word, FUTEX_WAKE_OPERATION, (uint32_t)thread_count, nullptr);
}

NOINLINE void lock_acquire_contended(struct lock *lock, void (*const *before_sleep)(void)) {
  for (int spin = 0; spin < SPIN_COUNT; spin++) {
    cpu_relax();
    if (LOAD_RELAXED(lock->state) == LOCK_FREE && lock_try(lock)) return;
  }
  void (*hook)(void) = before_sleep ? LOAD_ACQUIRE(*before_sleep) : nullptr;
  if (hook) hook();
  while (__atomic_exchange_n(&lock->state, LOCK_CONTENDED, __ATOMIC_ACQUIRE) != LOCK_FREE)
    futex_wait_stoppably(&lock->state, LOCK_CONTENDED);
}
