#include "cli/views/stat.h"

#include "cli/output/table.h"
#include "cli/support/size.h"
#include "format/event_names.h"

#include <inttypes.h>
#include <stdio.h>

constexpr size_t MAX_TEXT_EVENTS = 8;

#define STATISTIC(member, key) COLUMN(CollectorStatistics, member, key)
#define TEXT_LINE(member, heading, kind) COLUMN(CollectorStatistics, member, nullptr, heading, kind)

static const Column data_columns[] = {
    STATISTIC(pid, "pid"),
    STATISTIC(uptime_s, "uptime_s"),
    STATISTIC(idle_s, "idle_s"),
    STATISTIC(counters.live_bytes, "live_bytes"),
    STATISTIC(counters.used_bytes, "used_bytes"),
    STATISTIC(counters.resident_bytes, "resident_bytes"),
    STATISTIC(counters.peak_resident_bytes, "peak_resident_bytes"),
    STATISTIC(counters.target_bytes, "target_bytes"),
    STATISTIC(counters.eden_bytes, "eden_bytes"),
    STATISTIC(counters.survivor_bytes, "survivor_bytes"),
    STATISTIC(counters.tenured_bytes, "tenured_bytes"),
    STATISTIC(counters.permanent_bytes, "permanent_bytes"),
    STATISTIC(counters.external_bytes, "external_bytes"),
    STATISTIC(fragmentation, "fragmentation"),
    STATISTIC(counters.allocated_bytes, "allocated_bytes"),
    STATISTIC(allocated_bytes_per_s, "allocated_bytes_per_s"),
    STATISTIC(counters.promoted_bytes, "promoted_bytes"),
    STATISTIC(promoted_bytes_per_s, "promoted_bytes_per_s"),
    STATISTIC(counters.released_bytes, "released_bytes"),
    STATISTIC(counters.young_collections, "young_collections"),
    STATISTIC(counters.full_collections, "full_collections"),
    STATISTIC(counters.concurrent_collections, "concurrent_collections"),
    STATISTIC(counters.pauses, "pauses"),
    STATISTIC(pause_total_ms, "pause_total_ms"),
    STATISTIC(pause_p99_ms, "pause_p99_ms"),
    STATISTIC(pause_max_ms, "pause_max_ms"),
    STATISTIC(counters.tenuring_threshold, "tenuring_threshold"),
    STATISTIC(counters.marker_threads, "marker_threads"),
    STATISTIC(has_kernel_tracking, "kernel_tracking"),
    {},
};

static const Column text_columns[] = {
    TEXT_LINE(name, "Process", CELL_TEXT),
    TEXT_LINE(uptime_s, "Running for, s", CELL_NUMBER),
    TEXT_LINE(counters.live_bytes, "Live at last full collection", CELL_BYTES),
    TEXT_LINE(counters.used_bytes, "In use", CELL_BYTES),
    TEXT_LINE(counters.eden_bytes, "  eden", CELL_BYTES),
    TEXT_LINE(counters.survivor_bytes, "  survivors", CELL_BYTES),
    TEXT_LINE(counters.tenured_bytes, "  tenured", CELL_BYTES),
    TEXT_LINE(counters.permanent_bytes, "  permanent", CELL_BYTES),
    TEXT_LINE(counters.resident_bytes, "Resident", CELL_BYTES),
    TEXT_LINE(counters.peak_resident_bytes, "  at its peak", CELL_BYTES),
    TEXT_LINE(fragmentation, "Fragmentation", CELL_PERCENT),
    TEXT_LINE(counters.released_bytes, "Returned to the kernel", CELL_BYTES),
    TEXT_LINE(counters.allocated_bytes, "Allocated", CELL_BYTES),
    TEXT_LINE(allocated_bytes_per_s, "  lately, each second", CELL_BYTES),
    TEXT_LINE(counters.promoted_bytes, "Promoted", CELL_BYTES),
    TEXT_LINE(promoted_bytes_per_s, "  lately, each second", CELL_BYTES),
    TEXT_LINE(counters.young_collections, "Young collections", CELL_NUMBER),
    TEXT_LINE(counters.full_collections, "Full collections", CELL_NUMBER),
    TEXT_LINE(counters.concurrent_collections, "  concurrent", CELL_NUMBER),
    TEXT_LINE(pause_total_ms, "Pauses in all, ms", CELL_NUMBER),
    TEXT_LINE(pause_max_ms, "  longest", CELL_NUMBER),
    {},
};

static const Column bucket_columns[] = {
    COLUMN(PauseBucket, limit_ms, "up_to_ms", "UP TO MS", CELL_NUMBER),
    COLUMN(PauseBucket, count, "count", "PAUSES", CELL_NUMBER),
    {},
};

static const Column event_columns[] = {
    COLUMN(EventSummary, time_s, "time_s", "SECONDS", CELL_NUMBER),
    COLUMN(EventSummary, name, "name", "LATEST EVENTS", CELL_WORD),
    COLUMN(EventSummary, duration_ms, "duration_ms", "MS", CELL_NUMBER),
    COLUMN(EventSummary, before_bytes, "before_bytes", "BEFORE", CELL_BYTES),
    COLUMN(EventSummary, after_bytes, "after_bytes", "AFTER", CELL_BYTES),
    COLUMN(EventSummary, cause, "cause", "CAUSE", CELL_TEXT, .is_optional = true),
    COLUMN(EventSummary, reason, "reason", "REASON", CELL_TEXT, .is_optional = true),
    {},
};

static json_t *events_to_json(const GArray *summaries) {
  json_t *array = json_array();
  RECORDS_EACH(const EventSummary, summary, summaries) {
    json_t *object = record_to_json(event_columns, summary), *phases = json_object();
    for (unsigned phase = 0; phase < RING_PHASES; phase++)
      if (summary->event->phase_us[phase])
        json_object_set_new(phases, phase_get_name(phase),
                            json_count(summary->event->phase_us[phase]));
    json_object_set_new(object, "phases_us", phases);
    json_array_append_new(array, object);
  }
  return array;
}

void stat_print_details(const CollectorStatistics *statistics, const RingSnapshot *snapshot,
                        OutputFormat format) {
  g_autoptr(GArray) histogram = pause_histogram_build(&snapshot->counters);
  g_autoptr(GArray) events =
      event_summaries_build(snapshot, format == OUTPUT_JSON ? SIZE_MAX : MAX_TEXT_EVENTS);
  if (format == OUTPUT_JSON) {
    output_json(json_merge(record_to_json(data_columns, statistics),
                           json_pack("{s:o, s:o, s:o}", "name", json_text(statistics->name),
                                     "pause_histogram", records_to_json(bucket_columns, histogram),
                                     "events", events_to_json(events))));
    return;
  }
  table_print_record(text_columns, statistics);
  if (events->len == 0) return;
  putchar('\n');
  table_print(bucket_columns, histogram, nullptr);
  putchar('\n');
  table_print(event_columns, events, nullptr);
}

static void print_text_line(const CollectorStatistics *statistics, bool is_first) {
  const struct ring_counters *counters = &statistics->counters;
  if (is_first)
    puts(" SECONDS      EDEN  SURVIVOR   TENURED  RESIDENT  FRAG   ALLOC/S PROMOTE/S    YOUNG  "
         " FULL  PAUSED MS");
  printf("%8.1f %9s %9s %9s %9s %4.0f%% %9s %9s %8" PRIu64 " %6" PRIu64 " %10.1f\n",
         statistics->uptime_s, size_format(counters->eden_bytes).text,
         size_format(counters->survivor_bytes).text, size_format(counters->tenured_bytes).text,
         size_format(counters->resident_bytes).text, 100 * statistics->fragmentation,
         size_format(statistics->allocated_bytes_per_s).text,
         size_format(statistics->promoted_bytes_per_s).text, counters->young_collections,
         counters->full_collections, statistics->pause_total_ms);
}

void stat_print_line(const CollectorStatistics *statistics, OutputFormat format, bool is_first) {
  if (format == OUTPUT_JSON) {
    output_json_line(record_to_json(data_columns, statistics));
  } else if (format == OUTPUT_CSV) {
    if (is_first) csv_print_header(data_columns);
    csv_print_record(data_columns, statistics);
  } else {
    print_text_line(statistics, is_first);
  }
  fflush(stdout);
}
