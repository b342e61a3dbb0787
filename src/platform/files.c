#include "platform/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

constexpr size_t LINE_BYTES = 4096;
constexpr int MIN_OWNED_DESCRIPTOR = 48;

// F_SETSIG is inert without O_ASYNC, so it serves as a tag that distinguishes our open file from
// the program's own opening of the same one.
constexpr int OWNERSHIP_TAG = SIGSTKFLT;

int file_open(const char *path, int flags, mode_t mode) {
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, mode);
}

void file_close(int descriptor) {
  syscall(SYS_close, descriptor);
}

ssize_t file_read_at(int descriptor, void *buffer, size_t size_bytes, uint64_t offset) {
  return syscall(SYS_pread64, descriptor, buffer, size_bytes, offset);
}

bool file_write(int descriptor, const void *data, size_t size_bytes) {
  for (size_t done = 0; done < size_bytes;) {
    ssize_t written = syscall(SYS_write, descriptor, (const char *)data + done, size_bytes - done);
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) done += (size_t)written;
  }
  return true;
}

bool file_each_descriptor_line(int descriptor, file_line_fn visit, void *context) {
  static char buffer[LINE_BYTES + 1]; // Static, since the caller may be on a small stack.
  size_t buffered_bytes = 0;
  bool skipping = false;
  for (uint64_t offset = 0;;) {
    ssize_t read_bytes =
        file_read_at(descriptor, buffer + buffered_bytes, LINE_BYTES - buffered_bytes, offset);
    if (read_bytes <= 0) return read_bytes == 0;
    offset += (size_t)read_bytes;
    char *line = buffer, *end = buffer + buffered_bytes + read_bytes;
    for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
      *newline = '\0';
      if (!skipping && !visit(line, context)) return true;
      skipping = false;
    }
    buffered_bytes = (size_t)(end - line);
    memmove(buffer, line, buffered_bytes);
    if (buffered_bytes < LINE_BYTES) continue;
    if (!skipping && !visit(buffer, context)) return true;
    skipping = true;
    buffered_bytes = 0;
  }
}

bool file_each_line(const char *path, file_line_fn visit, void *context) {
  int descriptor = file_open(path, O_RDONLY, 0);
  if (descriptor < 0) return false;
  bool complete = file_each_descriptor_line(descriptor, visit, context);
  file_close(descriptor);
  return complete;
}

bool owned_file_adopt(struct owned_file *file, int descriptor) {
  *file = (struct owned_file){0};
  if (descriptor < 0) return false;
  // Past the numbers that programs and shells assign themselves, yet within the kernel's first
  // table of 64: growing that table stalls a threaded process for milliseconds.
  int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, MIN_OWNED_DESCRIPTOR);
  file_close(descriptor);
  if (moved < 0) return false;
  struct stat status;
  if (fstat(moved, &status) != 0 || fcntl(moved, F_SETSIG, OWNERSHIP_TAG) != 0) {
    file_close(moved);
    return false;
  }
  *file = (struct owned_file){moved, status.st_dev, status.st_ino};
  return true;
}

int owned_file_get_descriptor(struct owned_file *file) {
  struct stat status;
  if (file->descriptor && fstat(file->descriptor, &status) == 0 && status.st_dev == file->device &&
      status.st_ino == file->inode && fcntl(file->descriptor, F_GETSIG) == OWNERSHIP_TAG)
    return file->descriptor;
  *file = (struct owned_file){0};
  return -1;
}

int owned_file_open_for_reading(struct owned_file *file, const char *path) {
  int descriptor = owned_file_get_descriptor(file);
  if (descriptor >= 0) return descriptor;
  return owned_file_adopt(file, file_open(path, O_RDONLY, 0)) ? file->descriptor : -1;
}

void owned_file_close(struct owned_file *file) {
  int descriptor = owned_file_get_descriptor(file);
  if (descriptor >= 0) file_close(descriptor);
  *file = (struct owned_file){0};
}
