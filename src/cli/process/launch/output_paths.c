#include "cli/process/launch/output_paths.h"

#include "cli/support/error.h"
#include "cli/support/files.h"
#include "cli/support/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KEPT_LOG_COUNT = 5 };

// FILE.NUMBER would be the log of a forked child.
static char *format_old_log_path(const char *path, int age) {
  return age == 0 ? g_strdup(path) : g_strdup_printf("%s.old%d", path, age);
}

// If the log cannot be renamed, as in a read-only directory, the new run appends to it.
static void rotate_log(const char *path, mode_t mode) {
  // A link stays, and the file that it leads to is renamed.
  g_autofree char *real_path = realpath(path, nullptr);
  for (int age = KEPT_LOG_COUNT; real_path && age > 0; age--) {
    g_autofree char *newer = format_old_log_path(real_path, age - 1);
    g_autofree char *older = format_old_log_path(real_path, age);
    if (rename(newer, older) != 0 && errno != ENOENT) return;
  }
  int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, mode & DEFFILEMODE);
  if (descriptor >= 0) close(descriptor);
}

// The library only appends, because the programs of one run share the name.
static bool prepare_log(const char *path, GError **error) {
  struct stat status;
  bool is_special =
      stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
  if (is_special || g_str_equal(path, "-") || g_str_has_prefix(path, "/dev/std")) return true;
  if (file_is_database(path))
    return fail(error, "%s is a recording or another database, and is never overwritten", path);
  int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) return fail(error, "cannot write the log %s: %s", path, g_strerror(errno));
  // A running program holds the lock on its log.
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && fstat(descriptor, &status) == 0 &&
      status.st_size > 0)
    rotate_log(path, status.st_mode);
  close(descriptor);
  return true;
}

static bool is_fixed_path(const char *path) {
  return *path && !strstr(path, "%p");
}

bool output_paths_prepare(const char *log_path, const char *dump_path, GError **error) {
  if (is_fixed_path(dump_path)) {
    g_autoptr(OutputFile) probe = output_file_create(dump_path, error);
    if (!probe) return false;
  }
  return !is_fixed_path(log_path) || prepare_log(log_path, error);
}
