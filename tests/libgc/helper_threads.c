// The collector's own threads cannot be observed.
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>

#include "support/tree.h"

static void assert_single_threaded(void) {
  // With CLONE_THREAD the call changes nothing, and fails if the process has another thread.
  assert_int_equal(syscall(SYS_unshare, CLONE_THREAD | CLONE_FS), 0);
}

static void collect_without_lasting_threads(void) {
  case_skip_if_emulated("qemu-user has a thread of its own");
  GC_INIT();
  void **tree = build_tree(LARGE_TREE_DEPTH);
  for (unsigned round = 0; round < 3000; round++) {
    for (int i = 0; i < 1000; i++) GC_MALLOC(24);
    if (round % 300 == 0) GC_gcollect();
    assert_single_threaded();
  }
  assert_int_equal(count_nodes(tree), (2 << LARGE_TREE_DEPTH) - 1);
}

CASE(a_program_without_threads_stays_single_threaded) {
  collect_without_lasting_threads();
}

CASE(parallel_markers_end_with_their_pause, .tine_only = true,
     .environment = "TINE_MODE=parallel TINE_THREADS=4") {
  collect_without_lasting_threads();
}

CASE(concurrent_marking_runs_in_slices, .tine_only = true,
     .environment = "TINE_MODE=concurrent TINE_THREADS=2") {
  collect_without_lasting_threads();
}

static void *wait_for_event(void *event) {
  wait_on_semaphore(event);
  return nullptr;
}

static pthread_t start_waiting_thread(sem_t *event) {
  pthread_t thread;
  assert_int_equal(GC_pthread_create(&thread, nullptr, wait_for_event, event), 0);
  return thread;
}

CASE(a_threaded_program_returns_to_its_mount_namespace, .environment = "TINE_MODE=concurrent") {
  case_skip_if_emulated("qemu-user has a thread of its own");
  GC_INIT();
  start_waiting_thread(create_semaphore());
  int original_namespace = open("/proc/self/ns/mnt", O_RDONLY);
  if (unshare(CLONE_NEWNS) != 0) case_skip("unshare(CLONE_NEWNS) needs CAP_SYS_ADMIN");
  void **tree = build_tree(LARGE_TREE_DEPTH);
  for (int round = 0; round < 300; round++) {
    tree[2] = build_tree(12);
    assert_int_equal(setns(original_namespace, CLONE_NEWNS), 0);
  }
}

static void exit_last_thread(void) {
  alarm(60);
  GC_INIT();
  sem_t *event = create_semaphore();
  start_waiting_thread(event);
  void **volatile tree = build_tree(LARGE_TREE_DEPTH);
  for (int round = 0; round < 100; round++) tree[2] = build_tree(12);
  sem_post(event);
  GC_pthread_exit(nullptr);
}

// libgc's own marker threads keep such a process alive.
CASE(the_process_ends_with_its_last_thread, .tine_only = true,
     .environment = "TINE_MODE=concurrent") {
  case_skip_on_musl("musl 1.2.3 deadlocks when the first thread of a forked child exits first");
  run_in_child(exit_last_thread);
}
