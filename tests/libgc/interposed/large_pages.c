// Write tracking where a page is larger than a heap block. This program makes the kernel's calls
// behave as they do with 64 KiB pages: addresses are aligned, and others fail with EINVAL.
#include <errno.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../support/tree.h"

#define TINE_NO_THREAD_WRAPPERS
#include "../../../include/tine.h"

constexpr size_t PAGE_BYTES = 64 * 1024;
constexpr unsigned SCAN_REQUEST_TYPE = 'f';

static size_t scan_count;

int getpagesize(void) {
  return PAGE_BYTES;
}

// The parameters have the names that libc declares.
void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset) {
  len = (len + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
  if (!addr) {
    uintptr_t reserved = (uintptr_t)syscall(SYS_mmap, 0, len + PAGE_BYTES, PROT_NONE,
                                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    addr = (void *)((reserved + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES);
    flags |= MAP_FIXED;
  }
  return (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}

// A write anywhere in a page marks all of it.
static int widen_regions(uint64_t (*regions)[3], int count) {
  for (int i = 0; i < count; i++) {
    regions[i][0] -= regions[i][0] % PAGE_BYTES;
    regions[i][1] += -regions[i][1] % PAGE_BYTES;
    if (i && regions[i][0] < regions[i - 1][1]) regions[i][0] = regions[i - 1][1];
  }
  int kept_count = 0;
  for (int i = 0; i < count; i++)
    if (regions[i][0] < regions[i][1]) memmove(regions[kept_count++], regions[i], sizeof *regions);
  return kept_count;
}

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  uint64_t *fields = va_arg(arguments, uint64_t *);
  va_end(arguments);
  bool is_scan = _IOC_TYPE(request) == SCAN_REQUEST_TYPE;
  bool has_range = request == UFFDIO_WRITEPROTECT || request == UFFDIO_REGISTER;
  if ((is_scan && fields[2] % PAGE_BYTES) || (has_range && (fields[0] | fields[1]) % PAGE_BYTES))
    return errno = EINVAL, -1;
  int result = (int)syscall(SYS_ioctl, fd, request, fields);
  if (!is_scan || result < 0) return result;
  scan_count++;
  fields[4] += -fields[4] % PAGE_BYTES;
  return widen_regions((void *)fields[5], result);
}

CASE(tracking_stays_on, .environment = "TINE_YOUNG_SIZE=1m") {
  case_skip_if_emulated("qemu-user has no userfaultfd");
  GC_INIT();
  void **tree = build_tree(LARGE_TREE_DEPTH);
  tine_stats before, after;
  tine_get_stats(&before, sizeof before);
  size_t first_scan_count = scan_count;
  exercise_collector(tree);
  tine_get_stats(&after, sizeof after);
  assert_true(after.kernel_tracking);
  assert_true(scan_count - first_scan_count >= after.young_collections - before.young_collections);
}
