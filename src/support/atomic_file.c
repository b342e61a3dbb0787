// It uses raw system calls where libc's are cancellation points.
#include "support/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

constexpr int NOT_REGULAR = ENODEV;

static int open_at(int directory, const char *name, int flags) {
  return (int)syscall(SYS_openat, directory, name, flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

static int open_directory(const char *path, size_t length) {
  char directory[PATH_MAX];
  if (length >= sizeof directory) return errno = ENAMETOOLONG, -1;
  *(char *)mempcpy(directory, path, length) = '\0';
  return open_at(AT_FDCWD, length ? directory : ".", O_PATH | O_DIRECTORY);
}

bool atomic_file_create(struct atomic_file *file, const char *path) {
  struct stat status;
  if (!*path) return errno = ENOENT, false;
  if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) return errno = NOT_REGULAR, false;
  const char *slash = strrchr(path, '/');
  *file = (struct atomic_file){.name = slash ? slash + 1 : path};
  file->directory = open_directory(path, (size_t)(file->name - path));
  if (file->directory < 0) return false;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  snprintf(file->temporary_name, sizeof file->temporary_name, ".tine-%x-%lx", gettid(),
           now.tv_nsec);
  // A file without a name leaves nothing behind after a crash. Naming it later needs /proc.
  bool has_proc = access("/proc/thread-self/fd", X_OK) == 0;
  file->descriptor = has_proc ? open_at(file->directory, ".", O_TMPFILE | O_WRONLY) : -1;
  if (file->descriptor < 0)
    file->descriptor = open_at(file->directory, file->temporary_name, O_CREAT | O_EXCL | O_WRONLY);
  if (file->descriptor >= 0) return true;
  syscall(SYS_close, file->directory);
  return false;
}

static bool link_temporary_name(const struct atomic_file *file) {
  struct stat status;
  if (fstat(file->descriptor, &status) == 0 && status.st_nlink) return true;
  char link[48];
  snprintf(link, sizeof link, "/proc/thread-self/fd/%d", file->descriptor);
  return linkat(AT_FDCWD, link, file->directory, file->temporary_name, AT_SYMLINK_FOLLOW) == 0;
}

bool atomic_file_close(struct atomic_file *file, bool commit) {
  commit = commit && link_temporary_name(file);
  // A network file system may report a full disk only when the file is closed.
  commit = syscall(SYS_close, file->descriptor) == 0 && commit &&
           renameat(file->directory, file->temporary_name, file->directory, file->name) == 0;
  int saved_errno = errno;
  if (!commit) unlinkat(file->directory, file->temporary_name, 0);
  syscall(SYS_close, file->directory);
  errno = saved_errno;
  return commit;
}

const char *atomic_file_describe_error(int code) {
  return code == NOT_REGULAR ? "it is not a regular file" : strerror(code);
}
