// Where roots begin and end, when limits, guard pages, /proc or a fork make that hard to tell.
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#include "support/support.h"

static void run_on_stack(void *stack, size_t size_bytes, void (*function)(void)) {
  ucontext_t caller, coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size_bytes};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, function, 0);
  assert_int_equal(swapcontext(&caller, &coroutine), 0);
}

static void *map_stack(size_t size_bytes) {
  return mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void assert_locals_are_roots(void) {
  void *slots[BATCH_SIZE];
  assert_kept(fill_with_tracked_objects(slots));
  GC_reachable_here(slots);
}

static void collect_in_handler(int) {
  GC_gcollect();
}

static void *collect_above_guard_page(void *) {
  pthread_attr_t attributes;
  void *stack, *slots[BATCH_SIZE];
  size_t stack_bytes;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &stack, &stack_bytes);
  pthread_attr_destroy(&attributes);
  assert_int_equal(mprotect(stack, (size_t)getpagesize(), PROT_NONE), 0);
  stack_t signal_stack = {.ss_sp = map_stack(MIB), .ss_size = MIB};
  sigaltstack(&signal_stack, nullptr);
  GC_register_altstack(stack, stack_bytes, signal_stack.ss_sp, MIB);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = collect_in_handler, .sa_flags = SA_ONSTACK},
            nullptr);
  struct tracker *tracker = fill_with_tracked_objects(slots);
  raise(SIGUSR1);
  GC_reachable_here(slots);
  sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, nullptr);
  mprotect(stack, (size_t)getpagesize(), PROT_READ | PROT_WRITE);
  return tracker;
}

CASE(a_guard_page_in_the_thread_stack_is_not_read, .tine_only = true) {
  GC_INIT();
  pthread_t thread;
  void *tracker;
  GC_pthread_create(&thread, nullptr, collect_above_guard_page, nullptr);
  GC_pthread_join(thread, &tracker);
  assert_alive(tracker);
}

CASE(an_unlimited_stack_does_not_cover_the_malloc_heap, .tine_only = true) {
  case_skip_if_emulated("the case executes itself");
  const struct rlimit unlimited = {RLIM_INFINITY, RLIM_INFINITY};
  struct rlimit limit;
  getrlimit(RLIMIT_STACK, &limit);
  if (limit.rlim_cur != RLIM_INFINITY) {
    if (setrlimit(RLIMIT_STACK, &unlimited) != 0) case_skip("the stack has a hard limit");
    execl("/proc/self/exe", "libgc_tests", "--case", __func__, nullptr);
  }
  GC_INIT();
  void *stack = malloc(120 * KIB);
  run_on_stack(stack, 120 * KIB, assert_locals_are_roots);
  free(stack);
}

static void exhaust_descriptors_and_collect(void) {
  void *slots[BATCH_SIZE];
  struct tracker *tracker = fill_with_tracked_objects(slots);
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max});
  assert_kept(tracker);
  setrlimit(RLIMIT_NOFILE, &limit);
  GC_reachable_here(slots);
}

CASE(an_unregistered_stack_is_scanned_without_descriptors, .tine_only = true) {
  GC_INIT();
  run_on_stack(map_stack(MIB), MIB, exhaust_descriptors_and_collect);
}

OWN_FRAME static void collect_below_large_frame(struct tracker *tracker) {
  volatile char frame[12 * 1024 * 1024];
  frame[0] = 0;
  assert_kept(tracker);
  frame[1] = frame[0];
}

static void collect_deep_in_stack(void) {
  void *slots[BATCH_SIZE];
  collect_below_large_frame(fill_with_tracked_objects(slots));
  GC_reachable_here(slots);
}

CASE(a_deep_unregistered_stack_is_scanned_to_its_end, .tine_only = true) {
  GC_INIT();
  run_on_stack(map_stack(16 * MIB), 16 * MIB, collect_deep_in_stack);
}

static char **arguments;

[[gnu::constructor]] static void record_arguments(int, char **initial_arguments) {
  arguments = initial_arguments;
}

OWN_FRAME static void replace_argument(struct tracker *tracker) {
  arguments[0] = create_tracked_object(tracker);
}

CASE(the_argument_vector_is_a_root) {
  if (!arguments) case_skip("this libc passes no arguments to a constructor");
  GC_INIT();
  struct tracker *tracker = create_tracker();
  replace_argument(tracker);
  assert_kept(tracker);
}

static bool has_seen_libc;

static int record_module(const char *path, void *, size_t) {
  has_seen_libc |= strstr(path, "libc.so") || strstr(path, "ld-musl");
  return true;
}

static void assert_libc_is_named(void) {
  GC_register_has_static_roots_callback(record_module);
  GC_gcollect();
  assert_true(has_seen_libc);
}

static void *return_argument(void *argument) {
  return argument;
}

CASE(the_child_of_a_threaded_process_knows_library_names) {
  case_skip_if_static();
  GC_set_handle_fork(1);
  GC_INIT();
  join_unknown_thread(start_unknown_thread(return_argument, nullptr));
  run_in_child(assert_libc_is_named);
}
