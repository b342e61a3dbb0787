#include "cli/process/flight_recorder/recorder.h"

#include "cli/process/procfs/procfs.h"
#include "cli/support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MEMFD_PATH "/memfd:" RING_FILE_NAME

enum { READ_ATTEMPTS = 3, RETRY_US = 2000 };

// Unlike /proc/PID/mem, this way is open to the owner under Yama. The name is checked first, since
// opening some other file of the program's could have effects.
static int open_ring_file(pid_t pid, const Mapping *ring, int access) {
  g_autofree char *directory = g_strdup_printf("/proc/%d/fd", pid);
  g_autoptr(GDir) entries = g_dir_open(directory, 0, nullptr);
  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    g_autofree char *link = g_build_filename(directory, name, nullptr);
    g_autofree char *target = g_file_read_link(link, nullptr);
    struct stat file;
    if (target && g_str_has_prefix(target, ring->path) && stat(link, &file) == 0 &&
        file.st_ino == ring->inode)
      return open(link, access | O_CLOEXEC | O_NONBLOCK);
  }
  return -1;
}

static int open_memory(pid_t pid, int access, GError **error) {
  int readable = procfs_open(pid, "mem", error);
  if (readable < 0 || access == O_RDONLY) return readable;
  close(readable);
  g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
  int descriptor = open(path, access | O_CLOEXEC);
  if (descriptor < 0) fail(error, "cannot open %s: %s", path, g_strerror(errno));
  return descriptor;
}

// Under a seccomp filter the ring is an unnamed file or anonymous shared memory, and not a memfd.
static bool may_be_ring(const Mapping *mapping) {
  uint64_t size_bytes = mapping->end - mapping->start;
  return g_str_equal(mapping->path, MEMFD_PATH) ||
         (size_bytes - sizeof(struct ring) < (uint64_t)getpagesize() &&
          (g_str_has_prefix(mapping->path, "/dev/shm/#") ||
           g_str_has_prefix(mapping->path, "/tmp/#") || g_str_equal(mapping->path, "/dev/zero")));
}

static bool has_ring_magic(const Recorder *recorder) {
  char magic[sizeof RING_MAGIC - 1];
  return pread(recorder->descriptor, magic, sizeof magic, (off_t)recorder->offset) ==
             sizeof magic &&
         memcmp(magic, RING_MAGIC, sizeof magic) == 0;
}

// A child of a raw fork holds its parent's descriptor, so only the mapping proves whose ring it is.
static Recorder *open_ring(const Process *process, int access, GError **error) {
  if (!process_require_memory(process, error)) return nullptr;
  g_autofree char *text = procfs_read(process->memory_pid, "maps", nullptr, error);
  if (!text) return nullptr;
  g_autoptr(GArray) mappings = smaps_parse(strstr(text, " rw-s ") ? text : "");
  for (guint i = 0; i < mappings->len; i++) {
    const Mapping *mapping = &g_array_index(mappings, Mapping, i);
    if (!may_be_ring(mapping)) continue;
    Recorder recorder = {open_ring_file(process->memory_pid, mapping, access), 0};
    if (recorder.descriptor < 0)
      recorder = (Recorder){open_memory(process->memory_pid, access, error), mapping->start};
    if (recorder.descriptor < 0) return nullptr;
    if (g_str_equal(mapping->path, MEMFD_PATH) || has_ring_magic(&recorder))
      return g_memdup2(&recorder, sizeof recorder);
    close(recorder.descriptor);
  }
  fail(error,
       "process %d (%s) does not use tine, has not started its collector yet, or has the "
       "recorder off; 'tine run' starts a libgc program on tine",
       process->pid, process->name);
  return nullptr;
}

Recorder *recorder_open(const Process *process, GError **error) {
  return open_ring(process, O_RDONLY, error);
}

Recorder *recorder_open_for_requests(const Process *process, GError **error) {
  return open_ring(process, O_RDWR, error);
}

void recorder_close(Recorder *recorder) {
  if (recorder) close(recorder->descriptor);
  g_free(recorder);
}

// A ring that is being made looks damaged for a moment, so only the last attempt may fail.
static size_t copy_ring(const Recorder *recorder, void *buffer, size_t size_bytes, int attempt) {
  if (attempt > 1) g_usleep(RETRY_US);
  ssize_t count = pread(recorder->descriptor, buffer, size_bytes, (off_t)recorder->offset);
  return (size_t)MAX(count, 0);
}

bool recorder_read_counters(const Recorder *recorder, struct ring_counters *counters,
                            GError **error) {
  char header[offsetof(struct ring, events)];
  for (int attempt = 1; attempt <= READ_ATTEMPTS; attempt++)
    if (ring_parse_counters(header, copy_ring(recorder, header, sizeof header, attempt), counters,
                            attempt == READ_ATTEMPTS ? error : nullptr))
      return true;
  return false;
}

RingSnapshot *recorder_read(const Recorder *recorder, GError **error) {
  g_autofree struct ring *copy = g_new(struct ring, 1);
  RingSnapshot *snapshot = nullptr;
  for (int attempt = 1; attempt <= READ_ATTEMPTS && !snapshot; attempt++)
    snapshot = ring_snapshot_parse(copy, copy_ring(recorder, copy, sizeof *copy, attempt),
                                   attempt == READ_ATTEMPTS ? error : nullptr);
  return snapshot;
}
