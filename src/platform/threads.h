// Threads as the kernel and libc see them: their stacks, and the collector's own threads.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "support/basics.h"

struct os_stack {
  struct range range;
  bool grows_on_demand; // The first thread's. Its range is the part that has been seen mapped.
};

// The calling thread's own stack, even while it runs on another. It may call malloc.
[[nodiscard]] bool os_get_thread_stack(struct os_stack *stack);

// Whether `pointer` lies in the stack, which is first extended if it has grown that far.
bool os_stack_contains(struct os_stack *stack, uintptr_t pointer);

// Visits all of the stack that is readable. The program may have put guard pages in it.
void os_stack_each_readable(struct os_stack *stack, void (*visit)(struct range, void *),
                            void *context);

// The signal stack that the calling thread is running on, or an empty range.
struct range os_get_signal_stack(void);

// A thread of the collector's own, with every signal blocked.
struct os_thread {
  pthread_t handle;
  pid_t id;
  void (*function)(void *);
  void *argument;
};

// It may call malloc.
[[nodiscard]] bool os_start_thread(struct os_thread *thread, void (*function)(void *),
                                   void *argument);

// Returns once the kernel no longer counts the thread, so that unshare and setns succeed.
void os_join_thread(struct os_thread *thread);

// For a thread that will not be joined.
void os_detach_thread(struct os_thread *thread);
