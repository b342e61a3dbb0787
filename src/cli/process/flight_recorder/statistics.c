#include "cli/process/flight_recorder/statistics.h"

#include "format/event_names.h"

#define RATE_WINDOW_NS (10 * SECOND_NS)

RateBaseline rate_baseline_find_recent(const RingSnapshot *snapshot, uint64_t now_ns) {
  const struct ring_counters *counters = &snapshot->counters;
  uint64_t target_ns = saturating_subtract(now_ns, RATE_WINDOW_NS);
  if (counters->updated_ns <= target_ns)
    return (RateBaseline){target_ns, counters->allocated_bytes, counters->promoted_bytes};
  RateBaseline best = {counters->start_ns, 0, 0};
  for (guint i = 0; i < snapshot->events->len; i++) {
    const struct ring_event *event = &g_array_index(snapshot->events, struct ring_event, i);
    uint64_t end_ns = event->start_ns + event->duration_ns;
    if (end_ns > target_ns && end_ns - target_ns >= saturating_subtract(target_ns, best.time_ns))
      break;
    best = (RateBaseline){end_ns, event->allocated_bytes, event->promoted_bytes};
  }
  return best;
}

static double convert_to_ms(uint64_t time_ns) {
  return (double)time_ns / (double)MILLISECOND_NS;
}

static double convert_to_s(uint64_t time_ns) {
  return (double)time_ns / (double)SECOND_NS;
}

uint64_t compute_bytes_per_s(uint64_t total_bytes, uint64_t earlier_bytes, uint64_t elapsed_ns) {
  double rate =
      (double)saturating_subtract(total_bytes, earlier_bytes) * 1e9 / (double)MAX(elapsed_ns, 1);
  return (uint64_t)MIN(rate, 1e18);
}

CollectorStatistics collector_statistics_compute(pid_t pid, const char *name,
                                                 const struct ring_counters *counters,
                                                 RateBaseline baseline, uint64_t now_ns) {
  uint64_t elapsed_ns = saturating_subtract(now_ns, baseline.time_ns);
  return (CollectorStatistics){
      .pid = pid,
      .name = name,
      .counters = *counters,
      .uptime_s = convert_to_s(saturating_subtract(now_ns, counters->start_ns)),
      .idle_s = convert_to_s(saturating_subtract(now_ns, counters->updated_ns)),
      .fragmentation = counters_get_fragmentation(counters),
      .allocated_bytes_per_s =
          compute_bytes_per_s(counters->allocated_bytes, baseline.allocated_bytes, elapsed_ns),
      .promoted_bytes_per_s =
          compute_bytes_per_s(counters->promoted_bytes, baseline.promoted_bytes, elapsed_ns),
      .pause_total_ms = convert_to_ms(counters->pause_total_ns),
      .pause_p99_ms = convert_to_ms(counters_get_pause_quantile_ns(counters, 0.99)),
      .pause_max_ms = convert_to_ms(counters->pause_max_ns),
      .has_kernel_tracking = counters->kernel_tracking != 0,
  };
}

GArray *pause_histogram_build(const struct ring_counters *counters) {
  GArray *buckets = g_array_new(false, false, sizeof(PauseBucket));
  for (unsigned i = 0; i < RING_PAUSE_BUCKETS; i++) {
    uint64_t limit_ns = ring_get_bucket_limit_ns(i);
    PauseBucket bucket = {convert_to_ms(limit_ns == UINT64_MAX ? counters->pause_max_ns : limit_ns),
                          counters->pause_counts[i]};
    if (bucket.count) g_array_append_val(buckets, bucket);
  }
  return buckets;
}

const char *event_get_name(const struct ring_event *event) {
  static const char *const names[RING_EVENT_KINDS] = {[RING_YOUNG_PAUSE] = "Pause Young",
                                                      [RING_FULL_PAUSE] = "Pause Full",
                                                      [RING_UNSHARED_PAUSE] = "Pause Worker",
                                                      [RING_REMARK_PAUSE] = "Pause Remark",
                                                      [RING_INSPECT_PAUSE] = "Pause Inspect",
                                                      [RING_CYCLE] = "Concurrent Cycle",
                                                      [RING_RELEASE] = "Release"};
  return names[event->kind];
}

GArray *event_summaries_build(const RingSnapshot *snapshot, size_t max_count) {
  GArray *summaries = g_array_new(false, false, sizeof(EventSummary));
  for (size_t i = saturating_subtract(snapshot->events->len, max_count); i < snapshot->events->len;
       i++) {
    const struct ring_event *event = &g_array_index(snapshot->events, struct ring_event, i);
    bool has_cause = event->kind != RING_RELEASE && event->kind != RING_INSPECT_PAUSE;
    EventSummary summary = {
        .event = event,
        .time_s = convert_to_s(saturating_subtract(event->start_ns, snapshot->counters.start_ns)),
        .name = event_get_name(event),
        .cause = has_cause ? cause_get_name(event->cause) : nullptr,
        .reason = reason_get_name(event->reason),
        .duration_ms = convert_to_ms(event->duration_ns),
        .before_bytes = event->before_bytes,
        .after_bytes = event->after_bytes,
    };
    g_array_append_val(summaries, summary);
  }
  return summaries;
}
