// Waiting on a word, and a mutex built on that.
//
// Neither is a cancellation point or changes errno, and waiting is safe in a signal handler. A
// zeroed lock is free, which is how a forked child resets one.
#pragma once

#include "platform/libc.h"

// The private variants, from the kernel's interface.
constexpr int FUTEX_WAIT_OPERATION = 128;
constexpr int FUTEX_WAKE_OPERATION = 129;

// Sleeps while *word == expected, for at most `timeout_ns` unless that is zero. May return early.
void futex_wait(uint32_t *word, uint32_t expected, uint64_t timeout_ns);

// Without a timeout, for a thread that a pause must be able to stop meanwhile.
void futex_wait_stoppably(uint32_t *word, uint32_t expected);

void futex_wake(uint32_t *word, int thread_count);

enum lock_state : uint32_t { LOCK_FREE, LOCK_HELD, LOCK_CONTENDED };

struct lock {
  uint32_t state;
};

// The hook that `before_sleep` points to, if there is one, runs once if spinning does not get the
// lock.
void lock_acquire_contended(struct lock *lock, void (*const *before_sleep)(void));

static inline bool lock_try(struct lock *lock) {
  uint32_t expected = LOCK_FREE;
  return __atomic_compare_exchange_n(&lock->state, &expected, LOCK_HELD, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED);
}

// Atomics are skipped while the process has one thread. Starting another orders all before it.
static inline void lock_acquire_with_hook(struct lock *lock, void (*const *before_sleep)(void)) {
  if (libc_is_single_threaded())
    STORE_RELAXED(lock->state, LOCK_HELD);
  else if (UNLIKELY(!lock_try(lock)))
    lock_acquire_contended(lock, before_sleep);
}

static inline void lock_acquire(struct lock *lock) {
  lock_acquire_with_hook(lock, nullptr);
}

static inline void lock_release(struct lock *lock) {
  if (libc_is_single_threaded())
    STORE_RELAXED(lock->state, LOCK_FREE);
  else if (UNLIKELY(__atomic_exchange_n(&lock->state, LOCK_FREE, __ATOMIC_RELEASE) ==
                    LOCK_CONTENDED))
    futex_wake(&lock->state, 1);
}
