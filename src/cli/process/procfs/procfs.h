// Opening and reading the files of /proc/PID.
//
// A failure is CLI_ERROR_NO_PROCESS, CLI_ERROR_DENIED or CLI_ERROR_FAILED, with a message that
// gives the cause and the remedy.
#pragma once

#include <glib.h>
#include <sys/types.h>

// Returns a read-only descriptor, or -1.
int procfs_open(pid_t pid, const char *name, GError **error);

// Returns the whole file with a NUL after it, or NULL. `length` may be NULL.
char *procfs_read(pid_t pid, const char *name, size_t *length, GError **error);

// Hands a file that may be large to `consume`, a run of whole lines at a time.
typedef void LineConsumer(const char *lines, void *context);
[[nodiscard]] bool procfs_read_lines(pid_t pid, const char *name, LineConsumer *consume,
                                     void *context, GError **error);

// Arrays of pid_t, in rising order.
GArray *procfs_list_processes(void);
GArray *procfs_list_threads(pid_t pid);

// Why access was refused, and what to do. `yama_scope` is 0 for files that Yama does not guard.
const char *procfs_get_denial_advice(bool is_root, bool same_user, int yama_scope);
