#include "cli/views/workers.h"

#include "cli/output/table.h"
#include "cli/support/size.h"
#include "cli/views/process_usage.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

constexpr size_t MAX_AREA_ROWS = 8;
constexpr size_t MAX_PAGE_MAPS = 3;
constexpr size_t MAX_WORKER_PAGE_MAPS = 8;
constexpr size_t MAX_LISTED_STRIDES = 4;

static char *format_member_name(const void *record) {
  return process_usage_format_name(&((const TreeMember *)record)->usage);
}

static char *format_role(const void *record) {
  return ((const TreeMember *)record)->is_cold.value ? g_strdup("cold worker") : nullptr;
}

static const Column member_columns[] = {
    COLUMN(TreeMember, usage.pid, "pid", "PID", CELL_NUMBER),
    COLUMN(TreeMember, role_name, "role", "ROLE", CELL_WORD, .format = format_role),
    COLUMN(TreeMember, usage.name, "name", "NAME", CELL_TEXT, .has_total = true,
           .format = format_member_name),
    COLUMN(TreeMember, usage.status, "status"),
    COLUMN(TreeMember, usage.rss_bytes, "rss_bytes", "RSS", CELL_BYTES),
    COLUMN(TreeMember, usage.pss_bytes, "pss_bytes", "PSS", CELL_BYTES, .has_total = true),
    COLUMN(TreeMember, usage.uss_bytes, "uss_bytes", "USS", CELL_BYTES, .has_total = true),
    COLUMN(TreeMember, copied_bytes, "copied_bytes", "COPIED", CELL_BYTES, .is_optional = true),
    COLUMN(TreeMember, shared_bytes, "shared_bytes", "SHARED", CELL_BYTES, .is_optional = true),
    COLUMN(TreeMember, new_bytes, "new_bytes"),
    COLUMN(TreeMember, usage.swap_bytes, "swap_bytes", "SWAP", CELL_BYTES, .is_optional = true),
    COLUMN(TreeMember, usage.hugetlb_bytes, "hugetlb_bytes", "HUGETLB", CELL_BYTES,
           .is_optional = true),
    COLUMN(TreeMember, largest_area, "mostly_in", "USS MOSTLY IN", CELL_TEXT, .is_optional = true),
    COLUMN(TreeMember, usage.peak_rss_bytes, "peak_rss_bytes"),
    COLUMN(TreeMember, is_cold, "cold"),
    {},
};

static char *format_pattern(const void *record) {
  OptionalCount stride_bytes = ((const AreaReport *)record)->copies.stride_bytes;
  return stride_bytes.is_known ? g_strdup_printf("stride %" PRIu64, stride_bytes.value) : nullptr;
}

static const Column area_columns[] = {
    COLUMN(AreaReport, mean.label, "label", "REGION", CELL_TEXT),
    COLUMN(AreaReport, mean.inherited_bytes, "inherited_bytes", "INHERITED", CELL_BYTES),
    COLUMN(AreaReport, mean.copied_bytes, "copied_bytes", "COPIED", CELL_BYTES),
    COLUMN(AreaReport, mean.new_bytes, "new_bytes", "NEW", CELL_BYTES),
    COLUMN(AreaReport, copies.differing_fraction, "differing_share", "DIFFERS", CELL_PERCENT,
           .is_optional = true),
    COLUMN(AreaReport, copies.pattern, "pattern", "PATTERN", CELL_WORD, .is_optional = true,
           .format = format_pattern),
    COLUMN(AreaReport, copies.stride_bytes, "stride_bytes"),
    COLUMN(AreaReport, mean.start, "start", "START", CELL_NUMBER, .is_optional = true),
    {},
};

static void print_members(const SharingReport *report) {
  const UsageTotal *total = &report->total;
  table_print(member_columns, report->members,
              &(TreeMember){.usage = {.name = total->is_partial ? "total (partial)" : "total",
                                      .pss_bytes = total->pss_bytes,
                                      .uss_bytes = total->uss_bytes}});
  putchar('\n');
  output_paragraph("Together they use %s, of which %s is shared. Their RSS adds up to %s.",
                   size_format_optional(total->pss_bytes).text,
                   size_format(report->shared_bytes).text,
                   size_format_optional(total->rss_sum_bytes).text);
  if (!report->has_forked_workers)
    output_paragraph("These workers were started with exec, so they inherited nothing. If one of "
                     "them forks workers of its own, give its pid.");
}

static void print_cold_workers(const SharingReport *report) {
  uint64_t cold_count = report->capacity.cold_count;
  if (cold_count == report->worker_count)
    output_paragraph("The workers are cold: they have done little work, and will cost more under "
                     "load. Measure again after real traffic.");
  else if (cold_count > 0)
    output_paragraph("%" PRIu64 " of %" PRIu64
                     " workers %s cold, so the count that fits goes by the others.",
                     cold_count, report->worker_count, cold_count == 1 ? "is" : "are");
}

static void print_capacity(const WorkerCapacity *capacity) {
  output_paragraph("One more worker costs about %s, with its page tables; the largest costs %s.",
                   size_format(capacity->mean_cost_bytes).text,
                   size_format(capacity->max_cost_bytes).text);
  if (capacity->spike_bytes.value > 0)
    output_paragraph("At its peak, worker %d took %s more than now. Any worker may get such a "
                     "request, so allow %s for each.",
                     capacity->spike_pid, size_format(capacity->spike_bytes.value).text,
                     size_format(capacity->peak_cost_bytes).text);
  if (!capacity->limit_bytes.is_known) {
    output_paragraph("No cgroup limits them; --limit SIZE says how many workers fit.");
    return;
  }
  output_paragraph("Workers that fit under %s of %s: %" PRIu64 ", or %" PRIu64 " like the largest.",
                   capacity->is_cgroup_limit ? "the cgroup's limit" : "a limit",
                   size_format(capacity->limit_bytes.value).text, capacity->mean_fit_count.value,
                   capacity->max_fit_count.value);
}

// The copy borrows the records' text.
static GArray *copy_areas(const GArray *areas) {
  return g_array_append_vals(records_new(sizeof(AreaReport), nullptr), areas->data, areas->len);
}

static void print_areas(const GArray *areas) {
  g_autoptr(GArray) rows = copy_areas(areas);
  records_truncate(rows, MAX_AREA_ROWS);
  g_autofree char *label = g_strdup_printf("%u more", areas->len - rows->len);
  AreaReport remainder = {.mean.label = label, .copies.differing_fraction = NAN};
  for (size_t i = rows->len; i < areas->len; i++) {
    const AreaSummary *area = &g_array_index(areas, AreaReport, i).mean;
    remainder.mean.inherited_bytes += area->inherited_bytes;
    remainder.mean.copied_bytes += area->copied_bytes;
    remainder.mean.new_bytes += area->new_bytes;
  }
  if (areas->len > rows->len) g_array_append_val(rows, remainder);
  output_paragraph("What the average worker has made private:");
  table_print(area_columns, rows, nullptr);
}

static void print_page_map(const char *title, const char *cells) {
  printf("%9s  ", title);
  for (const char *cell = cells; *cell; cell++) {
    Style style = *cell == '.' ? STYLE_GREEN : (*cell == ':' ? STYLE_YELLOW : STYLE_RED);
    printf("%s%c", cell > cells && cell[-1] == *cell ? "" : output_get_style(style), *cell);
  }
  printf("%s\n", output_get_style(STYLE_PLAIN));
}

static void print_worker_page_map(const TreeMember *worker, const AreaSummary *mean) {
  g_autofree char *all_shared = g_strnfill(strlen(mean->page_map), '.');
  const char *cells = all_shared;
  RECORDS_EACH(const AreaSummary, area, worker->areas)
    if (area->area_index == mean->area_index) cells = area->page_map;
  g_autofree char *title = g_strdup_printf("%d", worker->usage.pid);
  print_page_map(title, cells);
}

static void print_page_maps(const SharingReport *report) {
  g_autoptr(GArray) areas = copy_areas(report->areas);
  RECORDS_SORT_DESCENDING(areas, AreaReport, mean.copied_bytes);
  records_truncate(areas, MAX_PAGE_MAPS);
  uint64_t max_bytes = areas->len ? g_array_index(areas, AreaReport, 0).mean.copied_bytes : 0;
  if (max_bytes == 0) return;
  putchar('\n');
  output_paragraph("Inherited pages (. shared  : some copied  + most copied  # all copied):");
  RECORDS_EACH(const AreaReport, area, areas) {
    const AreaSummary *mean = &area->mean;
    if (mean->copied_bytes * 20 < max_bytes) break;
    output_paragraph("  %s, %s at 0x%" PRIx64, mean->label, size_format(mean->inherited_bytes).text,
                     mean->start.value);
    if (report->worker_count > MAX_WORKER_PAGE_MAPS) {
      print_page_map("average", mean->page_map);
      continue;
    }
    RECORDS_EACH(const TreeMember, member, report->members)
      if (member->copied_bytes.is_known) print_worker_page_map(member, mean);
  }
}

static void print_patterns(const CopyStatistics *statistics) {
  const double *fractions = statistics->pattern_fractions;
  g_autoptr(GString) strides = g_string_new(nullptr);
  for (size_t i = 0; i < MIN(statistics->stride_count, MAX_LISTED_STRIDES); i++)
    g_string_append_printf(strides, "%s%" PRIu64, i ? ", " : " (",
                           statistics->strides[i].stride_bytes);
  if (strides->len) g_string_append(strides, " bytes)");

  output_paragraph("Of %s of copied pages compared with the parent's, %s (%.2f%%) differ:",
                   size_format(statistics->compared_bytes).text,
                   size_format(statistics->differing_bytes).text,
                   100 * statistics->differing_fraction);
  printf("%5.0f%% of pages differ in a few bytes at a regular stride%s\n",
         100 * fractions[PATTERN_STRIDED], strides->str);
  printf("%5.0f%% differ in a few scattered bytes\n", 100 * fractions[PATTERN_SCATTERED]);
  printf("%5.0f%% are identical: written, then put back\n", 100 * fractions[PATTERN_IDENTICAL]);
  printf("%5.0f%% are rewritten\n", 100 * fractions[PATTERN_REWRITTEN]);
  if (fractions[PATTERN_COLLAPSED] > 0)
    printf("%5.0f%% are identical: merged into huge pages by the kernel\n",
           100 * fractions[PATTERN_COLLAPSED]);
  putchar('\n');
}

static void print_diagnosis(const Diagnosis *diagnosis) {
  putchar('\n');
  if (diagnosis->statistics.compared_bytes > 0) print_patterns(&diagnosis->statistics);
  output_paragraph("Cause: %s. %s", diagnosis->cause_name, diagnosis->explanation);
  if (diagnosis->remedy) output_paragraph("Remedy: %s", diagnosis->remedy);
}

void sharing_report_print_text(const SharingReport *report) {
  print_members(report);
  print_capacity(&report->capacity);
  print_cold_workers(report);
  // With --why, the diagnosis says the same.
  if (report->advice && report->diagnosis.cause != COPY_CAUSE_NOT_PRELOADED)
    output_paragraph("%s", report->advice);
  putchar('\n');
  print_areas(report->areas);
  print_page_maps(report);
  if (report->has_diagnosis) print_diagnosis(&report->diagnosis);
}

void sharing_report_print_csv(const SharingReport *report) {
  if (report->has_diagnosis)
    csv_print(area_columns, report->areas);
  else
    csv_print(member_columns, report->members);
}
