#include "runtime/requests.h"

#include <errno.h>

#include "collector/pause.h"
#include "runtime/runtime.h"
#include "runtime/scheduler/maintenance.h"
#include "runtime/scheduler/scheduler.h"
#include "trace/stacks.h"

void request_run(void (*action)(void)) {
  int saved_errno = errno;
  if (runtime_attach_thread()) {
    lock_heap();
    action();
    unlock_heap();
    scheduler_run_deferred_work();
  }
  errno = saved_errno;
}

static void collect_on_request(enum collection_cause cause, bool compacts, bool decommits_all) {
  scheduler_collect_full(cause, compacts);
  if (!pause_is_running()) maintenance_decommit_on_request(decommits_all);
}

static void collect_full(void) {
  collect_on_request(CAUSE_REQUEST, false, false);
}

static void collect_and_decommit(void) {
  collect_on_request(CAUSE_REQUEST, false, true);
}

static void collect_and_compact(void) {
  collect_on_request(CAUSE_REQUEST, true, true);
}

static void prepare_to_fork(void) {
  collect_on_request(CAUSE_PREFORK, true, true);
}

// The collector's frames are scanned too, and their unused slots hold whatever was there before.
void request_full_collection(bool decommits_all) {
  stacks_clear_stale_words();
  request_run(decommits_all ? collect_and_decommit : collect_full);
}

void request_compaction(void) {
  stacks_clear_stale_words();
  request_run(collect_and_compact);
}

void request_prefork(void) {
  stacks_clear_stale_words();
  request_run(prepare_to_fork);
}
