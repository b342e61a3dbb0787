// Ways in which the kernel's dirty-page state can be lost, or never be set.
#include <fcntl.h>
#include <liburing.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "seccomp.h"
#include "support/support.h"
#include "support/tracking.h"

enum { HOLDER_BYTES = 64 << 10, SLOTS_BYTES = BATCH_SIZE * sizeof(void *), NOBODY = 65534 };

static void **holder;
static struct tracker *stored;

static void start_with_old_holder(void) {
  GC_INIT();
  holder = GC_malloc(HOLDER_BYTES);
  memset(holder, 0, HOLDER_BYTES);
  collect();
  churn_through_collections(3);
}

static void make_old_holder(void) {
  request_write_tracking();
  start_with_old_holder();
  assert_write_tracking(true);
}

// No collection may come between making the objects and storing them: they must still be young.
static OWN_FRAME void store_young_objects(void) {
  GC_disable();
  stored = fill_with_tracked_objects(holder);
  GC_enable();
}

static void expect_stored_objects_to_live(void) {
  churn_through_collections(3);
  assert_alive(stored);
}

static void expect_all_stores_to_be_seen(void) {
  for (int round = 0; round < 3; round++) {
    if (round > 0) store_young_objects();
    expect_stored_objects_to_live();
  }
}

static void expect_stores_around(void (*operation)(void)) {
  make_old_holder();
  store_young_objects();
  operation();
  expect_all_stores_to_be_seen();
}

static void close_descriptors(void) {
  closefrom(STDERR_FILENO + 1);
}

CASE(program_closes_every_descriptor) {
  expect_stores_around(close_descriptors);
}

enum { REUSED_DESCRIPTORS = 1000 };

static void reuse_descriptors(void) {
  close_descriptors();
  int file = memfd_create("the program's", 0);
  for (int number = file + 1; number < REUSED_DESCRIPTORS; number++) dup2(file, number);
}

static void expect_descriptors_untouched(void) {
  for (int number = STDERR_FILENO + 1; number < REUSED_DESCRIPTORS; number++) {
    assert_int_equal(fcntl(number, F_GETFD), 0);
    assert_int_equal(lseek(number, 0, SEEK_END), 0);
  }
}

CASE(program_takes_over_the_descriptor_numbers) {
  expect_stores_around(reuse_descriptors);
  expect_descriptors_untouched();
  run_in_child(expect_descriptors_untouched);
}

static void collect_in_child(void) {
  run_in_child(expect_all_stores_to_be_seen);
}

static void expect_stores_in_both_processes(void) {
  store_young_objects();
  collect_in_child();
  expect_all_stores_to_be_seen();
}

CASE(stores_before_a_fork_count_in_both_processes) {
  expect_stores_around(collect_in_child);
}

static void collect_in_raw_child(void) {
  pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (child == 0) {
    expect_all_stores_to_be_seen();
    _exit(EXIT_SUCCESS);
  }
  expect_success(child);
}

CASE(stores_before_a_raw_fork_count_in_both_processes, .tine_only = true) {
  expect_stores_around(collect_in_raw_child);
}

static void store_at_once(void) {
  store_young_objects();
  expect_stored_objects_to_live();
  assert_write_tracking(true);
}

CASE(first_stores_of_a_child_count) {
  make_old_holder();
  run_in_child(store_at_once);
}

static void change_user(void) {
  assert_int_equal(setuid(NOBODY), 0);
}

static void change_user_and_fork(void) {
  change_user();
  collect_in_child();
}

CASE(program_changes_its_user) {
  if (geteuid() != 0) case_skip("only root can change its user");
  expect_stores_around(change_user_and_fork);
}

CASE(program_changes_its_user_before_starting_the_collector) {
  if (geteuid() != 0) case_skip("only root can change its user");
  request_write_tracking();
  change_user();
  start_with_old_holder();
  assert_write_tracking(true);
  expect_stores_in_both_processes();
}

static void refuse_system_call(unsigned system_call) {
  if (!seccomp_refuse(system_call)) case_skip("seccomp filters are not available");
}

CASE(filter_refuses_userfaultfd_from_the_start) {
  request_write_tracking();
  refuse_system_call(SYS_userfaultfd);
  start_with_old_holder();
  assert_write_tracking(false);
  expect_stores_in_both_processes();
}

static void refuse_userfaultfd_and_fork(void) {
  refuse_system_call(SYS_userfaultfd);
  collect_in_child();
}

CASE(filter_refuses_userfaultfd_to_a_child) {
  expect_stores_around(refuse_userfaultfd_and_fork);
}

static void refuse_ioctl(void) {
  refuse_system_call(SYS_ioctl);
}

CASE(filter_starts_to_refuse_ioctl) {
  expect_stores_around(refuse_ioctl);
}

// Has the kernel copy pointers to young objects from a file into the old holder.
static OWN_FRAME void expect_kernel_stores_to_be_seen(ssize_t (*read_slots)(int file)) {
  void **pointers = allocate_unscanned_words(BATCH_SIZE);
  int file = memfd_create("pointers", 0);
  GC_disable();
  stored = fill_with_tracked_objects(pointers);
  assert_int_equal(pwrite(file, pointers, SLOTS_BYTES, 0), SLOTS_BYTES);
  assert_int_equal(read_slots(file), SLOTS_BYTES);
  GC_enable();
  expect_stored_objects_to_live();
  free(pointers);
}

static ssize_t read_plainly(int file) {
  return read(file, holder, SLOTS_BYTES);
}

CASE(read_fills_an_old_object) {
  make_old_holder();
  expect_kernel_stores_to_be_seen(read_plainly);
}

static struct io_uring ring;

static void pin_holder(void) {
  struct iovec buffer = {holder, HOLDER_BYTES};
  if (io_uring_queue_init(1, &ring, 0) || io_uring_register_buffers(&ring, &buffer, 1))
    case_skip("io_uring is not available");
  churn_through_collections(3);
}

static ssize_t read_into_pinned_pages(int file) {
  io_uring_prep_read_fixed(io_uring_get_sqe(&ring), file, holder, SLOTS_BYTES, 0, 0);
  assert_int_equal(io_uring_submit(&ring), 1);
  struct io_uring_cqe *completion = nullptr;
  assert_int_equal(io_uring_wait_cqe(&ring, &completion), 0);
  ssize_t result = completion->res;
  io_uring_cqe_seen(&ring, completion);
  return result;
}

CASE(io_uring_fills_a_fixed_buffer) {
  make_old_holder();
  pin_holder();
  expect_kernel_stores_to_be_seen(read_into_pinned_pages);
}

// The kernel accounts for root's pinned pages in another way.
CASE(io_uring_fills_a_fixed_buffer_of_an_ordinary_user) {
  if (geteuid() == 0) change_user();
  assert_int_equal(prctl(PR_SET_DUMPABLE, 1), 0);
  io_uring_fills_a_fixed_buffer();
}

static ssize_t read_and_unpin(int file) {
  ssize_t result = read_into_pinned_pages(file);
  assert_int_equal(io_uring_unregister_buffers(&ring), 0);
  return result;
}

CASE(io_uring_buffer_is_unpinned_before_the_next_collection) {
  make_old_holder();
  pin_holder();
  expect_kernel_stores_to_be_seen(read_and_unpin);
}
