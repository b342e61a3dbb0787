#include "cli/process/procfs/procfs.h"

#include "cli/support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATH_BYTES = 128, READ_BYTES = 4096, YAMA_NO_ATTACH = 3 };

const char *procfs_get_denial_advice(bool is_root, bool same_user, int yama_scope) {
  if (yama_scope >= YAMA_NO_ATTACH)
    return "Yama (kernel.yama.ptrace_scope = 3) lets nobody read another process's memory until "
           "the next boot; 'tine ps' and 'tine map' still work";
  if (is_root)
    return "this root user lacks CAP_SYS_PTRACE, or a security module refuses; in a container, "
           "add the capability or run tine as the process's own user";
  if (!same_user) return "it belongs to another user; run tine as that user, or with sudo";
  if (yama_scope > 0)
    return "Yama (kernel.yama.ptrace_scope) keeps its memory from other processes; use sudo, or "
           "'sudo sysctl kernel.yama.ptrace_scope=0'";
  return "it changed its user, holds capabilities or made itself undumpable; use sudo";
}

static int read_yama_scope(void) {
  g_autofree char *text = nullptr;
  if (!g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, nullptr, nullptr)) return 0;
  return (int)g_ascii_strtoll(text, nullptr, 10);
}

static void set_procfs_error(pid_t pid, const char *name, int code, GError **error) {
  if (!error) return;
  g_autofree char *directory = g_strdup_printf("/proc/%d", pid);
  struct stat owner;
  bool exists = stat(directory, &owner) == 0;
  if (!exists || code == ESRCH) {
    g_set_error(error, CLI_ERROR, CLI_ERROR_NO_PROCESS,
                "there is no process %d, or it has ended; 'tine ps' lists those that run", pid);
  } else if (code == EACCES || code == EPERM) {
    int yama_scope = g_str_equal(name, "mem") ? read_yama_scope() : 0;
    g_set_error(error, CLI_ERROR, CLI_ERROR_DENIED, "access to process %d is denied: %s", pid,
                procfs_get_denial_advice(geteuid() == 0, owner.st_uid == geteuid(), yama_scope));
  } else {
    fail(error, "cannot read %s/%s: %s", directory, name, g_strerror(code));
  }
}

int procfs_open(pid_t pid, const char *name, GError **error) {
  char path[PATH_BYTES];
  g_snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) set_procfs_error(pid, name, errno, error);
  return descriptor;
}

// g_file_get_contents would do, but it does not tell ESRCH from other failures. What `consume`
// has not taken is left in `text`.
static bool read_into(GString *text, pid_t pid, const char *name, LineConsumer *consume,
                      void *context, GError **error) {
  int descriptor = procfs_open(pid, name, error);
  if (descriptor < 0) return false;
  char buffer[READ_BYTES];
  ssize_t count;
  while ((count = TEMP_FAILURE_RETRY(read(descriptor, buffer, sizeof buffer))) > 0) {
    g_string_append_len(text, buffer, count);
    char *last_line_end = consume ? memrchr(text->str, '\n', text->len) : nullptr;
    if (!last_line_end) continue;
    *last_line_end = '\0';
    consume(text->str, context);
    g_string_erase(text, 0, last_line_end + 1 - text->str);
  }
  if (count < 0) set_procfs_error(pid, name, errno, error);
  close(descriptor);
  return count == 0;
}

char *procfs_read(pid_t pid, const char *name, size_t *length, GError **error) {
  GString *text = g_string_new(nullptr);
  bool complete = read_into(text, pid, name, nullptr, nullptr, error);
  if (length) *length = text->len;
  return g_string_free(text, !complete);
}

bool procfs_read_lines(pid_t pid, const char *name, LineConsumer *consume, void *context,
                       GError **error) {
  g_autoptr(GString) text = g_string_new(nullptr);
  return read_into(text, pid, name, consume, context, error);
}

static int compare_ids(const void *left, const void *right) {
  return *(const pid_t *)left - *(const pid_t *)right;
}

static GArray *list_ids(const char *directory) {
  GArray *ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
  g_autoptr(GDir) entries = g_dir_open(directory, 0, nullptr);
  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    pid_t id = (pid_t)g_ascii_strtoll(name, nullptr, 10);
    if (id > 0) g_array_append_val(ids, id);
  }
  g_array_sort(ids, compare_ids);
  return ids;
}

GArray *procfs_list_processes(void) {
  return list_ids("/proc");
}

GArray *procfs_list_threads(pid_t pid) {
  g_autofree char *directory = g_strdup_printf("/proc/%d/task", pid);
  return list_ids(directory);
}
