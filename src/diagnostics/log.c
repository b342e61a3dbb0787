#include "diagnostics/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/clock.h"
#include "platform/files.h"
#include "platform/libc.h"
#include "platform/output.h"
#include "support/arena.h"
#include "support/report.h"
#include "support/settings.h"

static struct paths {
  char option[OPTION_PATH_BYTES];
  char pattern[2 * OPTION_PATH_BYTES]; // Absolute, as the program may change its directory.
  char opened[OPTION_PATH_BYTES];
} *paths;

static struct {
  struct owned_file file;
  bool is_regular, is_forked, has_warned;
  uint64_t start_ns, collection_count;
} state;

// Opening these again would give a second file offset, and overwrite the program's own output.
static int get_standard_stream(void) {
  if (strcmp(paths->option, "/dev/stdout") == 0) return STDOUT_FILENO;
  bool is_stderr = strcmp(paths->option, "-") == 0 || strcmp(paths->option, "/dev/stderr") == 0;
  return is_stderr ? STDERR_FILENO : -1;
}

static int open_path(bool needs_process_id) {
  if (!output_expand_path(paths->opened, sizeof paths->opened, paths->pattern, needs_process_id))
    return -1;
  return file_open(paths->opened, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY, 0666);
}

static int open_log(void) {
  struct stat status;
  state.is_regular = stat(paths->pattern, &status) != 0 || S_ISREG(status.st_mode);
  int descriptor = open_path(state.is_regular && state.is_forked);
  if (descriptor >= 0 && state.is_regular && flock(descriptor, LOCK_EX | LOCK_NB) != 0 &&
      errno == EWOULDBLOCK) {
    file_close(descriptor);
    descriptor = open_path(true);
  }
  return owned_file_adopt(&state.file, descriptor) ? state.file.descriptor : -1;
}

static int get_log_descriptor(void) {
  int descriptor = get_standard_stream();
  if (descriptor < 0) descriptor = owned_file_get_descriptor(&state.file);
  return descriptor >= 0 ? descriptor : open_log();
}

bool log_configure(void) {
  if (!state.start_ns) state.start_ns = clock_now_ns();
  if (strcmp(settings.log_path, paths ? paths->option : "") == 0) return true;
  if (!paths && !(paths = arena_allocate(sizeof *paths))) return report_error("out of memory");
  owned_file_close(&state.file);
  state.is_regular = state.has_warned = false;
  strcpy(paths->option, settings.log_path);
  char *end = paths->pattern;
  if (*paths->option != '/' && getcwd(end, OPTION_PATH_BYTES)) end = stpcpy(strchr(end, 0), "/");
  strcpy(end, paths->option);
  if (!*paths->option || get_log_descriptor() >= 0) return true;
  report_error("cannot open the log %.100s: %s", paths->option, libc_describe_error(errno));
  *paths->option = *settings.log_path = '\0';
  return false;
}

static void write_line(const char *line, size_t length) {
  int descriptor = get_log_descriptor();
  size_t written = descriptor < 0 ? 0 : output_write(descriptor, line, length, 0);
  if (written == length) return;
  if (!state.has_warned && get_standard_stream() < 0)
    report_line("the log %s is losing lines: %s", paths->opened, libc_describe_error(errno));
  state.has_warned = true;
  // A partial line would corrupt the next one too.
  if (written && state.is_regular)
    (void)!ftruncate(descriptor, lseek(descriptor, 0, SEEK_END) - (off_t)written);
}

// HotSpot gives a concurrent cycle no cause and no sizes, so its first pause carries its reason.
// GCViewer skips only one parenthesised group, so the reason shares the cause's.
static void describe_event(const struct event *event, size_t heap_bytes, char *text,
                           size_t capacity) {
  const char *reason = reason_get_name(event->reason);
  const char *name = event->finished_cycle                   ? "Remark"
                     : event->collection == COLLECTION_MINOR ? "Young"
                                                             : "Full";
  if (event->kind == EVENT_CYCLE)
    snprintf(text, capacity, "Concurrent Cycle");
  else
    snprintf(text, capacity, "Pause %s (%s%s%s) %zuM->%zuM(%zuM)", name,
             cause_get_name(event->cause), reason ? " due to " : "", reason ? reason : "",
             event->before_bytes / MIB, event->after_bytes / MIB,
             divide_up(max_size(heap_bytes, event->before_bytes), MIB));
}

// Only whole numbers are formatted, because the program's locale may have a decimal comma.
static void log_collection(const struct event *event, size_t heap_bytes) {
  char description[128], line[224];
  describe_event(event, heap_bytes, description, sizeof description);
  uint64_t uptime_ms =
      saturating_subtract(event->start_ns + event->duration_ns, state.start_ns) / MILLISECOND_NS;
  uint64_t duration_us = event->duration_ns / MICROSECOND_NS;
  int length = snprintf(line, sizeof line,
                        "[%" PRIu64 ".%03" PRIu64 "s][info][gc] GC(%" PRIu64 ") %s %" PRIu64
                        ".%03" PRIu64 "ms\n",
                        uptime_ms / 1000, uptime_ms % 1000, state.collection_count, description,
                        duration_us / 1000, duration_us % 1000);
  write_line(line, (size_t)length);
}

void log_event(const struct event *event, size_t heap_bytes) {
  if (event->kind == EVENT_FORKED) {
    // A child opens its file at its first line, so those that only exec leave none.
    owned_file_close(&state.file);
    state = (typeof(state)){.is_forked = true, .start_ns = clock_now_ns()};
  } else if (event->kind != EVENT_RELEASE && event->collection != COLLECTION_NONE) {
    if (paths && *paths->option) log_collection(event, heap_bytes);
    state.collection_count++;
  }
}
