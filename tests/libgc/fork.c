// Process trees: none loses an object, and workers leave inherited pages shared.
#include <dlfcn.h>
#include <link.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "support/support.h"

enum { RECORDS = 1000000, RECORDS_PER_MEMO = RECORDS / BATCH_SIZE };

// A worker's nursery is private memory, and by default it grows when pauses are slow.
#define FIXED_NURSERY "TINE_YOUNG_SIZE=8m"

struct record {
  void *memo;
  size_t id, payload[3];
};

static struct record **records;
static size_t parent_bytes;
static void *slots[BATCH_SIZE];
static struct tracker *inherited;

// Leaves a tenth of the slots free, which a worker's allocator must not use.
static void preload_records(void) {
  GC_INIT();
  records = GC_malloc(RECORDS * sizeof(void *));
  for (size_t i = 0; i < RECORDS; i++) (records[i] = GC_malloc(sizeof(struct record)))->id = i;
  for (size_t i = 0; i < RECORDS; i += 10) records[i] = nullptr;
  collect();
  parent_bytes = read_resident_bytes();
}

static void serve_requests(void) {
  struct tracker *memos = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    records[i * RECORDS_PER_MEMO + 1]->memo = create_tracked_object(memos);
    churn_bytes(MIB);
  }
  assert_alive(memos);
  collect();
  assert_alive(memos);
  for (size_t i = 0; i < RECORDS; i++) assert_true(i % 10 == 0 || records[i]->id == i);
}

static void serve_and_stay_shared(void) {
  serve_requests();
  assert_in_range(read_private_dirty_bytes(), 0, parent_bytes * 3 / 10);
}

CASE(worker_keeps_its_sharing, .tine_only = true, .environment = FIXED_NURSERY) {
  preload_records();
  run_in_child(serve_and_stay_shared);
}

CASE(worker_keeps_its_sharing_without_kernel_tracking, .tine_only = true,
     .environment = FIXED_NURSERY " TINE_KERNEL_TRACKING=0") {
  preload_records();
  run_in_child(serve_and_stay_shared);
}

static void serve_in_little_private_memory(void) {
  serve_requests();
  assert_in_range(read_private_dirty_bytes(), 0, parent_bytes / 5);
}

// A worker that rescanned what it inherited would enlarge its nursery to pay for that.
CASE(worker_without_kernel_tracking_keeps_a_small_nursery, .tine_only = true,
     .environment = "TINE_KERNEL_TRACKING=0") {
  case_skip_if_emulated("pagemap describes the emulator");
  case_skip_if_sanitized("shadow memory is private");
  preload_records();
  run_in_child(serve_in_little_private_memory);
}

OWN_FRAME static struct tracker *store_memos(void) {
  struct tracker *memos = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++)
    records[i * RECORDS_PER_MEMO + 1]->memo = create_tracked_object(memos);
  return memos;
}

// While the grandchild lives, the written pages look as shared as the others.
static void store_and_share_with_a_grandchild(void) {
  churn_through_collections(3);
  struct tracker *memos = store_memos();
  pid_t grandchild = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (grandchild == 0)
    for (;;) pause();
  scrub_stack();
  churn_through_collections(3);
  kill(grandchild, SIGKILL);
  wait_for_child(grandchild);
  assert_alive(memos);
}

CASE(raw_fork_hides_no_write_of_a_worker_without_kernel_tracking, .tine_only = true,
     .environment = "TINE_KERNEL_TRACKING=0") {
  preload_records();
  run_in_child(store_and_share_with_a_grandchild);
}

static void serve_around_a_worker(void) {
  churn_through_collections(2);
  run_in_child(serve_and_stay_shared);
  serve_and_stay_shared();
}

CASE(worker_forks_a_worker, .tine_only = true, .environment = FIXED_NURSERY) {
  preload_records();
  run_in_child(serve_around_a_worker);
}

static sem_t *parent_done;

static void expect_sharing_after_waiting(void) {
  wait_on_semaphore(parent_done);
  assert_in_range(read_private_dirty_bytes(), 0, parent_bytes * 3 / 10);
}

CASE(parent_continues_without_unsharing_its_worker, .tine_only = true) {
  parent_done = create_semaphore();
  preload_records();
  pid_t worker = start_child(expect_sharing_after_waiting);
  serve_requests();
  sem_post(parent_done);
  expect_success(worker);
}

CASE(preparing_a_second_fork_leaves_the_first_worker_shared, .tine_only = true) {
  parent_done = create_semaphore();
  preload_records();
  pid_t workers[2];
  for (size_t i = 0; i < COUNT_OF(workers); i++) {
    GC_gcollect_and_unmap();
    workers[i] = start_child(expect_sharing_after_waiting);
    churn_bytes(4 * MIB);
  }
  for (size_t i = 0; i < COUNT_OF(workers); i++) sem_post(parent_done);
  for (size_t i = 0; i < COUNT_OF(workers); i++) expect_success(workers[i]);
}

// Keeps replacing half of the records, which must reuse the slots of those replaced.
static void expect_inherited_slots_to_be_reused(void) {
  for (size_t round = 0; round < 8; round++)
    for (size_t i = round % 2; i < RECORDS; i += 2)
      (records[i] = GC_malloc(sizeof(struct record)))->id = i;
  for (size_t i = 0; i < RECORDS; i++) assert_true(records[i]->id == i);
  explicit_bzero(records, RECORDS * sizeof(void *));
  for (int i = 0; i < 3; i++) GC_gcollect_and_unmap();
  assert_in_range(read_resident_bytes(), 0, parent_bytes / 2);
}

static void run_as_daemon(void) {
  wait_on_semaphore(parent_done);
  expect_inherited_slots_to_be_reused();
}

static void preload_and_daemonise(void) {
  preload_records();
  start_child(run_as_daemon);
}

CASE(daemon_takes_over_the_heap_of_its_parent, .tine_only = true) {
  parent_done = create_semaphore();
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) case_skip("orphans cannot be waited for");
  run_in_child(preload_and_daemonise);
  sem_post(parent_done);
  int status = -1;
  wait(&status);
  assert_int_equal(status, 0);
}

static void execute_true(void) {
  execlp("true", "true", nullptr);
  abort();
}

CASE(fork_and_exec_leaks_no_memory, .tine_only = true) {
  GC_INIT();
  struct tracker *kept = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    slots[i] = create_tracked_object(kept);
    churn_bytes(MIB);
    run_in_child(execute_true);
  }
  assert_alive(kept);
  assert_in_range(read_peak_resident_bytes(), 0, 48 * MIB);
}

static atomic_size_t finalized;

static void drop_inherited_objects(void) {
  explicit_bzero(slots, sizeof slots);
  assert_collected(inherited);
  GC_invoke_finalizers();
  assert_in_range(finalized, BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
}

CASE(full_collection_in_a_worker_finalizes_inherited_objects) {
  GC_INIT();
  inherited = fill_with_tracked_objects(slots);
  for (size_t i = 0; i < BATCH_SIZE; i++)
    GC_register_finalizer(slots[i], count_finalization, &finalized, nullptr, nullptr);
  collect();
  run_in_child(drop_inherited_objects);
  assert_kept(inherited);
  assert_int_equal(finalized, 0);
}

static void *expect_inherited_objects(void *unused) {
  assert_kept(inherited);
  return unused;
}

static void collect_here_and_in_a_new_thread(void) {
  expect_inherited_objects(nullptr);
  join_thread(start_thread(expect_inherited_objects, nullptr));
}

static void *fork_a_collecting_child(void *unused) {
  run_in_child(collect_here_and_in_a_new_thread);
  return unused;
}

CASE(unknown_thread_forks, .tine_only = true) {
  GC_INIT();
  inherited = fill_with_tracked_objects(slots);
  join_unknown_thread(start_unknown_thread(fork_a_collecting_child, nullptr));
}

static atomic_bool finished;

static void *churn_until_finished(void *unused) {
  while (!finished) churn_bytes(KIB);
  return unused;
}

CASE(fork_is_handled_by_default_while_other_threads_allocate) {
  GC_INIT();
  inherited = fill_with_tracked_objects(slots);
  pthread_t allocator = start_thread(churn_until_finished, nullptr);
  for (int i = 0; i < 3; i++) {
    fork_a_collecting_child(nullptr);
    join_thread(start_thread(fork_a_collecting_child, nullptr));
  }
  finished = true;
  join_thread(allocator);
}

CASE(fork_is_handled_by_explicit_atfork_calls) {
  GC_set_handle_fork(-1);
  GC_INIT();
  struct tracker *tracker = fill_with_tracked_objects(slots);
  GC_atfork_prepare();
  pid_t child = fork();
  child ? GC_atfork_parent() : GC_atfork_child();
  assert_kept(tracker);
  if (child) expect_success(child);
}

// Of the ignored signals, it leaves out 33 and up: glibc takes 33 for itself with the first thread.
static void describe_inheritance(void) {
  execlp("sh", "sh", "-c",
         "ls /proc/self/fd; exec sed -nE '/^(SigBlk|THP_enabled)/p; s/^(SigIgn:.).{8}/\\1/p' "
         "/proc/self/status",
         nullptr);
  abort();
}

CASE(started_program_inherits_nothing_from_the_collector) {
  char *before = strdup(capture_output(describe_inheritance, 0));
  assert_contains(before, "SigBlk");
  preload_records();
  churn_through_collections(2);
  assert_string_equal(capture_output(describe_inheritance, 0), before);
  free(before);
}

static sem_t *may_load, *has_loaded, *may_leave;
static void **late_plugin_data;

static int hold_loader_lock(struct dl_phdr_info *, size_t, void *) {
  sem_post(has_loaded);
  wait_on_semaphore(may_leave);
  return 1;
}

static void *load_late(void *unused) {
  wait_on_semaphore(may_load);
  late_plugin_data = dlsym(dlopen(PLUGIN_PATH, RTLD_NOW), "plugin_data");
  dl_iterate_phdr(hold_loader_lock, nullptr);
  return unused;
}

static void release_loading_thread(void) {
  sem_post(may_load);
  wait_on_semaphore(has_loaded);
}

static void keep_in_late_plugin(void) {
  alarm(20);
  assert_kept(fill_with_tracked_objects(late_plugin_data));
}

CASE(a_library_loads_during_the_fork_and_the_loader_stays_locked, .tine_only = true) {
  case_skip_if_static();
  may_load = create_semaphore(), has_loaded = create_semaphore(), may_leave = create_semaphore();
  pthread_atfork(release_loading_thread, nullptr, nullptr); // Registered first, so it runs last.
  GC_INIT();
  pthread_t thread = start_unknown_thread(load_late, nullptr);
  pid_t child = start_child(keep_in_late_plugin);
  sem_post(may_leave);
  join_thread(thread);
  expect_success(child);
}

static void *last_inherited;

static void *expect_allocation_on_new_page(void *unused) {
  size_t page_bytes = (size_t)getpagesize();
  assert_int_not_equal((uintptr_t)GC_malloc(TRACKED_OBJECT_BYTES) / page_bytes,
                       (uintptr_t)last_inherited / page_bytes);
  return unused;
}

static void expect_new_page_and_collect(void) {
  expect_allocation_on_new_page(nullptr);
  assert_kept(inherited);
}

static void allocate_in_other_thread_first(void) {
  void *volatile held[BATCH_SIZE];
  for (size_t i = 0; i < BATCH_SIZE; i++) held[i] = slots[i];
  explicit_bzero(slots, sizeof slots);
  join_thread(start_unknown_thread(expect_allocation_on_new_page, nullptr));
  expect_allocation_on_new_page(nullptr);
  assert_kept(inherited);
  assert_non_null(held[0]);
}

CASE(child_of_a_small_heap_allocates_in_blocks_of_its_own, .tine_only = true) {
  GC_INIT();
  inherited = fill_with_tracked_objects(slots);
  last_inherited = GC_malloc(TRACKED_OBJECT_BYTES);
  run_in_child(expect_new_page_and_collect);
  run_in_child(allocate_in_other_thread_first);
}

static void register_and_hold_on_stack(void) {
  struct GC_stack_base base;
  assert_int_equal(GC_get_stack_base(&base), GC_SUCCESS);
  assert_int_equal(GC_register_my_thread(&base), GC_SUCCESS);
  void *held[BATCH_SIZE];
  inherited = fill_with_tracked_objects(held);
  join_thread(start_thread(expect_inherited_objects, nullptr));
  GC_reachable_here(held);
}

CASE(thread_that_left_before_the_fork_registers_in_the_child, .tine_only = true) {
  GC_INIT();
  GC_unregister_my_thread();
  run_in_child(register_and_hold_on_stack);
}

static void hold_on_stack_across_raw_fork(bool allocates_first) {
  void *volatile held[BATCH_SIZE];
  for (size_t i = 0; i < BATCH_SIZE; i++) held[i] = slots[i];
  explicit_bzero(slots, sizeof slots);
  pid_t child = _Fork();
  if (child) return expect_success(child);
  if (allocates_first) assert_non_null(GC_malloc(3000));
  join_thread(start_unknown_thread(expect_inherited_objects, nullptr));
  assert_kept(inherited);
  _exit(!held[0]);
}

static void fork_raw_and_allocate(void) {
  hold_on_stack_across_raw_fork(true);
}

static void fork_raw_and_start_a_thread(void) {
  hold_on_stack_across_raw_fork(false);
}

CASE(raw_child_keeps_the_stack_of_the_thread_that_forked, .tine_only = true) {
  case_skip_if_emulated("qemu-user ignores MADV_WIPEONFORK");
  GC_INIT();
  inherited = fill_with_tracked_objects(slots);
  run_in_child(fork_raw_and_allocate);
  run_in_child(fork_raw_and_start_a_thread);
}
