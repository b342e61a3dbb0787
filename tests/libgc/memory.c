// Memory stays bounded, and is decommitted.
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "support/support.h"

// Serves small requests, with no explicit collection, until RSS is at most `goal_bytes`.
static void assert_slow_allocation_shrinks_heap_below(size_t goal_bytes) {
  enum { MAX_REQUEST_COUNT = 3000 };
  scrub_stack();
  for (int i = 0; i < MAX_REQUEST_COUNT && read_resident_bytes() > goal_bytes; i++) {
    churn_bytes(80 * KIB);
    usleep(10000);
  }
  assert_in_range(read_resident_bytes(), 0, goal_bytes);
}

enum { STRING_BYTES = 90 };

static char *kept[BATCH_SIZE];

static OWN_FRAME void allocate_strings_and_keep_batch(size_t count, size_t size_bytes) {
  char **all = GC_malloc(count * sizeof *all);
  for (size_t i = 0; i < count; i++) all[i] = memset(GC_malloc_atomic(size_bytes), 'x', size_bytes);
  for (size_t i = 0; i < BATCH_SIZE && size_bytes == STRING_BYTES; i++)
    kept[i] = all[count / BATCH_SIZE * i];
  assert_true(read_resident_bytes() > count * size_bytes);
  explicit_bzero(all, count * sizeof *all);
}

CASE(spike_is_decommitted_although_a_few_objects_survive, .tine_only = true) {
  case_skip_if_sanitized("the sanitizer's own memory is half of the goal");
  GC_INIT();
  allocate_strings_and_keep_batch(2000000, STRING_BYTES);
  assert_slow_allocation_shrinks_heap_below(32 * MIB);
  for (size_t i = 0; i < BATCH_SIZE; i++) assert_filled(kept[i], 'x', STRING_BYTES);
}

CASE(dropped_gibibyte_is_decommitted_and_the_statistics_agree, .tine_only = true) {
  GC_INIT();
  allocate_strings_and_keep_batch(GIB / MIB, MIB);
  assert_true(GC_get_heap_size() >= GIB);
  assert_slow_allocation_shrinks_heap_below(48 * MIB);
  assert_in_range(GC_get_heap_size(), 0, read_resident_bytes() + 16 * MIB);
}

CASE(unmapping_collection_decommits_immediately, .tine_only = true) {
  GC_INIT();
  allocate_strings_and_keep_batch(1000000, STRING_BYTES);
  scrub_stack();
  GC_gcollect_and_unmap();
  assert_in_range(read_resident_bytes(), 0, 24 * MIB);
}

static OWN_FRAME void double_a_buffer(void) {
  char *buffer = GC_malloc_atomic(MIB);
  *buffer = 'b';
  for (size_t size_bytes = 2 * MIB; size_bytes <= 512 * MIB; size_bytes *= 2) {
    buffer = GC_realloc(buffer, size_bytes);
    assert_true(buffer && *buffer == 'b');
    buffer[size_bytes - 1] = 'e';
  }
}

CASE(doubling_buffer_peaks_no_higher_in_later_rounds, .tine_only = true) {
  GC_INIT();
  size_t early_bytes = 0;
  for (int round = 0; round < 10; round++) {
    double_a_buffer();
    scrub_stack();
    if (round == 1) early_bytes = read_peak_resident_bytes();
  }
  assert_in_range(read_peak_resident_bytes(), 0, early_bytes + 16 * MIB);
}

// A popped node still points at its successor, so one stale word would keep every later node.
CASE(short_queue_stays_small, .tine_only = true) {
  case_skip_if_sanitized("stale words survive in the redzones of the collector's frames");
  static struct node {
    struct node *next;
  } *volatile head, *volatile tail;
  GC_INIT();
  head = tail = GC_malloc(sizeof *head);
  for (size_t pushed = 1; pushed < 50000000; pushed++) {
    tail->next = GC_malloc(sizeof *head);
    tail = tail->next;
    if (pushed >= 10) head = head->next;
  }
  assert_in_range(read_peak_resident_bytes(), 0, 64 * MIB);
}

CASE(very_many_heap_expansions_succeed, .tine_only = true) {
  GC_INIT();
  for (int i = 0; i < 100000; i++) assert_true(GC_expand_hp(4 * KIB));
  assert_kept(fill_with_tracked_objects(kept));
}

static char cgroup[PATH_MAX];

static bool write_number(const char *name, size_t number) {
  int directory = open(cgroup, O_PATH);
  if (directory < 0) return false;
  int file = openat(directory, name, O_WRONLY);
  bool written = file >= 0 && dprintf(file, "%zu", number) > 0;
  close(file);
  close(directory);
  return written;
}

// The new cgroup lies beneath this process's own, whose limits therefore still apply.
static bool make_cgroup(const char *line_start, const char *mount, const char *limit_file) {
  int file = open("/proc/self/cgroup", O_RDONLY);
  const char *own = strstr(read_file_text(file), line_start);
  close(file);
  if (!own) return false;
  own += strlen(line_start);
  (void)snprintf(cgroup, sizeof cgroup, "%s%.*s/tine-test-%d", mount, (int)strcspn(own, "\n"), own,
                 getpid());
  if (mkdir(cgroup, S_IRWXU) != 0) return false;
  if (write_number(limit_file, 256 * MIB)) return true;
  rmdir(cgroup);
  return false;
}

static void make_garbage_in_the_cgroup(void) {
  enum { OBJECT_BYTES = 1000, LIVE = (60 << 20) / OBJECT_BYTES };
  assert_true(write_number("cgroup.procs", getpid()));
  GC_INIT();
  char *other = malloc(100 * MIB);
  explicit_bzero(other, 100 * MIB);
  void **live = GC_malloc(LIVE * sizeof *live);
  for (size_t i = 0; i < 12UL * LIVE; i++)
    live[i % LIVE] = memset(GC_malloc(OBJECT_BYTES), 'g', OBJECT_BYTES);
  assert_in_range(read_peak_resident_bytes(), 160 * MIB, 256 * MIB);
  free(other);
}

static void run_in_cgroup(void (*body)(void)) {
  case_skip_if_sanitized("the sanitizer's own memory fills the cgroup");
  case_skip_if_emulated("the emulator's own memory fills the cgroup");
  if (!make_cgroup(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes") &&
      !make_cgroup("0::", "/sys/fs/cgroup", "memory.max"))
    case_skip("no memory cgroup can be made here");
  int status = wait_for_child(start_child(body));
  assert_int_equal(rmdir(cgroup), 0);
  assert_int_equal(status, 0);
}

CASE(heap_stays_inside_its_cgroup, .tine_only = true, .environment = "GC_FREE_SPACE_DIVISOR=1") {
  run_in_cgroup(make_garbage_in_the_cgroup);
}

static void fill_initial_heap_in_the_cgroup(void) {
  assert_true(write_number("cgroup.procs", getpid()));
  GC_INIT();
  for (size_t i = 0; i < 500000; i++) assert_non_null(GC_malloc(1000));
  assert_in_range(read_peak_resident_bytes(), 96 * MIB, 176 * MIB);
}

CASE(initial_heap_does_not_fill_the_cgroup, .tine_only = true,
     .environment = "GC_INITIAL_HEAP_SIZE=1G") {
  run_in_cgroup(fill_initial_heap_in_the_cgroup);
}
