#include "support/assertions.h"

#include "support/report.h"

bool assertions_are_exhaustive;
THREAD_LOCAL unsigned heap_lock_depth;
bool is_world_stopped;

[[gnu::cold]] void assertions_fail(const char *condition, const char *function) {
  report_fatal("internal error: assertion `%s` failed in %s", condition, function);
}
