#include "platform/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "platform/files.h"
#include "platform/lock.h"
#include "platform/sandbox.h"
#include "platform/tools.h"

bool memory_map_at(uintptr_t address, size_t size_bytes) {
  void *memory = mmap((void *)address, size_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  // Emulators take the address as a hint.
  if (memory != MAP_FAILED && memory != (void *)address) mapping_destroy(memory, size_bytes);
  return memory == (void *)address;
}

bool memory_decommit(struct range range) {
  uintptr_t start = round_up(range.start, mapping_get_page_bytes());
  uintptr_t end = round_down(range.end, mapping_get_page_bytes());
  return start >= end || madvise((void *)start, end - start, MADV_DONTNEED) == 0;
}

void memory_allow_huge_pages(struct range range, bool allowed) {
  madvise((void *)range.start, range.end - range.start, allowed ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

// A kernel that cannot merge pages returns EINVAL.
bool memory_unmerge(struct range range) {
  return madvise((void *)range.start, range.end - range.start, MADV_UNMERGEABLE) == 0 ||
         errno == EINVAL;
}

void memory_allow_execution(struct range range) {
  mprotect((void *)range.start, range.end - range.start, PROT_READ | PROT_WRITE | PROT_EXEC);
}

void memory_wipe_on_fork(void *page) {
  madvise(page, mapping_get_page_bytes(), MADV_WIPEONFORK);
}

// The kernel reads the word to compare it, and a futex is a call that every sandbox allows.
static bool is_page_readable(uintptr_t address) {
  constexpr uint32_t unlikely_value = 0x9e3779b9;
  return syscall(SYS_futex, round_down(address, sizeof(uint32_t)), FUTEX_WAIT_OPERATION,
                 unlikely_value, &(struct timespec){}, nullptr, 0) == 0 ||
         errno != EFAULT;
}

uintptr_t memory_find_readable_end(struct range range) {
  int saved_errno = errno;
  size_t page_bytes = mapping_get_page_bytes();
  tools_suppress_reports();
  while (range.start < range.end && is_page_readable(range.start))
    range.start = round_down(range.start, page_bytes) + page_bytes;
  tools_resume_reports();
  errno = saved_errno;
  return min_size(range.start, range.end);
}

bool memory_is_page_mapped(uintptr_t page) {
  tools_suppress_reports();
  bool is_mapped =
      madvise((void *)page, mapping_get_page_bytes(), MADV_NORMAL) == 0 || errno != ENOMEM;
  tools_resume_reports();
  return is_mapped;
}

struct mapping_search {
  uintptr_t address;
  struct range found;
};

static bool match_mapping(char *line, void *context) {
  struct mapping_search *search = context;
  struct range range;
  range.start = strtoull(line, &line, 16);
  if (*line != '-') return true;
  range.end = strtoull(line + 1, &line, 16);
  if (range.end < range.start) return true;
  if (range_contains(range, search->address) && line[0] && line[1] == 'r') search->found = range;
  return range.end <= search->address;
}

uintptr_t memory_find_mapping_end(uintptr_t address) {
  struct mapping_search search = {.address = address};
  if (sandbox_get_level() != SANDBOX_TIGHTENED)
    file_each_line("/proc/thread-self/maps", match_mapping, &search);
  return search.found.end ? search.found.end
                          : memory_find_readable_end((struct range){address, UINTPTR_MAX});
}
