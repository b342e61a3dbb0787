#include "mutator/heap_lock.h"

#include "platform/clock.h"

// A fork can leave handoff_count too high, so waiting for it has a timeout.
constexpr uint64_t HANDOFF_TIMEOUT_NS = 200 * MILLISECOND_NS;
constexpr uint64_t HANDOFF_POLL_NS = 50 * MICROSECOND_NS;

static enum fork_state state_before_start = FORK_HANDLED;
struct heap_lock heap_lock = {.fork_state = &state_before_start};

// Threads that are inside heap_lock_hand_off and waking a waiter. It orders no other access.
static uint32_t handoff_count;

void heap_lock_hand_off(void) {
  bool wakes_waiter = heap_lock_depth == 1 && LOAD_RELAXED(heap_lock.lock.state) == LOCK_CONTENDED;
  if (UNLIKELY(wakes_waiter)) __atomic_add_fetch(&handoff_count, 1, __ATOMIC_RELAXED);
  unlock_heap();
  for (uint32_t count = wakes_waiter ? LOAD_RELAXED(handoff_count) : 0; count;)
    if (__atomic_compare_exchange_n(&handoff_count, &count, count - 1, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
      break;
}

void heap_lock_wait_for_handoffs(void) {
  if (LIKELY(!LOAD_RELAXED(handoff_count))) return;
  uint64_t deadline_ns = clock_now_ns() + HANDOFF_TIMEOUT_NS;
  for (uint32_t count; (count = LOAD_RELAXED(handoff_count)) && clock_now_ns() < deadline_ns;)
    futex_wait(&handoff_count, count, HANDOFF_POLL_NS);
  STORE_RELAXED(handoff_count, 0);
}
