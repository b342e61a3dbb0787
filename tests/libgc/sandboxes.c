// Seccomp filters that kill the process on any system call outside a list.
#include <fcntl.h>
#include <sys/mman.h>

#include "seccomp.h"
#include "support/tree.h"

// docs/deployment.md lists the same calls.
#define ALWAYS_CALLS                                                                               \
  SYS_brk, SYS_clock_gettime, SYS_exit_group, SYS_futex, SYS_getpid, SYS_gettid, SYS_madvise,      \
      SYS_mmap, SYS_mprotect, SYS_munmap, SYS_pread64, SYS_rt_sigaction, SYS_rt_sigprocmask,       \
      SYS_rt_sigreturn, SYS_tgkill, SYS_write
#define START_UP_CALLS                                                                             \
  SYS_close, SYS_fcntl, SYS_fstat, SYS_newfstatat, SYS_openat, SYS_prlimit64, SYS_read,            \
      SYS_sched_getaffinity

static void skip_without_filters(void) {
  case_skip_if_emulated("qemu-user refuses seccomp");
  case_skip_if_sanitized("the sanitizer makes system calls of its own");
}

CASE(a_filter_before_start_up_allows_only_what_libgc_needs) {
  skip_without_filters();
  const unsigned calls[] = {ALWAYS_CALLS, START_UP_CALLS};
  assert_true(seccomp_allow_only(calls, COUNT_OF(calls)));
  GC_INIT();
  exercise_collector(build_tree(LARGE_TREE_DEPTH));
}

CASE(a_filter_that_is_added_later_may_forbid_opening_files) {
  skip_without_filters();
  GC_INIT();
  void **tree = build_tree(LARGE_TREE_DEPTH);
  exercise_collector(tree);
  const unsigned calls[] = {ALWAYS_CALLS};
  assert_true(seccomp_allow_only(calls, COUNT_OF(calls)));
  exercise_collector(tree);
}

static void *exercise_under_own_filter(void *tree) {
  const unsigned calls[] = {ALWAYS_CALLS, SYS_prctl, SYS_exit};
  assert_true(seccomp_allow_only(calls, COUNT_OF(calls)));
  exercise_collector(tree);
  return nullptr;
}

CASE(a_filter_may_apply_to_one_thread, .tine_only = true) {
  skip_without_filters();
  GC_INIT();
  pthread_t thread;
  assert_int_equal(
      GC_pthread_create(&thread, nullptr, exercise_under_own_filter, build_tree(LARGE_TREE_DEPTH)),
      0);
  assert_int_equal(GC_pthread_join(thread, nullptr), 0);
}

static void **inherited_tree ROOT;

static void exercise_in_sandboxed_child(void) {
  const unsigned calls[] = {ALWAYS_CALLS, SYS_getppid};
  assert_true(seccomp_allow_only(calls, COUNT_OF(calls)));
  exercise_collector(inherited_tree);
}

CASE(a_forked_child_may_add_a_filter) {
  skip_without_filters();
  GC_set_handle_fork(1);
  GC_INIT();
  inherited_tree = build_tree(LARGE_TREE_DEPTH);
  run_in_child(exercise_in_sandboxed_child);
}

static void print_settings_under_filter(void) {
  assert_true(seccomp_refuse(SYS_acct));
  setenv("TINE_PRINT_SETTINGS", "1", true);
  GC_INIT();
}

CASE(the_settings_name_the_filter, .tine_only = true, .environment = "TINE_THREADS=auto") {
  skip_without_filters();
  const char *output = capture_output(print_settings_under_filter, 0);
  assert_contains(output, "write tracking   unavailable: a seccomp filter is in force");
  assert_contains(output, "flight recorder  available");
}

CASE(the_user_may_ask_for_calls_under_a_filter, .tine_only = true,
     .environment = "TINE_THREADS=2 TINE_KERNEL_TRACKING=on") {
  skip_without_filters();
  const char *output = capture_output(print_settings_under_filter, 0);
  assert_contains(output, "write tracking   available");
  assert_contains(output, "helper threads   available");
}
