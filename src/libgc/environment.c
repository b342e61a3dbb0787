// libgc's environment variables.
#include <limits.h>
#include <stdlib.h>

#include "libgc/adapter.h"
#include "libgc/messages.h"

static const char *get_variable(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : nullptr;
}

static void forward_to_option(const char *name, const char *option) {
  const char *value = get_variable(name);
  if (value && !settings_is_set_by_variable(option) && !settings_set(option, value))
    report_warning("ignoring %s: %s", name, report_get_last_error());
}

static unsigned long parse_count(const char *name, unsigned long default_count) {
  const char *value = get_variable(name);
  if (!value) return default_count;
  char *end;
  long number = strtol(value, &end, 10);
  if (!*end && number > 0 && number <= INT_MAX) return (unsigned long)number;
  report_warning("ignoring %s: expected a positive whole number", name);
  return default_count;
}

// As in libgc, most switches are on whatever their value.
static bool is_set(const char *name) {
  return secure_getenv(name);
}

static bool is_on(const char *name) {
  return is_set(name) && strcmp(secure_getenv(name), "0") != 0;
}

void libgc_read_environment(void) {
  if (get_variable("GC_LOG_FILE"))
    libgc_log_to_file(get_variable("GC_LOG_FILE"), !is_on("GC_ONLY_LOG_TO_FILE"));
  if (is_set("GC_PRINT_STATS") || is_set("GC_PRINT_VERBOSE_STATS")) libgc_log_collections();
  if (is_set("GC_DUMP_REGULARLY") || is_set("GC_PRINT_ADDRESS_MAP"))
    libgc_dump_at_collections(is_set("GC_DUMP_REGULARLY"), is_set("GC_PRINT_ADDRESS_MAP"));
  forward_to_option("GC_MAXIMUM_HEAP_SIZE", "max-heap");
  forward_to_option("GC_INITIAL_HEAP_SIZE", "initial-heap");
  forward_to_option("GC_NPROCS", "threads");
  forward_to_option("GC_MARKERS", "threads");
  GC_free_space_divisor = parse_count("GC_FREE_SPACE_DIVISOR", GC_free_space_divisor);
  GC_time_limit = parse_count("GC_PAUSE_TIME_TARGET", GC_time_limit);
  GC_full_freq = (int)parse_count("GC_FULL_FREQUENCY", (unsigned long)GC_full_freq);
  if (is_set("GC_DONT_GC")) GC_dont_gc++;
  if (is_set("GC_ALL_INTERIOR_POINTERS")) GC_all_interior_pointers = 1;
  if (is_set("GC_FIND_LEAK")) GC_find_leak = 1;
  if (is_set("GC_USE_ENTIRE_HEAP")) GC_use_entire_heap = is_on("GC_USE_ENTIRE_HEAP");
  if (is_set("GC_FORCE_UNMAP_ON_GCOLLECT"))
    GC_set_force_unmap_on_gcollect(is_on("GC_FORCE_UNMAP_ON_GCOLLECT"));
  if (is_set("GC_ENABLE_INCREMENTAL")) GC_enable_incremental();
}
