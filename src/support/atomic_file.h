// Writing a private file atomically: its path names either the complete file or the previous one.
//
// This module depends on nothing else in the library, because the command compiles it too.
#pragma once

struct atomic_file {
  int descriptor;
  int directory;
  const char *name; // Within the caller's path, which must outlive this struct.
  char temporary_name[40];
};

// Mode 0600. Fails, with errno set, also if the path names anything but a regular file.
[[nodiscard]] bool atomic_file_create(struct atomic_file *file, const char *path);

// Closes the file, and with `commit` renames it over its path. Returns whether it was committed.
// Without `commit`, errno is preserved.
bool atomic_file_close(struct atomic_file *file, bool commit);

// strerror, with the meaning that an errno has here.
const char *atomic_file_describe_error(int code);
