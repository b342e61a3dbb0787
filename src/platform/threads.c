#include "platform/threads.h"

#include <signal.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "platform/cpu.h"
#include "platform/lock.h"
#include "platform/memory.h"
#include "platform/signals.h"

constexpr size_t MAX_STACK_GROWTH_BYTES = 1024 * MIB; // Bounds a scan that nothing else stops.
constexpr size_t THREAD_STACK_BYTES = 1 * MIB;        // Trace functions run on these threads.
constexpr unsigned EXIT_SPIN_COUNT = 200;

// The kernel puts AT_RANDOM's bytes above the argument and environment vectors. As in libgc, those
// vectors are roots.
static struct os_stack get_first_stack(void) {
  uintptr_t top = round_down(getauxval(AT_RANDOM), WORD_BYTES);
  return (struct os_stack){{round_down(top, mapping_get_page_bytes()), top}, true};
}

bool os_get_thread_stack(struct os_stack *stack) {
  // For the first thread libc would parse /proc/self/maps, which is slow and may not be mounted.
  // In a forked child, the first thread may be running on the stack of a later one.
  static uintptr_t first_thread_pointer;
  bool is_leader = gettid() == getpid();
  *stack = get_first_stack();
  if (is_leader && os_stack_contains(stack, cpu_get_stack_pointer()))
    STORE_RELAXED(first_thread_pointer, cpu_get_thread_pointer());
  if (is_leader && LOAD_RELAXED(first_thread_pointer) == cpu_get_thread_pointer()) return true;
  pthread_attr_t attributes;
  void *lowest;
  size_t size_bytes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return false;
  pthread_attr_getstack(&attributes, &lowest, &size_bytes);
  pthread_attr_destroy(&attributes);
  struct range range = {(uintptr_t)lowest, (uintptr_t)lowest + size_bytes};
  if (!range_contains(range, stack->range.start - 1) &&
      !range_contains(stack->range, range.end - 1))
    *stack = (struct os_stack){range, false};
  return true;
}

// Reading a page below the stack would grow it, so that page must be mapped already.
static bool extend_by_page(struct os_stack *stack) {
  uintptr_t page = stack->range.start - mapping_get_page_bytes();
  if (!stack->grows_on_demand || !memory_is_page_mapped(page) ||
      !memory_is_readable((struct range){page, page + 1}))
    return false;
  stack->range.start = page;
  return true;
}

bool os_stack_contains(struct os_stack *stack, uintptr_t pointer) {
  while (pointer < stack->range.start && extend_by_page(stack)) continue;
  return range_contains(stack->range, pointer);
}

void os_stack_each_readable(struct os_stack *stack, void (*visit)(struct range, void *),
                            void *context) {
  os_stack_contains(stack, saturating_subtract(stack->range.start, MAX_STACK_GROWTH_BYTES));
  for (struct range rest = stack->range; rest.start < rest.end;) {
    uintptr_t end = memory_find_readable_end(rest);
    if (end > rest.start) visit((struct range){rest.start, end}, context);
    rest.start = round_down(end, mapping_get_page_bytes()) + mapping_get_page_bytes();
  }
}

struct range os_get_signal_stack(void) {
  stack_t stack;
  if (sigaltstack(nullptr, &stack) != 0 || !(stack.ss_flags & SS_ONSTACK)) return (struct range){};
  return (struct range){(uintptr_t)stack.ss_sp, (uintptr_t)stack.ss_sp + stack.ss_size};
}

static void *run_thread(void *context) {
  struct os_thread *thread = context;
  thread->id = gettid();
  thread->function(thread->argument);
  return nullptr;
}

bool os_start_thread(struct os_thread *thread, void (*function)(void *), void *argument) {
  *thread = (struct os_thread){.function = function, .argument = argument};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
  sigset_t all_signals, previous_mask;
  sigfillset(&all_signals);
  pthread_sigmask(SIG_SETMASK, &all_signals, &previous_mask);
  bool has_started = pthread_create(&thread->handle, &attributes, run_thread, thread) == 0;
  pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
  pthread_attr_destroy(&attributes);
  return has_started;
}

void os_detach_thread(struct os_thread *thread) {
  pthread_detach(thread->handle);
}

// pthread_join returns early in the thread's exit, while it still shares the process's state.
void os_join_thread(struct os_thread *thread) {
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  pthread_join(thread->handle, nullptr);
  pthread_setcancelstate(cancel_state, nullptr);
  pid_t process = getpid();
  for (unsigned attempt = 0; signal_send(process, thread->id, 0) == 0; attempt++)
    if (attempt >= EXIT_SPIN_COUNT) futex_wait(&(uint32_t){0}, 0, 20 * MICROSECOND_NS);
  // The kernel frees the id and then unlinks the thread, both under the lock that this call takes.
  sigaction(SIGUSR1, nullptr, &(struct sigaction){});
}
