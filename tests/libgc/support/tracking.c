#include "tracking.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"
#include "tine.h"

// NULL if the case does not ask for tracking.
static typeof(tine_get_stats) *find_statistics_function(void) {
  const char *option = getenv("TINE_KERNEL_TRACKING");
  return option && strcmp(option, "0") == 0 ? nullptr : dlsym(RTLD_DEFAULT, "tine_get_stats");
}

void request_write_tracking(void) {
  setenv("TINE_YOUNG_SIZE", "256k", false);
  if (find_statistics_function()) case_require_write_tracking();
}

void assert_write_tracking(bool is_expected) {
  typeof(tine_get_stats) *get_statistics = find_statistics_function();
  if (!get_statistics) return;
  tine_stats statistics;
  get_statistics(&statistics, sizeof statistics);
  assert_int_equal(statistics.kernel_tracking, is_expected);
}
