// The registry of attached threads, with each one's stack and allocators.
//
// The list is guarded by the heap lock.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "heap/allocator.h"
#include "mutator/embedder_hooks.h"
#include "mutator/heap_lock.h"
#include "platform/threads.h"

struct thread {
  struct allocator_set allocators;
  uint64_t next_sample_bytes; // See sampling.h. Zero until the thread has one.
  struct thread *next, *previous;
  pid_t id;
  pthread_t handle;
  uintptr_t thread_pointer;
  struct os_stack stack;
  // A client that switches stacks names the end of the current one here, or in a variable of its
  // own that this points to.
  uintptr_t switched_stack_end;
  const volatile uintptr_t *switched_stack_end_variable;

  // Valid while the thread is stopped, blocked or collecting. Its registers lie above the pointer.
  uintptr_t stack_pointer;
  struct range signal_stack;
  void *fake_stack; // AddressSanitizer's, for the stack that it is on.

  void *own_fake_stack; // The same for its own stack.

  bool blocked; // It touches no references, so pauses leave it running.
  uint32_t
      stopped_pause_number; // The last pause that it stopped for; pairs with world_stop's acquire.
  uint32_t
      is_suspended; // It stays stopped, or blocked, between pauses too. See world_suspend_thread.
  uint32_t undelivered_signal_count; // Of the reserved signal; see world.c.
  unsigned exit_rounds;
};

extern THREAD_LOCAL struct thread *current_thread;
extern struct thread *threads;

#define EACH_THREAD(each) for (struct thread * (each) = threads; (each); (each) = (each)->next)

bool threads_start(void);

// In a forked child, where the thread that forked has a new id.
void threads_after_fork(void);

// How many forks lie between the first process and this one.
unsigned threads_get_fork_depth(void);

// Attaches the calling thread, which must not be attached. Null if memory has run out.
struct thread *thread_add_self(void);

void thread_detach(void);

// Under the heap lock: adds a record that belongs to no native thread, and is always blocked. Null
// if memory has run out.
struct thread *thread_add_unbound(void);

// For a thread that has ended, or was left behind by a fork.
void thread_remove(struct thread *thread);

// The calling thread's allocator, or null if its table does not reach that far.
static inline struct allocator *get_own_allocator(size_t index) {
  size_t offset = index * sizeof(struct allocator);
  return offset < tine_cursors_.size_bytes ? (struct allocator *)(tine_cursors_.cursors + offset)
                                           : nullptr;
}

// Tells the inline allocation paths where the calling thread's cursors now are.
void thread_publish_cursors(void);

// Until they are published again, each of the thread's allocations takes the heap lock.
void thread_hide_cursors(void);

// Calls `function` with the caller's registers saved on the stack and stack_pointer set.
void *thread_call_with_context_saved(void *(*function)(void *), void *argument);

// On an attached thread, without the lock.
void *thread_call_blocked(void *(*function)(void *), void *argument);
void *thread_call_unblocked(void *(*function)(void *), void *argument);

size_t threads_count_attached(void);

// A suspended thread may own a lock that pthread_create needs.
bool threads_any_is_suspended(void);

// Over all threads, past and present. The first needs no lock.
uint64_t threads_get_allocated_bytes(void);
uint64_t threads_get_freed_bytes(void);

// The bytes allocated plus the unused part of every cursor's run, without visiting each cursor.
uint64_t threads_get_claimed_bytes(void);
