#include "cli/process/procfs/target.h"

#include "cli/process/procfs/pages.h"
#include "cli/process/procfs/procfs.h"
#include "cli/support/error.h"

#include <fcntl.h>
#include <unistd.h>

static bool open_files(Target *target, GError **error) {
  target->page_map = procfs_open(target->memory_pid, "pagemap", error);
  if (target->page_map < 0) return false;
  target->page_counts = open("/proc/kpagecount", O_RDONLY | O_CLOEXEC);
  target->memory = procfs_open(target->memory_pid, "mem", &target->memory_error);
  target->mappings = smaps_read(target->memory_pid, error);
  if (target->mappings && target->mappings->len == 0)
    g_set_error(error, CLI_ERROR, CLI_ERROR_NO_PROCESS, "process %d has just ended", target->pid);
  return target->mappings && target->mappings->len > 0;
}

Target *target_open(const Process *process, GError **error) {
  if (!process_require_memory(process, error)) return nullptr;
  Target *target = g_new(Target, 1);
  *target = (Target){.pid = process->pid,
                     .memory_pid = process->memory_pid,
                     .page_bytes = (uint64_t)sysconf(_SC_PAGESIZE),
                     .page_counts = -1,
                     .memory = -1};
  if (!open_files(target, error)) g_clear_pointer(&target, target_close);
  return target;
}

void target_close(Target *target) {
  if (!target) return;
  if (target->page_map >= 0) close(target->page_map);
  if (target->page_counts >= 0) close(target->page_counts);
  if (target->memory >= 0) close(target->memory);
  if (target->mappings) g_array_unref(target->mappings);
  g_clear_error(&target->memory_error);
  g_free(target);
}

bool target_require_contents(const Target *target, GError **error) {
  if (target->memory < 0) g_propagate_error(error, g_error_copy(target->memory_error));
  return target->memory >= 0;
}

size_t target_read_resident(const Target *target, uint64_t address, void *buffer, size_t size) {
  ssize_t count = pread(target->memory, buffer, size, (off_t)address);
  return count < 0 ? 0 : (size_t)count;
}

static bool is_resident(const Target *target, uint64_t address) {
  const Mapping *mapping = mappings_find(target->mappings, address);
  return mapping && !mapping->is_device &&
         (mapping_is_all_resident(mapping) || page_read(target, address).resident);
}

bool target_peek(const Target *target, uint64_t address, void *buffer, size_t size) {
  if (target->memory < 0) return false;
  for (uint64_t at = address & -target->page_bytes; at < address + size; at += target->page_bytes)
    if (!is_resident(target, at)) return false;
  return target_read_resident(target, address, buffer, size) == size;
}

void *target_copy_mapping(const Target *target, const Mapping *mapping) {
  char *bytes = g_malloc0(mapping->end - mapping->start);
  PageCursor cursor;
  page_cursor_start(&cursor, target, mapping, mapping->start, mapping->end);
  for (Page page; page_cursor_next(&cursor, &page);)
    if (page.resident)
      target_read_resident(target, page.address, bytes + (page.address - mapping->start),
                           target->page_bytes);
  return bytes;
}
