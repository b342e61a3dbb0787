#include "cli/views/report/page.h"

#include "cli/support/record.h"
#include "cli/views/report/recording_charts.h"
#include "cli/views/report/series_chart.h"
#include "cli/views/report/template.h"
#include "cli/views/trend_json.h"
#include "cli/views/trend_sentences.h"

#include <math.h>

static const unsigned char markup[] = {
#embed "page.html" suffix(, 0)
};

static const unsigned char script[] = {
#embed "page.js" suffix(, 0)
};

// Chart points: for the page, and for each series.
constexpr size_t TOTAL_POINTS = 60'000;
constexpr size_t MIN_POINTS = 60;
constexpr size_t MAX_POINTS = 1600;

static json_t *build_page_data(const Analysis *analysis, const char *path) {
  const TrendReport *report = analysis->report;
  double origin_s = INFINITY;
  RECORDS_EACH(const SeriesReport, series, report->series)
    origin_s = fmin(origin_s, series->start_s);
  json_t *charts = json_array();
  size_t max_points = CLAMP(TOTAL_POINTS / MAX(1, report->series->len), MIN_POINTS, MAX_POINTS);
  RECORDS_EACH(const SeriesReport, series, report->series)
    json_array_append_new(charts, series_chart_build(series->classification, origin_s, max_points));

  g_autofree char *name = g_path_get_basename(path);
  json_t *data = json_pack(
      "{s:o, s:f, s:o, s:o, s:i, s:o}", "file", json_text(name), "origin_s", origin_s, "start_s",
      analysis->series_set->wall_clock ? json_real(origin_s) : json_null(), "trend",
      analysis_to_json(analysis), "headline", (int)report->headline_index, "charts", charts);
  return analysis->recording
             ? json_merge(data, recording_charts_build(analysis->recording, origin_s))
             : data;
}

GString *report_page_format(const Analysis *analysis, const char *path) {
  const SeriesReport *headline = trend_report_get_headline(analysis->report);
  g_auto(SeriesDescription) description = series_describe(headline);
  g_autofree char *fallback_text =
      g_strdup_printf("%s: %s", verdict_get_name(headline->verdict), description.summary);
  return template_format_page(markup, script, build_page_data(analysis, path), fallback_text);
}
