// The input is a process's memory: a page of libc's data, then the main heap, then a thread's heap.
#include "cli/process/malloc/malloc_usage.h"
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096 };

static const char smaps[] = "10000-11000 rw-p 00000000 08:01 7 /lib/libc.so.6\nRss: 4 kB\n"
                            "20000-22000 rw-p 00000000 00:00 0 [heap]\nRss: 8 kB\n"
                            "8000000-8002000 rw-p 00000000 00:00 0 \nRss: 8 kB\n";

// Sparse files stand in for /proc/PID/mem and /proc/PID/pagemap.
static Target *create_target(const uint8_t *bytes, size_t size_bytes) {
  Target *target = g_new(Target, 1);
  *target = (Target){.page_bytes = PAGE_BYTES,
                     .mappings = smaps_parse(smaps),
                     .page_map = memfd_create("pagemap", 0),
                     .page_counts = -1,
                     .memory = memfd_create("mem", 0)};
  const uint64_t present = UINT64_C(1) << 63;
  size_t offset = 0;
  RECORDS_EACH(const Mapping, mapping, target->mappings)
  for (uint64_t page = mapping->start; page < mapping->end && offset < size_bytes;
       page += PAGE_BYTES, offset += PAGE_BYTES) {
    uint8_t contents[PAGE_BYTES] = {};
    memcpy(contents, bytes + offset, MIN(sizeof contents, size_bytes - offset));
    g_assert_true(pwrite(target->memory, contents, sizeof contents, (off_t)page) > 0);
    g_assert_true(pwrite(target->page_map, &present, sizeof present,
                         (off_t)(page / PAGE_BYTES * sizeof present)) > 0);
  }
  return target;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
  g_autoptr(Target) target = create_target(bytes, size_bytes);
  GlibcMalloc glibc;
  if (!glibc_malloc_find(target, &glibc)) return 0;
  g_autoptr(GError) error = nullptr;
  g_autoptr(MallocUsage) usage = malloc_usage_read(target, &glibc, &error);
  require_result_or_error(usage, error);
  if (!usage) return 0;
  RECORDS_EACH(const ArenaUsage, arena, usage->arenas) {
    g_assert_true(arena->in_use_bytes + arena->free_bytes == arena->system_bytes);
    g_assert_true(arena->trimmable_bytes <= arena->free_resident_bytes &&
                  arena->free_resident_bytes <= arena->free_bytes);
  }
  return 0;
}
