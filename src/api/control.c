// tine.h: options, collecting and statistics.
#include "runtime/embedder.h"

const char *tine_error(void) {
  return report_get_last_error();
}

bool tine_set_option(const char *name, const char *value) {
  if (!name || !value) return report_error("an option needs a name and a value");
  HOLD_HEAP_LOCK;
  if (!settings_set(name, value)) return false;
  settings_mark_explicit(option_find(name));
  if (heap_has_started()) scheduler_update();
  if (heap_has_started() && settings.print_settings &&
      option_find(name) == option_find("print-settings"))
    observers_print_settings();
  return observers_configure();
}

bool tine_get_option(const char *name, char *value, size_t capacity) {
  const struct option_spec *spec = name ? option_find(name) : nullptr;
  if (!spec) return report_error("there is no option named '%s'", name ? name : "");
  HOLD_HEAP_LOCK;
  settings_load();
  option_format(&settings, spec, value, capacity);
  return true;
}

void tine_collect(void) {
  request_full_collection(false);
}

void tine_compact(void) {
  request_compaction();
}

void tine_prefork(void) {
  request_prefork();
}

static void collect_young(void) {
  scheduler_collect_minor(CAUSE_REQUEST);
}

void tine_collect_young(void) {
  request_run(collect_young);
}

static void run_idle_maintenance(void) {
  maintenance_run(true);
}

void tine_idle(void) {
  if (heap_has_started() && maintenance_is_due()) request_run(run_idle_maintenance);
}

void tine_disable(void) {
  HOLD_HEAP_LOCK;
  scheduler_disable();
}

void tine_enable(void) {
  HOLD_HEAP_LOCK;
  scheduler_enable();
}

static void collect_if_due(void) {
  scheduler_collect_if_due(0);
}

void tine_report_external(ptrdiff_t change_bytes) {
  lock_heap();
  scheduler_report_external(change_bytes);
  unlock_heap();
  if (change_bytes > 0) request_run(collect_if_due);
}

FLATTEN void tine_get_stats(tine_stats *stats, size_t size_bytes) {
  tine_stats all = statistics_read();
  if (LIKELY(size_bytes == sizeof all)) return (void)(*stats = all);
  memset(stats, 0, size_bytes);
  memcpy(stats, &all, min_size(size_bytes, sizeof all));
}

uint64_t tine_thread_allocated_bytes(void) {
  return thread_get_allocated_bytes();
}
