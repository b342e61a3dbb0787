#include "runtime/dump_file.h"

#include <errno.h>
#include <limits.h>

#include "platform/output.h"
#include "runtime/runtime.h"
#include "support/atomic_file.h"
#include "support/report.h"
#include "support/settings.h"
#include "trace/stacks.h"

struct job {
  const char *path;
  enum dump_reason reason;
  bool with_contents;
  int error;
};

static void *write_file(void *context) {
  struct job *job = context;
  struct atomic_file file;
  HOLD_HEAP_LOCK;
  if (atomic_file_create(&file, job->path)) {
    job->error = dump_to_descriptor(file.descriptor, job->reason, job->with_contents);
    if (!atomic_file_close(&file, !job->error) && !job->error) job->error = errno;
  } else {
    job->error = errno;
  }
  return nullptr;
}

bool dump_to_file(const char *path, enum dump_reason reason, bool with_contents) {
  if (!runtime_attach_thread()) return false;
  int saved_errno = errno;
  struct job job = {path, reason, with_contents, 0};
  stacks_clear_stale_words();
  thread_call_unblocked(write_file, &job);
  errno = saved_errno;
  return !job.error || report_error("cannot dump the heap to %.100s: %s", path,
                                    atomic_file_describe_error(job.error));
}

static NOINLINE void dump_for_option(void) {
  char path[OPTION_PATH_BYTES];
  if (!output_expand_path(path, sizeof path, settings.dump_on_oom_path,
                          threads_get_fork_depth() != 0))
    report_line("cannot dump the heap: the path is too long");
  else if (dump_to_file(path, DUMP_ON_OUT_OF_MEMORY, settings.dump_contents))
    report_line("out of memory: dumped the heap to %s", path);
  else
    report_line("%s", report_get_last_error());
}

// A request that no heap could meet says nothing about this one.
void dump_on_out_of_memory(size_t size_bytes) {
  if (!heap_has_started() || !*settings.dump_on_oom_path || size_bytes > heap.capacity_bytes)
    return;
  HOLD_HEAP_LOCK;
  static unsigned dumped_fork_depth = UINT_MAX; // Each process dumps once.
  if (dumped_fork_depth == threads_get_fork_depth()) return;
  dumped_fork_depth = threads_get_fork_depth();
  dump_for_option();
}
