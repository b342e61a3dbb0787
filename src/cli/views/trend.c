#include "cli/views/trend.h"

#include "cli/output/table.h"
#include "cli/support/text.h"
#include "cli/views/trend_findings.h"
#include "cli/views/trend_sentences.h"
#include "cli/views/trend_tables.h"

#include <math.h>
#include <stdio.h>

enum { MAX_SPIKE_ROWS = 20, MAX_ENDPOINT_ROWS = 10 };

typedef struct {
  const char *name, *verdict;
  const char *current, *peak, *leak_per_hour, *after_week;
  uint64_t restart_count;
  OptionalCount instance_count;
} SeriesRow;

static void print_sentences(const char *title, const GPtrArray *sentences) {
  if (sentences->len > 0) printf("\n%s\n", title);
  for (size_t i = 0; i < sentences->len; i++)
    output_paragraph("  %s", (const char *)sentences->pdata[i]);
}

static const char *store_amount(GStringChunk *texts, const SeriesReport *report, double bytes) {
  return isnan(bytes) ? nullptr
                      : g_string_chunk_insert(texts, series_format_amount(report, bytes).text);
}

static void print_findings(const Analysis *analysis) {
  g_autoptr(GArray) findings = findings_describe(analysis);
  RECORDS_EACH(const FindingDescription, finding, findings) {
    printf("\n%s\n", finding->title);
    output_paragraph("  %s", finding->evidence);
    output_paragraph("  Next step: %s", finding->advice);
  }
}

static void print_spikes(const SeriesReport *report) {
  if (report->spikes->len == 0) return;
  g_autoptr(GArray) rows = spike_rows_build(report, MAX_SPIKE_ROWS);
  putchar('\n');
  if (rows->len < report->spikes->len) printf("The %u largest spikes\n", rows->len);
  table_print(spike_columns, rows, nullptr);
}

static void print_endpoints(GArray *endpoints) {
  g_autoptr(GArray) rows = g_array_copy(endpoints);
  records_truncate(rows, MAX_ENDPOINT_ROWS);
  putchar('\n');
  table_print(endpoint_columns, rows, nullptr);
}

static void print_series_table(const GArray *reports) {
  static const Column columns[] = {
      COLUMN(SeriesRow, name, nullptr, "SERIES", CELL_TEXT),
      COLUMN(SeriesRow, verdict, nullptr, "VERDICT", CELL_WORD),
      COLUMN(SeriesRow, current, nullptr, "NOW", CELL_NUMBER),
      COLUMN(SeriesRow, peak, nullptr, "PEAK", CELL_NUMBER, .is_optional = true),
      COLUMN(SeriesRow, leak_per_hour, nullptr, "LEAK/HOUR", CELL_NUMBER, .is_optional = true),
      COLUMN(SeriesRow, after_week, nullptr, "IN A WEEK", CELL_NUMBER, .is_optional = true),
      COLUMN(SeriesRow, restart_count, nullptr, "RESTARTS", CELL_NUMBER, .is_optional = true),
      COLUMN(SeriesRow, instance_count, nullptr, "INSTANCES", CELL_NUMBER, .is_optional = true),
      {},
  };
  g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
  g_autoptr(GArray) rows = records_new(sizeof(SeriesRow), nullptr);
  RECORDS_EACH(const SeriesReport, report, reports) {
    SeriesRow row = {
        .name = report->name,
        .verdict = verdict_get_name(report->verdict),
        .current = store_amount(texts, report, report->current_bytes),
        .peak = store_amount(texts, report, report->peak_bytes),
        .leak_per_hour =
            store_amount(texts, report,
                         report->verdict == VERDICT_LEAK ? report->leak_bytes_per_hour.value : NAN),
        .after_week = store_amount(
            texts, report,
            report->classification->series->has_ended ? NAN : report->after_week_bytes.value),
        .restart_count = report->restart_pattern.restarts,
    };
    if (isfinite(report->instance_count))
      row.instance_count = make_count((uint64_t)report->instance_count);
    g_array_append_val(rows, row);
  }
  putchar('\n');
  table_print(columns, rows, nullptr);
}

void analysis_print(const Analysis *analysis) {
  const TrendReport *report = analysis->report;
  const SeriesReport *headline = trend_report_get_headline(report);
  Style style = headline->verdict == VERDICT_LEAK        ? STYLE_RED
                : headline->verdict == VERDICT_TOO_SHORT ? STYLE_YELLOW
                                                         : STYLE_GREEN;
  g_autofree char *name = text_escape(headline->name);
  printf("%s%s%s: %s\n", output_get_style(style), verdict_get_name(headline->verdict),
         output_get_style(STYLE_PLAIN), name);
  g_auto(SeriesDescription) description = series_describe(headline);
  output_paragraph("%s", description.summary);
  print_sentences("About the file", analysis->series_set->notes);
  print_sentences("Evidence", description.evidence);
  print_sentences("If it keeps running", description.outlook);
  print_findings(analysis);
  print_spikes(analysis->findings.spiking_series);
  if (analysis->endpoints) print_endpoints(analysis->endpoints);
  if (report->series->len > 1) print_series_table(report->series);
}
