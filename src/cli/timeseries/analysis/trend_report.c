#include "cli/timeseries/analysis/trend_report.h"

#include "cli/support/parallel.h"
#include "cli/support/record.h"
#include "cli/timeseries/analysis/regime.h"

#include <math.h>

// A leak is looked for in the later half, after what start-up and warm-up added.
static GArray *compute_growth_fractions(const Classification *classification) {
  const TimeSeries *series = classification->series;
  const GArray *regions =
      classification->verdict == VERDICT_LEAK ? series->late_growth : series->growth;
  GArray *fractions = records_new(sizeof(GrowthFraction), nullptr);
  double total_bytes = 0;
  RECORDS_EACH(const RegionGrowth, growth, regions) total_bytes += fmax(0, growth->bytes);
  if (total_bytes == 0 || classification->verdict == VERDICT_FLAT ||
      (classification->verdict == VERDICT_TOO_SHORT &&
       classification->probabilities[GROWTH_NONE] > 0.5))
    return fractions;
  RECORDS_EACH(const RegionGrowth, growth, regions) {
    GrowthFraction fraction = {growth->region, growth->bytes / total_bytes};
    if (growth->bytes >= total_bytes / 20) g_array_append_val(fractions, fraction);
  }
  RECORDS_SORT_DESCENDING(fractions, GrowthFraction, fraction);
  return fractions;
}

static void set_cycles(SeriesReport *report) {
  const Classification *classification = report->classification;
  double sawtooth_s = classification->sawtooth.period_s, cycle_s = classification->cycle_s;
  report->sawtooth = (Cycle){sawtooth_s, classification->sawtooth.depth_bytes};
  if (classification->daily_bytes > 0)
    report->cycles[report->cycle_count++] = (Cycle){DAY_S, classification->daily_bytes};
  if (cycle_s > 0 && fabs(cycle_s - sawtooth_s) > sawtooth_s / 5)
    report->cycles[report->cycle_count++] = (Cycle){cycle_s, classification->cycle_bytes};
}

// The trend's slope in bytes an hour, over the half of a run that starts at `fraction` of it.
static double compute_half_rate(const Classification *classification, double fraction) {
  double span_s = classification->bins.span_s;
  return (classification_get_growth(classification, (fraction + 0.5) * span_s) -
          classification_get_growth(classification, fraction * span_s)) /
         (span_s / 2) * HOUR_S;
}

static Interval forecast_source_size(const SeriesReport *report, double ahead_s) {
  if (ahead_s > report->horizon_s) return (Interval){NAN, NAN, NAN};
  const TimeSeries *series = report->classification->series;
  Interval size = forecast_size(report->classification, ahead_s);
  double low = series_get_source_bytes(series, size.low);
  double high = series_get_source_bytes(series, size.high);
  return (Interval){series_get_source_bytes(series, size.value), fmin(low, high), fmax(low, high)};
}

static void set_limit_forecast(SeriesReport *report) {
  const Classification *classification = report->classification;
  const TimeSeries *series = classification->series;
  double headroom_bytes = forecast_headroom_bytes(classification) + report->max_rise_bytes;
  if (series->is_available)
    report->time_to_limit_s =
        forecast_time_to_s(classification, series->mirror_bytes - headroom_bytes);
  if (isnan(report->limit_bytes)) return;
  report->time_to_limit_s =
      forecast_time_to_s(classification, report->limit_bytes - headroom_bytes);
  if (!series->is_percent)
    report->instance_count = floor(fmax(0, report->limit_bytes - series->base_bytes) /
                                   (report->after_horizon_bytes.value + headroom_bytes));
}

static void set_peaks(SeriesReport *report) {
  const TimeSeries *series = report->classification->series;
  report->spikes = spikes_find(report->classification);
  RECORDS_EACH(const Spike, spike, report->spikes)
    report->max_rise_bytes = fmax(report->max_rise_bytes, spike->rise_bytes);
  if (series->is_available) return;
  RECORDS_EACH(const Point, point, series->points)
    report->peak_bytes = fmax(report->peak_bytes, point->bytes);
  RECORDS_EACH(const Peak, peak, series->peaks)
    report->peak_bytes = fmax(report->peak_bytes, peak->bytes);
}

static void set_fit(SeriesReport *report) {
  const Classification *classification = report->classification;
  memcpy(report->probabilities, classification->probabilities, sizeof report->probabilities);
  report->noise_bytes = classification->noise_bytes;
  report->early_bytes_per_hour = compute_half_rate(classification, 0);
  report->late_bytes_per_hour = compute_half_rate(classification, 0.5);
  report->leak_bytes_per_hour =
      interval_scale(classification->leak_per_day, (double)HOUR_S / DAY_S);
  report->horizon_s = forecast_horizon_s(classification);
  report->after_horizon_bytes = forecast_source_size(report, report->horizon_s);
  report->after_day_bytes = forecast_source_size(report, DAY_S);
  report->after_week_bytes = forecast_source_size(report, WEEK_S);
  set_limit_forecast(report);
}

static SeriesReport build_series_report(const TimeSeries *series, double limit_bytes) {
  const Interval unknown = {NAN, NAN, NAN};
  Classification *classification = series_classify(series);
  if (limit_bytes == 0) limit_bytes = series->limit_bytes;
  if (series->is_percent) limit_bytes = 100 * PERCENT_BYTES;
  if (series->is_available) limit_bytes = 0;
  bool is_too_short = classification->verdict == VERDICT_TOO_SHORT;
  SeriesReport report = {
      .classification = classification,
      .verdict = classification->verdict,
      .name = series->name,
      .sample_count = series->points->len + series->omitted_count,
      .start_s = classification->start_s,
      .duration_s = classification->end_s - classification->start_s,
      .current_bytes = series_get_source_bytes(series, classification->current_bytes),
      .is_percent = series->is_percent,
      .is_available = series->is_available,
      .peak_bytes = NAN,
      .horizon_s = NAN,
      .after_horizon_bytes = unknown,
      .limit_bytes = limit_bytes > 0 ? limit_bytes : NAN,
      .watch_longer_s = is_too_short ? ceil(classification->watch_longer_s) : NAN,
      .is_fitted = classification->fitted,
      .probabilities = {NAN, NAN, NAN},
      .noise_bytes = NAN,
      .early_bytes_per_hour = NAN,
      .late_bytes_per_hour = NAN,
      .leak_bytes_per_hour = unknown,
      .after_day_bytes = unknown,
      .after_week_bytes = unknown,
      .time_to_limit_s = NAN,
      .instance_count = NAN,
      .jumps = classification->jumps,
      .restart_pattern = restart_pattern_find(classification),
      .growth = compute_growth_fractions(classification),
  };
  set_peaks(&report);
  if (report.is_fitted) set_fit(&report);
  set_cycles(&report);
  return report;
}

static void clear_series_report(void *record) {
  SeriesReport *report = record;
  classification_free(report->classification);
  g_array_unref(report->growth);
  g_array_unref(report->spikes);
}

bool series_report_may_grow(const SeriesReport *report) {
  return report->verdict != VERDICT_FLAT &&
         !(report->verdict == VERDICT_TOO_SHORT && report->probabilities[GROWTH_NONE] > 0.5);
}

const SeriesReport *trend_report_get_service(const TrendReport *report) {
  RECORDS_EACH(const SeriesReport, series, report->series)
    if (series->classification->series->is_service) return series;
  return nullptr;
}

// The series of the highest rank gives the file's verdict.
typedef enum {
  RANK_SECONDARY,
  RANK_ENDED,
  RANK_MINOR,
  RANK_FLAT,
  RANK_PROBABLY_FLAT, // Too short, with no sign of growth.
  RANK_IDLE_SERVICE,  // Its workers are replaced, and none of them grows.
  RANK_WARM_UP,
  RANK_UNDECIDED,
  RANK_SERVICE,
  RANK_LEAK,
} Rank;

static Rank rank_series(const SeriesReport *report, double max_duration_s) {
  const TimeSeries *series = report->classification->series;
  if (series->secondary) return RANK_SECONDARY;
  if (series->has_ended) return RANK_ENDED;
  if (report->verdict == VERDICT_LEAK) return RANK_LEAK;
  if (series->is_service) return series->minor ? RANK_IDLE_SERVICE : RANK_SERVICE;
  if (report->verdict == VERDICT_FLAT) return RANK_FLAT;
  // A series that only just began does not override those that ran throughout.
  if (series->minor ||
      (report->verdict == VERDICT_TOO_SHORT && report->duration_s < max_duration_s / 2))
    return RANK_MINOR;
  if (report->verdict == VERDICT_WARM_UP) return RANK_WARM_UP;
  return series_report_may_grow(report) ? RANK_UNDECIDED : RANK_PROBABLY_FLAT;
}

// Among equal ranks: a clearly faster leak, or else the series that covers more.
static bool is_more_representative(const SeriesReport *report, const SeriesReport *other) {
  if (report->verdict == VERDICT_LEAK && other->verdict == VERDICT_LEAK) {
    Interval rate = report->leak_bytes_per_hour, other_rate = other->leak_bytes_per_hour;
    if (rate.value > 1.1 * other_rate.value && rate.low > other_rate.value) return true;
    if (other_rate.value > 1.1 * rate.value && other_rate.low > rate.value) return false;
  }
  return !other->classification->series->is_service && report->duration_s > 1.1 * other->duration_s;
}

static size_t choose_headline(const GArray *series) {
  const SeriesReport *reports = (const SeriesReport *)series->data;
  double max_duration_s = 0;
  for (size_t i = 0; i < series->len; i++)
    max_duration_s = fmax(max_duration_s, reports[i].duration_s);
  size_t best = 0;
  for (size_t i = 1; i < series->len; i++) {
    Rank rank = rank_series(&reports[i], max_duration_s);
    Rank best_rank = rank_series(&reports[best], max_duration_s);
    if (rank > best_rank ||
        (rank == best_rank && is_more_representative(&reports[i], &reports[best])))
      best = i;
  }
  return best;
}

static void attribute_service_spikes(const TrendReport *report) {
  const SeriesReport *service = trend_report_get_service(report);
  if (!service) return;
  g_autoptr(GArray) parts = records_new(sizeof(Spike), nullptr);
  RECORDS_EACH(const SeriesReport, series, report->series)
    if (series != service) g_array_append_vals(parts, series->spikes->data, series->spikes->len);
  records_sort(parts, (RecordField)RECORD_FIELD(Spike, time_s), SORT_ASCENDING);
  spikes_attribute(service->spikes, parts);
}

typedef struct {
  const SeriesSet *series_set;
  double limit_bytes;
  GArray *reports;
} ReportJobs;

static void build_report_job(size_t index, void *context) {
  const ReportJobs *jobs = context;
  g_array_index(jobs->reports, SeriesReport, index) =
      build_series_report(jobs->series_set->items->pdata[index], jobs->limit_bytes);
}

TrendReport *trend_report_build(const SeriesSet *series_set, double limit_bytes) {
  GArray *reports = records_new(sizeof(SeriesReport), clear_series_report);
  g_array_set_size(reports, series_set->items->len);
  parallel_for(reports->len, build_report_job, &(ReportJobs){series_set, limit_bytes, reports});
  RECORDS_EACH(SeriesReport, series, reports) series->is_wall_clock = series_set->wall_clock;
  TrendReport *report = g_new(TrendReport, 1);
  *report = (TrendReport){series_set->format, reports, choose_headline(reports)};
  attribute_service_spikes(report);
  return report;
}

void trend_report_free(TrendReport *report) {
  g_array_unref(report->series);
  g_free(report);
}
