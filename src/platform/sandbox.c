#include "platform/sandbox.h"

#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "platform/cpu.h"
#include "platform/libc.h"

static struct {
  enum sandbox_level level; // Read without the lock by sandbox_thread_is_unfiltered.
  bool has_status_file;
  uint64_t start_filter_count;
  uintptr_t first_thread_pointer; // Of the thread that the status file describes, if it is known.
  bool was_single_threaded, has_created_thread;
  bool is_caching, is_cached;
  struct process_status status;
} sandbox;

static void raise_level(enum sandbox_level level) {
  if (level > sandbox.level) STORE_RELAXED(sandbox.level, level);
}

static bool open_status_file(void) {
  sandbox.has_status_file = process_status_open() && process_status_read(&sandbox.status);
  if (!sandbox.has_status_file) raise_level(SANDBOX_AT_START);
  return sandbox.has_status_file;
}

static void identify_thread(void) {
  sandbox.first_thread_pointer = gettid() == getpid() ? cpu_get_thread_pointer() : 0;
}

void sandbox_start(void) {
  identify_thread();
  sandbox.was_single_threaded = libc_is_single_threaded();
  open_status_file();
  sandbox.start_filter_count = sandbox.status.seccomp_filter_count;
  if (sandbox.start_filter_count) raise_level(SANDBOX_AT_START);
}

void sandbox_check_raw_fork(void) {
  sandbox.first_thread_pointer = 0; // The open file describes the parent.
  sandbox_get_level();
}

void sandbox_after_fork(void) {
  if (sandbox.level == SANDBOX_TIGHTENED || !sandbox.has_status_file) return;
  identify_thread();
  sandbox.has_status_file = process_status_open();
  if (!sandbox.has_status_file) raise_level(SANDBOX_AT_START);
}

// Filters belong to threads. prctl may be fatal itself, so it is the last resort.
bool sandbox_thread_is_unfiltered(void) {
  return LOAD_RELAXED(sandbox.level) == SANDBOX_NONE && prctl(PR_GET_SECCOMP) <= 0;
}

static void refresh_level(void) {
  bool is_open = process_status_read(&sandbox.status);
  if (sandbox.status.seccomp_filter_count > sandbox.start_filter_count)
    return raise_level(SANDBOX_TIGHTENED);
  bool describes_caller = is_open && cpu_get_thread_pointer() == sandbox.first_thread_pointer;
  if (!describes_caller && sandbox.level == SANDBOX_NONE && !sandbox_thread_is_unfiltered())
    return raise_level(SANDBOX_TIGHTENED);
  if (!is_open && open_status_file() &&
      sandbox.status.seccomp_filter_count > sandbox.start_filter_count)
    raise_level(SANDBOX_TIGHTENED);
}

enum sandbox_level sandbox_get_level(void) {
  if (sandbox.level == SANDBOX_TIGHTENED || sandbox.is_cached || !sandbox.has_status_file)
    return sandbox.level;
  int saved_errno = errno;
  refresh_level();
  errno = saved_errno;
  sandbox.is_cached = sandbox.is_caching;
  return sandbox.level;
}

void sandbox_begin_caching(void) {
  sandbox.is_caching = true;
}

void sandbox_end_caching(void) {
  sandbox.is_caching = sandbox.is_cached = false;
}

const struct process_status *sandbox_get_status(void) {
  return &sandbox.status;
}

void sandbox_record_thread_creation(void) {
  sandbox.has_created_thread = true;
}

bool sandbox_allows_threads(void) {
  enum sandbox_level level = sandbox_get_level();
  bool has_created_thread =
      sandbox.has_created_thread || (sandbox.was_single_threaded && !libc_is_single_threaded());
  return level == SANDBOX_NONE || (level == SANDBOX_AT_START && has_created_thread);
}

const char *sandbox_describe(void) {
  if (sandbox_get_level() == SANDBOX_NONE) return nullptr;
  return sandbox.has_status_file ? "a seccomp filter is in force"
                                 : "/proc/self/status is unreadable, so seccomp may be in force";
}
