// The heap lock guards all of the collector's state, and a pause holds it throughout.
//
// It is recursive, since clients call back in from hooks. It comes before the loader's lock and the
// background marker's.
#pragma once

#include "platform/lock.h"
#include "support/assertions.h"

// It is kept in a page that reads as zeros in the child of any fork.
enum fork_state {
  FORK_UNHANDLED,
  FORK_ADOPTION_DEFERRED, // The child's handler has run, but left the heap for later.
  FORK_HANDLED,
};

// The runtime sets the last three when it starts.
struct heap_lock {
  struct lock lock;
  volatile enum fork_state *fork_state;
  void (*on_fork_detected)(void); // Called by the first holder, until the state is FORK_HANDLED.
  void (*before_sleep)(void);
};
extern struct heap_lock heap_lock;

static inline void lock_heap(void) {
  if (heap_lock_depth++) return;
  lock_acquire_with_hook(&heap_lock.lock, &heap_lock.before_sleep);
  if (UNLIKELY(*heap_lock.fork_state != FORK_HANDLED)) heap_lock.on_fork_detected();
}

static inline void unlock_heap(void) {
  if (--heap_lock_depth == 0) lock_release(&heap_lock.lock);
}

// Fails if any thread holds the lock, the caller included.
static inline bool heap_lock_try(void) {
  if (heap_lock_depth || !lock_try(&heap_lock.lock)) return false;
  heap_lock_depth = 1;
  return true;
}

// Whether the calling thread holds it.
static inline bool heap_lock_is_held(void) {
  return heap_lock_depth != 0;
}

// As unlock_heap. The waiter that an unlock wakes often preempts the caller; by calling
// heap_lock_wait_for_handoffs, it lets the caller return first.
void heap_lock_hand_off(void);
void heap_lock_wait_for_handoffs(void);

static inline void unlock_heap_at_scope_end(const int *) {
  unlock_heap();
}

// Holds the heap lock until the enclosing block ends.
#define HOLD_HEAP_LOCK                                                                             \
  __attribute__((cleanup(unlock_heap_at_scope_end), unused)) const int heap_lock_held_ =           \
      (lock_heap(), 0)
