// Files, by system calls that take no lock in libc and are not cancellation points.
#pragma once

#include <sys/types.h>

#include "support/basics.h"

// Always with O_CLOEXEC. Returns -1 on failure.
int file_open(const char *path, int flags, mode_t mode);
void file_close(int descriptor);
ssize_t file_read_at(int descriptor, void *buffer, size_t size_bytes, uint64_t offset);

// Writes everything, or fails with errno set.
bool file_write(int descriptor, const void *data, size_t size_bytes);

// Gets a line without its newline, and may change it. Returns whether to go on.
typedef bool (*file_line_fn)(char *line, void *context);

// For the kernel's text files. Lines past 4 KiB are truncated. Guarded by the heap lock.
bool file_each_line(const char *path, file_line_fn visit, void *context);
bool file_each_descriptor_line(int descriptor, file_line_fn visit, void *context);

// A descriptor that the library keeps open. The program may close it and reuse its number at any
// time, so each use first proves that it is still ours. A zeroed struct holds nothing.
struct owned_file {
  int descriptor;
  dev_t device;
  ino_t inode;
};

// Takes over `descriptor`, which may be -1, and moves it out of the way of the program's own.
bool owned_file_adopt(struct owned_file *file, int descriptor);

// The descriptor, or -1 if it is no longer ours.
int owned_file_get_descriptor(struct owned_file *file);

// As owned_file_get_descriptor, but opens `path` for reading if need be.
int owned_file_open_for_reading(struct owned_file *file, const char *path);

void owned_file_close(struct owned_file *file);
