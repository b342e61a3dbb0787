#include "cli/views/report/series_chart.h"
#include "cli/timeseries/analysis/forecast.h"

#include <math.h>

enum { FORECAST_STEPS = 24 };

// The value to plot: bytes or percent, as the source measured them.
static double convert_size(const TimeSeries *series, double bytes) {
  bytes = series_get_source_bytes(series, bytes);
  return series->is_percent ? round(bytes / PERCENT_BYTES * 1000) / 1000 : round(bytes);
}

static void add_point(json_t *line, const TimeSeries *series, double time_s, double bytes) {
  json_array_append_new(
      line, json_pack("[ff]", round(time_s * 1000) / 1000, convert_size(series, bytes)));
}

// Keeps the lowest and highest point of each stride, so that spikes and sawteeth stay visible.
static void add_downsampled(json_t *line, const TimeSeries *series, const Point *points,
                            size_t count, size_t stride, double origin_s) {
  for (size_t first = 0; first < count; first += stride) {
    const Point *low = &points[first], *high = low;
    for (const Point *point = low; point < points + MIN(count, first + stride); point++) {
      if (point->bytes < low->bytes) low = point;
      if (point->bytes >= high->bytes) high = point;
    }
    add_point(line, series, MIN(low, high)->time_s - origin_s, MIN(low, high)->bytes);
    if (low != high)
      add_point(line, series, MAX(low, high)->time_s - origin_s, MAX(low, high)->bytes);
  }
  json_array_append_new(line, json_null());
}

json_t *series_chart_build(const Classification *classification, double origin_s,
                           size_t max_points) {
  json_t *measured = json_array(), *fit = json_array(), *forecast = json_array();
  const TimeSeries *series = classification->series;
  const GArray *runs = classification->runs;
  size_t run_stride = 1 + runs->len / (max_points / 4);
  size_t stride = 1 + classification->series->points->len / run_stride / (max_points / 2);
  for (size_t i = (runs->len - 1) % run_stride; i < runs->len; i += run_stride) {
    const Run *run = &g_array_index(runs, Run, i);
    add_downsampled(measured, series, series_get_points(series) + run->first, run->count, stride,
                    origin_s);
  }
  const Bins *bins = &classification->bins;
  for (size_t i = 0; i < bins->count && classification->fitted; i++) {
    if (bins->starts_run[i]) json_array_append_new(fit, json_null());
    add_point(fit, series, bins->time_s[i] - origin_s, classification->fit[i]);
  }
  // Any further, and the measured points would take too little of the chart.
  double horizon_s =
      fmin(classification->end_s - classification->start_s, forecast_horizon_s(classification));
  for (int i = 0; i <= FORECAST_STEPS && classification->fitted; i++) {
    double ahead_s = horizon_s * i / FORECAST_STEPS;
    Interval size = forecast_size(classification, ahead_s);
    json_array_append_new(forecast, json_pack("[ffff]", classification->end_s + ahead_s - origin_s,
                                              convert_size(series, size.value),
                                              convert_size(series, size.low),
                                              convert_size(series, size.high)));
  }
  return json_pack("{s:o, s:o, s:o}", "measured", measured, "fit", fit, "forecast", forecast);
}
