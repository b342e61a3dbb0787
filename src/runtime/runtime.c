#include "runtime/runtime.h"

#include <errno.h>
#include <string.h>

#include "diagnostics/summary.h"
#include "diagnostics/verifier.h"
#include "heap/object.h"
#include "mutator/thread.h"
#include "mutator/world.h"
#include "platform/memory.h"
#include "platform/modules.h"
#include "platform/page_tracking.h"
#include "platform/pinned_memory.h"
#include "platform/sandbox.h"
#include "runtime/fork.h"
#include "runtime/observers.h"
#include "runtime/scheduler/maintenance.h"
#include "runtime/scheduler/scheduler.h"
#include "runtime/statistics.h"
#include "support/report.h"
#include "support/settings.h"
#include "trace/marking.h"
#include "weak/references.h"

static enum fork_state *fork_sentinel;

static bool start_locked(void) {
  settings_load();
  sandbox_start();
  pinned_memory_start();
  pages_open_if_privileged();
  if (!fork_sentinel) fork_sentinel = mapping_create(mapping_get_page_bytes());
  if (!fork_sentinel || !(heap.block_count || heap_start()) || !types_start() || !marking_start() ||
      !modules_reserve())
    return report_error("cannot map memory for the heap: %s", libc_describe_error(errno));
  if (!threads_start() || !fork_install_handlers())
    return report_error("cannot register handlers for fork and for the end of threads");
  memory_wipe_on_fork(fork_sentinel);
  *fork_sentinel = FORK_HANDLED;
  heap_lock.on_fork_detected = fork_catch_up;
  heap_lock.fork_state = fork_sentinel;
  STORE_RELEASE(heap_lock.before_sleep, &world_unblock_suspend_signal);
  interior_allow_any(true);
  references_start();
  verifier_start();
  scheduler_start();
  maintenance_start();
  STORE_RELEASE(heap.has_started, true);
  if (embedder.configure) embedder.configure();
  scheduler_update();
  observers_start();
  if (settings.print_settings) observers_print_settings();
  return true;
}

bool runtime_start(void) {
  if (LIKELY(heap_has_started())) return true;
  // Not under the heap lock: a library's constructor may allocate while it holds the loader's.
  modules_start();
  HOLD_HEAP_LOCK;
  return heap.has_started || start_locked();
}

struct thread *runtime_attach_thread_slowly(void) {
  if (!runtime_start()) return nullptr;
  return current_thread ? current_thread : thread_add_self(); // Starting may have attached it.
}

void *runtime_call_blocked(void *(*function)(void *), void *argument) {
  return runtime_attach_thread() ? thread_call_blocked(function, argument) : function(argument);
}

void *runtime_call_unblocked(void *(*function)(void *), void *argument) {
  return runtime_attach_thread() ? thread_call_unblocked(function, argument) : function(argument);
}

// A program may drop its privileges before it starts the collector. One that only inherits
// LD_PRELOAD must be left as it is.
[[gnu::constructor]] static void prepare_for_setuid(void) {
  int saved_errno = errno;
  if (libc_is_linked_from_archive() || modules_any_depends_on("libgc.so") ||
      modules_any_depends_on("libtine.so"))
    pages_open_if_privileged();
  errno = saved_errno;
}

__attribute__((destructor)) static void print_summary_at_exit(void) {
  if (!heap_has_started() || !settings.stats) return;
  tine_stats stats = statistics_read();
  summary_print(&stats);
  observers_print_features();
}
