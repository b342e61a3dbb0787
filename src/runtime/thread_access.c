#include "runtime/thread_access.h"

#include <unistd.h>

#include "mutator/world.h"
#include "platform/cpu.h"
#include "platform/sandbox.h"
#include "trace/roots.h"
#include "trace/worker_pool.h"

struct thread *threads_find(pthread_t handle) {
  ASSERT_HEAP_LOCKED();
  EACH_THREAD(thread)
    if (pthread_equal(thread->handle, handle)) return thread;
  return nullptr;
}

bool thread_is_suspended(const struct thread *thread) {
  return thread->is_suspended;
}

bool thread_is_main(const struct thread *thread) {
  return thread->id == getpid();
}

void threads_each_stopped(void (*visit)(pthread_t handle, void *context), void *context) {
  ASSERT_WORLD_STOPPED();
  EACH_THREAD(thread)
    if (thread != current_thread && !thread->blocked && !thread->is_suspended)
      visit(thread->handle, context);
}

uintptr_t thread_find_native_stack_end(void) {
  struct os_stack stack;
  return os_get_thread_stack(&stack) ? stack.range.end : 0;
}

uintptr_t thread_get_stack_end(const struct thread *thread) {
  if (thread->switched_stack_end_variable) return *thread->switched_stack_end_variable;
  return thread->switched_stack_end ? thread->switched_stack_end : thread->stack.range.end;
}

void thread_set_stack_end(struct thread *thread, uintptr_t end) {
  thread->switched_stack_end = end;
}

void thread_bind_stack_end(struct thread *thread, const volatile uintptr_t *variable) {
  thread->switched_stack_end_variable = variable;
}

bool thread_has_bound_stack_end(const struct thread *thread) {
  return thread->switched_stack_end_variable != nullptr;
}

void threads_push_corrected_stacks(void (*correct)(void **stack_pointer, void *handle)) {
  ASSERT_WORLD_STOPPED();
  EACH_THREAD(thread) {
    void *pointer = (void *)thread->stack_pointer;
    correct(&pointer, (void *)thread->handle);
    if ((uintptr_t)pointer != thread->stack_pointer &&
        os_stack_contains(&thread->stack, (uintptr_t)pointer))
      roots_push((struct range){(uintptr_t)pointer, thread->stack.range.end}, true);
  }
}

uint64_t thread_get_allocated_bytes(void) {
  if (!current_thread) return 0;
  defer_stops();
  uint64_t size_bytes = allocators_get_allocated_bytes(&current_thread->allocators);
  allow_stops();
  return size_bytes;
}

void thread_record_allocated(struct thread *thread, size_t size_bytes) {
  __atomic_add_fetch(&thread->allocators.allocated_bytes, size_bytes, __ATOMIC_RELAXED);
}

void thread_record_freed(struct thread *thread, size_t size_bytes) {
  __atomic_add_fetch(&thread->allocators.freed_bytes, size_bytes, __ATOMIC_RELAXED);
}

ptrdiff_t thread_get_cursor_table_offset(void) {
  return (ptrdiff_t)((uintptr_t)&tine_cursors_ - cpu_get_thread_pointer());
}

unsigned threads_permit_markers(void) {
  unsigned helper_count = worker_pool_get_limit() - 1;
  if (helper_count) sandbox_record_thread_creation();
  return helper_count;
}
