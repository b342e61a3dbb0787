#include "cli/views/watch.h"

#include "cli/output/sparkline.h"
#include "cli/output/table.h"
#include "cli/support/duration.h"
#include "cli/support/size.h"
#include "cli/support/text.h"

#include <math.h>
#include <stdio.h>

// The panel's lines other than processes: title, sparkline, headings, "more", total and a gap.
constexpr int FIXED_ROWS = 6;

static char *format_age(const void *record) {
  return g_strdup(duration_format(round(((const ProcessSample *)record)->age_s)).text);
}

static const Column columns[] = {
    COLUMN(ProcessSample, pid, "pid", "PID", CELL_NUMBER),
    COLUMN(ProcessSample, name, "name", "NAME", CELL_TEXT, .has_total = true),
    COLUMN(ProcessSample, role, "role"),
    COLUMN(ProcessSample, started_s, "started_s"),
    COLUMN(ProcessSample, age_s, nullptr, "AGE", CELL_NUMBER, .format = format_age),
    COLUMN(ProcessSample, rss_bytes, "rss_bytes", "RSS", CELL_BYTES),
    COLUMN(ProcessSample, peak_rss_bytes, "peak_rss_bytes", "PEAK", CELL_BYTES,
           .is_optional = true),
    COLUMN(ProcessSample, pss_bytes, "pss_bytes", "PSS", CELL_BYTES, .has_total = true),
    COLUMN(ProcessSample, uss_bytes, "uss_bytes", "PRIVATE", CELL_BYTES, .has_total = true),
    COLUMN(ProcessSample, shared_bytes, "shared_bytes"),
    COLUMN(ProcessSample, swap_bytes, "swap_bytes", "SWAP", CELL_BYTES, .is_optional = true),
    COLUMN(ProcessSample, hugetlb_bytes, "hugetlb_bytes"),
    COLUMN(ProcessSample, live_bytes, nullptr, "LIVE", CELL_BYTES, .is_optional = true),
    COLUMN(ProcessSample, largest_region, nullptr, "MOSTLY", CELL_WORD, .is_optional = true),
    {},
};

static json_t *regions_to_json(const MemoryUsage *regions) {
  static const Column usage_columns[] = {
      COLUMN(MemoryUsage, rss_bytes, "rss_bytes"),
      COLUMN(MemoryUsage, pss_bytes, "pss_bytes"),
      COLUMN(MemoryUsage, uss_bytes, "uss_bytes"),
      {},
  };
  if (!regions) return json_null();
  json_t *object = json_object();
  for (RegionKind kind = 0; kind < REGION_KIND_COUNT; kind++)
    if (!memory_usage_is_empty(&regions[kind]))
      json_object_set_new(object, region_kind_get_name(kind),
                          record_to_json(usage_columns, &regions[kind]));
  return object;
}

static json_t *collector_to_json(const struct ring_counters *counters) {
  if (!counters) return json_null();
  json_t *object = json_object(), *counts = json_array();
  for (size_t i = 0; i < COLLECTOR_METRIC_COUNT; i++) {
    const CollectorMetric *metric = &collector_metrics[i];
    double value = collector_metric_get_value(metric, counters);
    bool is_integer = !g_str_has_suffix(metric->name, "_s") && value < 9e18;
    json_object_set_new(object, metric->name,
                        is_integer ? json_integer((json_int_t)value) : json_real(value));
  }
  for (size_t i = 0; i < RING_PAUSE_BUCKETS; i++)
    json_array_append_new(counts, json_count(counters->pause_counts[i]));
  json_object_set_new(object, "pause_counts", counts);
  return object;
}

static json_t *malloc_totals_to_json(const MallocTotals *totals) {
  static const Column malloc_columns[] = {
      COLUMN(MallocTotals, in_use_bytes, "in_use_bytes"),
      COLUMN(MallocTotals, free_bytes, "free_bytes"),
      COLUMN(MallocTotals, free_resident_bytes, "free_resident_bytes"),
      COLUMN(MallocTotals, trimmable_bytes, "trimmable_bytes"),
      COLUMN(MallocTotals, arena_count, "arena_count"),
      {},
  };
  return totals ? record_to_json(malloc_columns, totals) : json_null();
}

static json_t *sample_to_json(const TreeSample *sample) {
  static const Column total_columns[] = {
      COLUMN(TreeSample, pss_bytes, "pss_bytes"),
      COLUMN(TreeSample, uss_bytes, "uss_bytes"),
      COLUMN(TreeSample, is_partial, "partial"),
      {},
  };
  json_t *processes = json_array();
  RECORDS_EACH(const ProcessSample, process, sample->processes) {
    json_t *object = record_to_json(columns, process);
    json_object_set_new(object, "regions", regions_to_json(process->regions));
    json_object_set_new(object, "collector", collector_to_json(process->collector));
    json_object_set_new(object, "malloc", malloc_totals_to_json(process->malloc_totals));
    json_array_append_new(processes, object);
  }
  return json_pack("{s:f, s:o, s:o}", "time_s", sample->time_s, "processes", processes, "total",
                   record_to_json(total_columns, sample));
}

static void append_history(WatchView *view, double bytes) {
  if (view->history_stride == 0) view->history_stride = 1;
  if (view->samples % view->history_stride != 0) return;
  if (view->history_count == VIEW_HISTORY) {
    view->history_count /= 2;
    view->history_stride *= 2;
    for (size_t i = 0; i < view->history_count; i++) view->history[i] = view->history[2 * i];
  }
  view->history[view->history_count++] = bytes;
}

static void print_sparkline(const WatchView *view) {
  double low_bytes, high_bytes;
  g_autofree char *bars =
      sparkline_format(view->history, view->history_count, &low_bytes, &high_bytes);
  if (view->history_count > 0)
    printf("%s %s %s", size_format((int64_t)low_bytes).text, bars,
           size_format((int64_t)high_bytes).text);
  putchar('\n');
}

// May sort and truncate the sample's processes.
static void print_panel(const WatchView *view, TreeSample *sample, double now_s, int height) {
  size_t count = sample->processes->len, max_rows = MAX(1, height - FIXED_ROWS);
  g_autofree char *path = view->recording_path ? text_escape(view->recording_path) : nullptr;
  printf("%stine watch%s  %zu process%s for %s, %s%s. Ctrl-C stops.\n",
         output_get_style(STYLE_BOLD), output_get_style(STYLE_PLAIN), count, count == 1 ? "" : "es",
         duration_format(round(now_s - view->start_s)).text,
         path ? "recording to " : "not recording", path ? path : "");
  print_sparkline(view);
  if (count > max_rows) RECORDS_SORT_DESCENDING(sample->processes, ProcessSample, uss_bytes);
  records_truncate(sample->processes, max_rows);
  table_print(columns, sample->processes,
              &(ProcessSample){.name = sample->is_partial ? "total (partial)" : "total",
                               .pss_bytes = sample->pss_bytes,
                               .uss_bytes = sample->uss_bytes});
  if (count > max_rows) printf("The total includes %zu smaller processes.\n", count - max_rows);
}

static void redraw_panel(WatchView *view, TreeSample *sample, double now_s) {
  int rows = output_get_height();
  int height = view->kind == VIEW_SCREEN ? rows : MAX(rows / 2, FIXED_ROWS + 1);
  if (height != view->panel_rows) {
    // Scroll what is on the screen into the history, and keep later output below the panel.
    for (int i = 0; i < rows; i++) putchar('\n');
    if (view->kind == VIEW_TOP_HALF) printf("\033[%d;%dr\033[%dH", height + 1, rows, height + 1);
    view->panel_rows = height;
  }
  if (view->kind == VIEW_TOP_HALF)
    printf("\0337\033[%d;999H\033[1J", height); // Save the cursor, and erase the panel.
  else
    fputs("\033[H\033[J", stdout);
  fputs("\033[H\033[?7l", stdout); // Long lines are cut, not wrapped.
  print_panel(view, sample, now_s, height);
  fputs(view->kind == VIEW_TOP_HALF ? "\033[?7h\0338" : "\033[?7h", stdout);
}

void watch_view_show(WatchView *view, const Sampler *sampler) {
  if (view->kind == VIEW_NONE) return;
  if (view->samples == 0) view->start_s = sampler->time_s;
  g_auto(TreeSample) sample = tree_sample_get(sampler);
  if (!sample.is_partial) append_history(view, (double)sample.pss_bytes.value);
  view->samples++;

  if (view->kind == VIEW_JSON_LINES) {
    output_json_line(sample_to_json(&sample));
  } else if (view->kind == VIEW_LINES) {
    if (view->samples == 1) puts("   SECONDS  PROCESSES        PSS    PRIVATE");
    printf("%10.2f %10u %10s %10s%s\n", sample.time_s - view->start_s, sample.processes->len,
           size_format_optional(sample.pss_bytes).text, size_format_optional(sample.uss_bytes).text,
           sample.is_partial ? "  partial" : "");
  } else {
    redraw_panel(view, &sample, sample.time_s);
  }
  fflush(stdout);
}

void watch_view_finish(WatchView *view) {
  if (view->kind == VIEW_TOP_HALF && view->panel_rows > 0) fputs("\0337\033[r\0338", stdout);
  fflush(stdout);
  view->kind = VIEW_NONE;
}
