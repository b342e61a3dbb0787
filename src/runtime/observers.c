#include "runtime/observers.h"

#include <errno.h>

#include "diagnostics/dump_stream.h"
#include "diagnostics/log.h"
#include "diagnostics/recorder.h"
#include "heap/dirty_pages.h"
#include "mutator/world.h"
#include "platform/sandbox.h"
#include "runtime/dump_request.h"
#include "runtime/scheduler/maintenance.h"
#include "runtime/statistics.h"
#include "support/report.h"
#include "support/settings.h"
#include "trace/worker_pool.h"

enum { MIN_GROWTH_BYTES = 128 * KIB, GROWTH_SHARE = 64 };

size_t observers_due_span_bytes;

static tine_stats at_fork;

static void record(const struct event *event) {
  observers_due_span_bytes =
      heap.span_bytes +
      max_size(MIN_GROWTH_BYTES + types.used_pool_count * (size_t)BLOCK_BYTES / 4,
               heap.span_bytes / GROWTH_SHARE); // Reading the counters visits every pool.
  if (!settings.recorder) return;
  tine_stats stats = statistics_read();
  struct ring_counters counters = {
      .young_collections = stats.young_collections,
      .full_collections = stats.full_collections,
      .concurrent_collections = stats.concurrent_collections,
      .pauses = stats.pauses,
      .pause_total_ns = stats.pause_total_ns,
      .pause_max_ns = stats.pause_max_ns,
      .allocated_bytes = saturating_subtract(stats.allocated_bytes, at_fork.allocated_bytes),
      .promoted_bytes = stats.promoted_bytes,
      .released_bytes = saturating_subtract(stats.released_bytes, at_fork.released_bytes),
      .live_bytes = stats.live_bytes,
      .used_bytes = heap.used_bytes,
      .eden_bytes = stats.eden_bytes,
      .survivor_bytes = stats.survivor_bytes,
      .tenured_bytes = stats.tenured_bytes,
      .permanent_bytes = stats.permanent_bytes,
      .external_bytes = stats.external_bytes,
      .block_bytes = stats.block_bytes,
      .hole_bytes = saturating_subtract(heap.resident_bytes - heap.idle_bytes, heap.used_bytes),
      .resident_bytes = stats.resident_bytes,
      .peak_resident_bytes = stats.peak_resident_bytes,
      .mapped_bytes = stats.mapped_bytes,
      .target_bytes = stats.target_bytes,
      .tenuring_threshold = stats.tenuring_threshold,
      .marker_threads = stats.marker_threads,
      .kernel_tracking = stats.kernel_tracking,
  };
  recorder_write(event, &counters);
}

static void configure_recorder(void) {
  settings.recorder ? recorder_start() : recorder_stop();
  dump_request_listen();
  record(nullptr);
}

static void on_event(const struct event *event) {
  log_event(event, heap.resident_bytes);
  if (event->kind == EVENT_FORKED) {
    at_fork = statistics_read();
    recorder_detach();
    configure_recorder();
  } else {
    record(event);
  }
}

bool observers_configure(void) {
  int saved_errno = errno;
  if (*settings.dump_on_oom_path) dump_stream_reserve();
  if (heap_has_started()) configure_recorder();
  bool has_log = log_configure();
  errno = saved_errno;
  return has_log;
}

static void poll_observers(void) {
  dump_request_poll();
  recorder_restore_descriptor();
  record(nullptr);
}

void observers_start(void) {
  maintenance_set_tick_hook(poll_observers);
  static struct event_listener listener = {.on_event = on_event};
  events_listen(&listener);
  if (!observers_configure()) report_line("%s", report_get_last_error());
}

void observers_refresh(void) {
  record(nullptr);
}

static void print_feature(const char *name, const char *limitation) {
  report_line("  %-15s  %s%s", name, limitation ? "unavailable: " : "available",
              limitation ? limitation : "");
}

static const char *describe_thread_limitation(void) {
  if (worker_pool_get_limit() < 2) return "the options or the CPU count allow one thread";
  return worker_pool_may_create_threads() ? nullptr : sandbox_describe();
}

void observers_print_features(void) {
  HOLD_HEAP_LOCK;
  if (!embedder.is_cooperative) print_feature("write tracking", dirty_pages_describe_limitation());
  print_feature("helper threads", describe_thread_limitation());
  print_feature("flight recorder", recorder_describe_limitation());
}

void observers_print_settings(void) {
  settings_print();
  report_line("in force, with suspend signal %d:", world_get_suspend_signal());
  observers_print_features();
}
