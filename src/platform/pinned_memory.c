#include "platform/pinned_memory.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "platform/files.h"
#include "platform/sandbox.h"

constexpr unsigned CAPABILITY_IPC_LOCK = 14;
constexpr unsigned ENTER_REGISTERED_RING = 1 << 4;

static bool was_privileged;         // Read without the lock.
static bool has_used_io_uring;      // Some thread has. Set without the lock, and never cleared.
static bool has_ring_mapping;       // As of the last listing of the mappings,
static uint64_t listed_mapping_kib; // and the size then of those that are not plain data.

static void record_privilege(const struct process_status *status) {
  if (getauxval(AT_EUID) == 0 || status->permitted_capabilities >> CAPABILITY_IPC_LOCK & 1)
    STORE_RELAXED(was_privileged, true);
}

void pinned_memory_start(void) {
  record_privilege(sandbox_get_status());
}

bool pinned_memory_needs_thread_probes(void) {
  return LOAD_RELAXED(was_privileged) && !LOAD_RELAXED(has_used_io_uring);
}

// Submits nothing and waits for nothing. Returns zero or the errno.
static int enter_ring(unsigned ring, unsigned flags) {
  return syscall(SYS_io_uring_enter, ring, 0, 0, flags, nullptr, 0) == 0 ? 0 : errno;
}

// A thread that has never created or entered a ring has no table of rings, and gets EINVAL.
static void probe_registered_rings(void) {
  int error = enter_ring(0, ENTER_REGISTERED_RING);
  if (error != EINVAL && error != ENOSYS && error != EPERM) STORE_RELAXED(has_used_io_uring, true);
}

void pinned_memory_probe_thread(void) {
  int saved_errno = errno;
  if (sandbox_thread_is_unfiltered()) probe_registered_rings();
  errno = saved_errno;
}

// The ring may have been created by a thread that has ended, or by another process.
static bool has_ring_descriptor(size_t table_size) {
  for (unsigned descriptor = 0; descriptor < table_size; descriptor++) {
    int error = enter_ring(descriptor, 0);
    if (error == ENOSYS || error == EPERM) return false;
    if (error != EBADF && error != EOPNOTSUPP) return true;
  }
  return false;
}

static bool match_ring_mapping(char *line, void *found) {
  *(bool *)found = strstr(line, "anon_inode:[io_uring]");
  return !*(bool *)found;
}

// A mapping keeps a ring alive after its descriptor is closed. Listing the mappings is slow.
static bool find_ring_mapping(const struct process_status *status) {
  uint64_t mapping_kib = status->size_kib - status->data_kib - status->stack_kib;
  if (mapping_kib == listed_mapping_kib) return has_ring_mapping;
  if (!file_each_line("/proc/thread-self/maps", match_ring_mapping, &has_ring_mapping)) return true;
  listed_mapping_kib = mapping_kib;
  return has_ring_mapping;
}

bool pinned_memory_may_exist(size_t known_thread_count) {
  sandbox_get_level();
  struct process_status status = *sandbox_get_status();
  if (!status.has_memory_fields && !process_status_read_thread(&status)) return true;
  record_privilege(&status);
  if (status.pinned_kib) return true;
  if (!was_privileged) return false;
  probe_registered_rings();
  return LOAD_RELAXED(has_used_io_uring) || status.thread_count > known_thread_count ||
         has_ring_descriptor(status.descriptor_table_size) || find_ring_mapping(&status);
}
