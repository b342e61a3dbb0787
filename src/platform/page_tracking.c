#include "platform/page_tracking.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "format/pagemap_scan.h"
#include "platform/files.h"
#include "platform/memory.h"
#include "platform/sandbox.h"

// From the kernel's interface, which the installed headers may predate.
constexpr uint64_t FEATURE_WP_UNPOPULATED = 1 << 13;
constexpr uint64_t FEATURE_WP_ASYNC = 1 << 15;

constexpr uint64_t PAGEMAP_PRESENT = (uint64_t)1 << 63;
constexpr uint64_t PAGEMAP_EXCLUSIVE = (uint64_t)1 << 56;

constexpr int BATCH_ENTRIES = 512;

static struct owned_file faults, pagemap;

// Kept out of static data, where these addresses would look like references.
static void *get_batch_buffer(void) {
  static void *buffer;
  if (!buffer) buffer = mapping_create(BATCH_ENTRIES * sizeof(struct pagemap_region));
  return buffer;
}

// A page may be larger than the heap's blocks.
static struct range align_to_pages(struct range range) {
  return (struct range){round_down(range.start, mapping_get_page_bytes()),
                        round_up(range.end, mapping_get_page_bytes())};
}

bool write_protection_register(struct range range) {
  struct uffdio_register request = {.range = {range.start, range.end - range.start},
                                    .mode = UFFDIO_REGISTER_MODE_WP};
  return ioctl(faults.descriptor, UFFDIO_REGISTER, &request) == 0;
}

bool write_protection_protect(struct range range, bool protect) {
  range = align_to_pages(range);
  struct uffdio_writeprotect request = {.range = {range.start, range.end - range.start},
                                        .mode = protect ? UFFDIO_WRITEPROTECT_MODE_WP
                                                        : UFFDIO_WRITEPROTECT_MODE_DONTWAKE};
  return ioctl(faults.descriptor, UFFDIO_WRITEPROTECT, &request) == 0;
}

bool write_protection_scan(struct range range, void (*visit)(struct range written)) {
  struct pagemap_region *regions = get_batch_buffer();
  range = align_to_pages(range);
  while (regions && range.start < range.end) {
    // Without the check, a range that is no longer tracked would read as unwritten.
    struct pagemap_scan_request request = {.flags = PAGEMAP_SCAN_CHECK_WPASYNC,
                                           .start = range.start,
                                           .end = range.end,
                                           .category_mask = PAGEMAP_CATEGORY_WRITTEN,
                                           .return_mask = PAGEMAP_CATEGORY_WRITTEN};
    int count = pagemap_scan(pagemap.descriptor, &request, regions, BATCH_ENTRIES);
    if (count < 0 || request.walk_end <= range.start) return false;
    for (int i = 0; i < count; i++) visit((struct range){regions[i].start, regions[i].end});
    range.start = request.walk_end;
  }
  return regions != nullptr;
}

static struct range probe_dirty_range;

static void record_probe_result(struct range written) {
  if (!probe_dirty_range.start) probe_dirty_range.start = written.start;
  probe_dirty_range.end = written.end;
}

// Of three protected pages, exactly the one that is written must be reported.
static bool kernel_reports_writes(void) {
  size_t page_bytes = mapping_get_page_bytes();
  void *mapping = mapping_create(4 * page_bytes);
  if (!mapping) return false;
  volatile char *pages = (char *)round_up((uintptr_t)mapping, page_bytes);
  struct range all = {(uintptr_t)pages, (uintptr_t)pages + 3 * page_bytes};
  pages[0] = pages[page_bytes] = 1;
  bool works = write_protection_register(all) && write_protection_protect(all, true);
  pages[page_bytes] = 2;
  probe_dirty_range = (struct range){0};
  works = works && write_protection_scan(all, record_probe_result) &&
          probe_dirty_range.start == all.start + page_bytes &&
          probe_dirty_range.end == all.end - page_bytes;
  mapping_destroy(mapping, 4 * page_bytes);
  return works;
}

static int get_pagemap_descriptor(void) {
  static pid_t owner; // A fork before the collector starts runs no handler.
  pid_t process = getpid();
  if (owner != process) owned_file_close(&pagemap);
  owner = process;
  return owned_file_open_for_reading(&pagemap, "/proc/thread-self/pagemap");
}

void pages_open_if_privileged(void) {
  if (getauxval(AT_EUID) == 0) get_pagemap_descriptor();
}

const char *write_protection_open(void) {
  static bool is_verified;
  struct uffdio_api api = {.api = UFFD_API, .features = FEATURE_WP_ASYNC | FEATURE_WP_UNPOPULATED};
  const char *failure = nullptr;
  if (!owned_file_adopt(&faults, (int)syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY)))
    failure = "the kernel refuses userfaultfd";
  else if (get_pagemap_descriptor() < 0)
    failure = "/proc/self/pagemap cannot be opened";
  else if (ioctl(faults.descriptor, UFFDIO_API, &api) != 0 ||
           !(is_verified || kernel_reports_writes()))
    failure = "it needs Linux 6.7 on x86-64, or 6.10 on aarch64";
  is_verified |= !failure;
  if (failure) owned_file_close(&faults);
  return failure;
}

bool write_protection_is_intact(void) {
  return owned_file_get_descriptor(&faults) >= 0 && get_pagemap_descriptor() >= 0;
}

void write_protection_close(struct range covered) {
  // Closing alone would not do while a child made by a raw fork holds a copy of the descriptor.
  struct uffdio_range range = {covered.start, covered.end - covered.start};
  if (owned_file_get_descriptor(&faults) >= 0) ioctl(faults.descriptor, UFFDIO_UNREGISTER, &range);
  owned_file_close(&faults);
}

void pages_after_fork(void) {
  if (sandbox_get_level() == SANDBOX_TIGHTENED) {
    faults = pagemap = (struct owned_file){}; // Even closing them may be fatal. They close on exec.
    return;
  }
  owned_file_close(&faults);
  owned_file_close(&pagemap);
  pages_open_if_privileged();
}

bool pages_each_unshared(struct range range, void (*visit)(struct range page)) {
  int descriptor = sandbox_get_level() == SANDBOX_TIGHTENED ? -1 : get_pagemap_descriptor();
  uint64_t *entries = get_batch_buffer();
  size_t page_bytes = mapping_get_page_bytes();
  if (descriptor < 0 || !entries) return false;
  for (size_t page = range.start / page_bytes, end = divide_up(range.end, page_bytes);
       page < end;) {
    size_t count = min_size(BATCH_ENTRIES, end - page), size_bytes = count * sizeof *entries;
    if (file_read_at(descriptor, entries, size_bytes, page * sizeof *entries) !=
        (ssize_t)size_bytes)
      return false;
    for (size_t i = 0; i < count; i++, page++)
      if ((entries[i] & (PAGEMAP_PRESENT | PAGEMAP_EXCLUSIVE)) != PAGEMAP_PRESENT)
        visit((struct range){page * page_bytes, (page + 1) * page_bytes});
  }
  return true;
}
