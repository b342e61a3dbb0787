#include "mutator/thread.h"

#include <pthread.h>
#include <unistd.h>

#include "mutator/embedder_hooks.h"
#include "mutator/heap_lock.h"
#include "mutator/world.h"
#include "platform/cpu.h"
#include "platform/pinned_memory.h"
#include "platform/sandbox.h"
#include "platform/tools.h"
#include "support/arena.h"
#include "support/report.h"
#include "support/settings.h"

// Other keys' destructors may still use objects, so a thread detaches only in a later round of
// them.
constexpr int EXIT_ROUNDS = 3;

// Empty cursors for the untyped fast paths, which then need not ask whether the thread is attached.
static const struct allocator no_allocators[TYPE_BYTES * SIZE_CLASS_COUNT + FINE_CLASSES + 2];

THREAD_LOCAL tine_cursor_table tine_cursors_ = {(char *)no_allocators, 0};
THREAD_LOCAL struct thread *current_thread;
struct thread *threads;

static struct thread *free_threads;
static unsigned fork_depth;
static pthread_key_t exit_key;
static uint64_t detached_allocated_bytes, detached_freed_bytes;

static void on_thread_exit(void *thread) {
  if (current_thread && !current_thread->exit_rounds && embedder.on_thread_finish)
    embedder.on_thread_finish();
  if (current_thread && ++current_thread->exit_rounds < EXIT_ROUNDS)
    pthread_setspecific(exit_key, thread);
  else
    thread_detach();
}

bool threads_start(void) {
  return pthread_key_create(&exit_key, on_thread_exit) == 0;
}

// gettid is a system call, so its result is cached until the next fork.
static pid_t get_own_thread_id(void) {
  static THREAD_LOCAL pid_t id;
  static THREAD_LOCAL unsigned cached_fork_depth;
  if (!id || cached_fork_depth != fork_depth) id = gettid();
  cached_fork_depth = fork_depth;
  return id;
}

void threads_after_fork(void) {
  fork_depth++;
}

unsigned threads_get_fork_depth(void) {
  return fork_depth;
}

static struct thread *add_thread(struct os_stack stack) {
  HOLD_HEAP_LOCK;
  struct thread *thread = free_threads ? free_threads : arena_allocate(sizeof *thread);
  if (!thread) return nullptr;
  free_threads = thread->next;
  *thread = (struct thread){.allocators = {.allocators = thread->allocators.allocators},
                            .next = threads,
                            .id = get_own_thread_id(),
                            .handle = pthread_self(),
                            .thread_pointer = cpu_get_thread_pointer(),
                            .stack = stack,
                            .own_fake_stack = tools_get_fake_stack()};
  world_register_thread(!threads);
  if (threads) threads->previous = thread;
  threads = current_thread = thread;
  thread_publish_cursors();
  return thread;
}

struct thread *thread_add_unbound(void) {
  ASSERT_HEAP_LOCKED();
  struct thread *thread = arena_allocate(sizeof *thread);
  if (!thread) return nullptr;
  *thread = (struct thread){.next = threads, .blocked = true};
  if (threads) threads->previous = thread;
  return threads = thread;
}

struct thread *thread_add_self(void) {
  // Cached, because some threads attach anew for each call into a runtime.
  static THREAD_LOCAL struct os_stack stack;
  struct thread *thread =
      stack.range.end || os_get_thread_stack(&stack) ? add_thread(stack) : nullptr;
  if (thread && pthread_setspecific(exit_key, thread) == 0) return thread;
  thread_detach();
  report_error("out of memory while attaching a thread");
  return nullptr;
}

void thread_remove(struct thread *thread) {
  allocators_retire(&thread->allocators);
  detached_allocated_bytes += thread->allocators.allocated_bytes;
  detached_freed_bytes += thread->allocators.freed_bytes;
  *(thread->previous ? &thread->previous->next : &threads) = thread->next;
  if (thread->next) thread->next->previous = thread->previous;
  thread->next = free_threads;
  free_threads = thread;
}

void thread_detach(void) {
  if (!current_thread) return;
  HOLD_HEAP_LOCK;
  world_unregister_thread();
  thread_remove(current_thread);
  current_thread = nullptr;
  thread_hide_cursors();
}

void thread_hide_cursors(void) {
  tine_cursors_ = (tine_cursor_table){(char *)no_allocators, 0};
}

void thread_publish_cursors(void) {
  const struct vector *allocators = &current_thread->allocators.allocators;
  if (allocators->count)
    tine_cursors_ = (tine_cursor_table){allocators->items, allocators->capacity_bytes};
}

READS_ANY_MEMORY NOINLINE void *thread_call_with_context_saved(void *(*function)(void *),
                                                               void *argument) {
  struct cpu_registers registers;
  cpu_save_registers(&registers);
  current_thread->stack_pointer = cpu_get_stack_pointer();
  current_thread->signal_stack = (struct range){};
  current_thread->fake_stack = tools_get_fake_stack();
  void *result = function(argument);
  __asm__ volatile("" : : "m"(registers)); // The frame must outlast the call.
  return result;
}

struct call {
  void *(*function)(void *);
  void *argument;
};

static void unblock(void) {
  HOLD_HEAP_LOCK;
  while (current_thread && current_thread->is_suspended) {
    unlock_heap();
    futex_wait(&current_thread->is_suspended, true, 0);
    lock_heap();
  }
  if (current_thread) current_thread->blocked = false;
}

// The lock was taken before the context was saved, so that no pause overwrites it in between.
static void *run_blocked(void *context) {
  const struct call *call = context;
  if (pinned_memory_needs_thread_probes() && settings.kernel_tracking && threads->next &&
      sandbox_get_level() == SANDBOX_NONE)
    pinned_memory_probe_thread();
  current_thread->blocked = true;
  unlock_heap();
  void *result = call->function(call->argument);
  unblock();
  return result;
}

void *thread_call_blocked(void *(*function)(void *), void *argument) {
  if (current_thread->blocked) return function(argument);
  lock_heap();
  return thread_call_with_context_saved(run_blocked, &(struct call){function, argument});
}

void *thread_call_unblocked(void *(*function)(void *), void *argument) {
  struct thread *thread = current_thread;
  if (!thread->blocked) return function(argument);
  uintptr_t stack_pointer = thread->stack_pointer;
  struct range signal_stack = thread->signal_stack;
  unblock();
  void *result = function(argument);
  HOLD_HEAP_LOCK;
  if (current_thread != thread) return result;
  thread->stack_pointer = stack_pointer;
  thread->signal_stack = signal_stack;
  thread->blocked = true;
  return result;
}

size_t threads_count_attached(void) {
  size_t count = 0;
  EACH_THREAD(thread) count++;
  return count;
}

bool threads_any_is_suspended(void) {
  EACH_THREAD(thread)
    if (thread->is_suspended) return true;
  return false;
}

uint64_t threads_get_claimed_bytes(void) {
  ASSERT_HEAP_LOCKED();
  uint64_t total = detached_allocated_bytes;
  EACH_THREAD(thread) total += LOAD_RELAXED(thread->allocators.allocated_bytes);
  return total;
}

// The calling thread may read its own allocators at any time. If another attaches meanwhile, the
// sum is as of just before that.
READS_ANY_MEMORY uint64_t threads_get_allocated_bytes(void) {
  const struct thread *own = current_thread;
  if (LIKELY(own && LOAD_RELAXED(threads) == own && !LOAD_RELAXED(own->next)))
    return LOAD_RELAXED(detached_allocated_bytes) +
           allocators_get_allocated_bytes(&own->allocators);
  HOLD_HEAP_LOCK;
  uint64_t total = detached_allocated_bytes;
  EACH_THREAD(thread) total += allocators_get_allocated_bytes(&thread->allocators);
  return total;
}

uint64_t threads_get_freed_bytes(void) {
  uint64_t total = detached_freed_bytes;
  EACH_THREAD(thread) total += LOAD_RELAXED(thread->allocators.freed_bytes);
  return total;
}
