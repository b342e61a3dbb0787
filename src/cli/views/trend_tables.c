#include "cli/views/trend_tables.h"

#include "cli/views/trend_findings.h"
#include "cli/views/trend_sentences.h"

#include <math.h>

typedef struct {
  double time_s;
  char *time, *peak, *rise;
  OptionalCount pid, peak_bytes, rise_bytes;
} SpikeRow;

const Column spike_columns[] = {
    COLUMN(SpikeRow, time_s, "time_s"),
    COLUMN(SpikeRow, time, "time", "TIME", CELL_WORD),
    COLUMN(SpikeRow, pid, "pid", "PID", CELL_NUMBER, .is_optional = true),
    COLUMN(SpikeRow, peak_bytes, "peak_bytes"),
    COLUMN(SpikeRow, rise_bytes, "rise_bytes"),
    COLUMN(SpikeRow, peak, "peak", "PEAK", CELL_NUMBER),
    COLUMN(SpikeRow, rise, "rise", "ABOVE LEVEL", CELL_NUMBER),
    {},
};

const Column endpoint_columns[] = {
    COLUMN(Endpoint, name, "endpoint", "ENDPOINT", CELL_TEXT),
    COLUMN(Endpoint, request_count, "requests", "REQUESTS", CELL_NUMBER),
    COLUMN(Endpoint, growth_bytes, "growth_bytes", "GROWTH", CELL_BYTES),
    COLUMN(Endpoint, bytes_per_request, "bytes_per_request", "PER REQUEST", CELL_BYTES),
    COLUMN(Endpoint, fraction, "share", "SHARE", CELL_PERCENT),
    {},
};

const Column finding_columns[] = {
    COLUMN(FindingDescription, kind, "kind"),
    COLUMN(FindingDescription, title, "title"),
    COLUMN(FindingDescription, evidence, "evidence"),
    COLUMN(FindingDescription, advice, "advice"),
    {},
};

static void clear_spike_row(void *record) {
  SpikeRow *row = record;
  g_free(row->time);
  g_free(row->peak);
  g_free(row->rise);
}

GArray *spike_rows_build(const SeriesReport *report, size_t max_count) {
  g_autoptr(GArray) spikes = g_array_copy(report->spikes);
  RECORDS_SORT_DESCENDING(spikes, Spike, rise_bytes);
  records_truncate(spikes, max_count);
  records_sort(spikes, (RecordField)RECORD_FIELD(Spike, time_s), SORT_ASCENDING);
  GArray *rows = records_new(sizeof(SpikeRow), clear_spike_row);
  RECORDS_EACH(const Spike, spike, spikes) {
    SpikeRow row = {spike->time_s,
                    series_format_time(report, spike->time_s),
                    g_strdup(series_format_amount(report, spike->peak_bytes).text),
                    g_strdup(series_format_amount(report, spike->rise_bytes).text),
                    make_count_if(spike->pid > 0, spike->pid),
                    make_count_if(!report->is_percent, size_round(spike->peak_bytes)),
                    make_count_if(!report->is_percent, size_round(spike->rise_bytes))};
    g_array_append_val(rows, row);
  }
  return rows;
}
