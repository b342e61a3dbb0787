// Write tracking after setuid, and beside an io_uring that /proc does not show.
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "support/tree.h"

// The drop-in exports tine.h too.
#define TINE_NO_THREAD_WRAPPERS
#include "../../include/tine.h"

#define MINOR_COLLECTIONS .tine_only = true, .environment = "TINE_YOUNG_SIZE=1m"

static bool is_tracking_writes(void) {
  tine_stats stats;
  tine_get_stats(&stats, sizeof stats);
  return stats.kernel_tracking;
}

static void require_root(void) {
  case_skip_if_emulated("qemu-user has no userfaultfd");
  if (geteuid() != 0) case_skip("the case needs root");
}

static void drop_privileges(void) {
  assert_int_equal(setgid(65534), 0);
  assert_int_equal(setuid(65534), 0);
}

static void assert_tracking_works(void) {
  exercise_collector(build_tree(LARGE_TREE_DEPTH));
  assert_true(is_tracking_writes());
}

CASE(tracking_survives_setuid, MINOR_COLLECTIONS) {
  require_root();
  case_skip_if_sanitized("LeakSanitizer cannot attach after setuid");
  GC_INIT();
  drop_privileges();
  assert_tracking_works();
}

CASE(setuid_may_precede_start_up, MINOR_COLLECTIONS) {
  require_root();
  case_skip_if_sanitized("LeakSanitizer cannot attach after setuid");
  drop_privileges();
  GC_INIT();
  assert_tracking_works();
}

static void drop_privileges_and_track(void) {
  drop_privileges();
  assert_tracking_works();
}

CASE(a_worker_may_drop_its_privileges, MINOR_COLLECTIONS) {
  require_root();
  case_skip_if_sanitized("LeakSanitizer cannot attach after setuid");
  GC_INIT();
  run_in_child(drop_privileges_and_track);
}

// Newer than the installed headers.
constexpr unsigned SETUP_NO_MMAP = 1 << 14;
constexpr unsigned SETUP_REGISTERED_FD_ONLY = 1 << 15;
constexpr unsigned REGISTER_USE_REGISTERED_RING = 1U << 31;
constexpr size_t USER_ADDRESS_OFFSET = 32; // In io_sqring_offsets and io_cqring_offsets.

struct ring {
  struct io_uring_params parameters;
  int descriptor;
  struct io_uring_sqe *entries;
  char *queues;
};

// io_uring_setup fails with EINVAL unless the caller's memory is page-aligned.
static void *map_page(void) {
  void *page = mmap(nullptr, (size_t)getpagesize(), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_ptr_not_equal(page, MAP_FAILED);
  return page;
}

static struct ring open_unmapped_ring(unsigned flags) {
  struct ring ring = {.parameters.flags = SETUP_NO_MMAP | flags};
  ring.entries = map_page();
  ring.queues = map_page();
  memcpy((char *)&ring.parameters.sq_off + USER_ADDRESS_OFFSET, &ring.entries, sizeof(void *));
  memcpy((char *)&ring.parameters.cq_off + USER_ADDRESS_OFFSET, &ring.queues, sizeof(void *));
  ring.descriptor = (int)syscall(SYS_io_uring_setup, 1, &ring.parameters);
  if (ring.descriptor < 0) case_skip("IORING_SETUP_NO_MMAP is unavailable");
  return ring;
}

OWN_FRAME static struct tracker *read_references_into(struct ring *ring, void **buffer,
                                                      unsigned flags) {
  void *slots[BATCH_SIZE];
  int pipe_ends[2];
  struct tracker *tracker = fill_with_tracked_objects(slots);
  assert_int_equal(pipe(pipe_ends), 0);
  assert_int_equal(write(pipe_ends[1], slots, sizeof slots), sizeof slots);
  *ring->entries = (struct io_uring_sqe){.opcode = IORING_OP_READ_FIXED,
                                         .fd = pipe_ends[0],
                                         .addr = (uintptr_t)buffer,
                                         .len = sizeof slots};
  ++*(volatile unsigned *)(ring->queues + ring->parameters.sq_off.tail);
  assert_int_equal(syscall(SYS_io_uring_enter, ring->descriptor, 1, 1,
                           IORING_ENTER_GETEVENTS | (flags ? IORING_ENTER_REGISTERED_RING : 0),
                           nullptr, 0),
                   1);
  assert_memory_equal(buffer, slots, sizeof slots);
  explicit_bzero(slots, sizeof slots);
  return tracker;
}

static void read_references_through_ring(unsigned flags) {
  require_root();
  GC_INIT();
  void **buffer = GC_MALLOC(MIB);
  churn_through_collections(4);
  assert_true(is_tracking_writes());
  struct ring ring = open_unmapped_ring(flags);
  assert_int_equal(syscall(SYS_io_uring_register, ring.descriptor,
                           IORING_REGISTER_BUFFERS | (flags ? REGISTER_USE_REGISTERED_RING : 0),
                           &(struct iovec){buffer, MIB}, 1),
                   0);
  churn_through_collections(4);
  struct tracker *tracker = read_references_into(&ring, buffer, flags);
  scrub_stack();
  churn_through_collections(4);
  assert_alive(tracker);
  GC_reachable_here(buffer);
}

CASE(a_ring_without_a_mapping_is_found, MINOR_COLLECTIONS) {
  read_references_through_ring(0);
}

CASE(a_ring_without_a_descriptor_is_found, MINOR_COLLECTIONS) {
  read_references_through_ring(SETUP_REGISTERED_FD_ONLY);
}
