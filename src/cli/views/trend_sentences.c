#include "cli/views/trend_sentences.h"

#include "cli/support/duration.h"
#include "cli/support/record.h"
#include "cli/support/size.h"

#include <math.h>

#define SIZE(bytes) series_format_amount(report, bytes).text
#define TIME(seconds) duration_format(seconds).text

[[gnu::format(printf, 2, 3)]] static void add_sentence(GPtrArray *sentences, const char *format,
                                                       ...) {
  va_list arguments;
  va_start(arguments, format);
  g_ptr_array_add(sentences, g_strdup_vprintf(format, arguments));
  va_end(arguments);
}

SizeText series_format_amount(const SeriesReport *report, double bytes) {
  if (isnan(bytes)) return (SizeText){"-"};
  if (!report->is_percent) return size_format(size_round(bytes));
  SizeText text;
  g_snprintf(text.text, sizeof text.text, fabs(bytes) < 100 * PERCENT_BYTES ? "%.3g%%" : "%.0f%%",
             bytes / PERCENT_BYTES);
  return text;
}

char *series_format_time(const SeriesReport *report, double time_s) {
  g_autoptr(GDateTime) time =
      report->is_wall_clock ? g_date_time_new_from_unix_utc((gint64)time_s) : nullptr;
  return time ? g_date_time_format(time, "%F %T")
              : g_strdup_printf("+%.0f s", time_s - report->start_s);
}

// The change that the trend makes over a run, which for a flat series may be a decline.
static double get_trend_change_bytes(const SeriesReport *report) {
  return classification_get_growth(report->classification, report->classification->bins.span_s);
}

static char *format_summary(const SeriesReport *report) {
  const char *subject = report->is_available ? "Available memory" : "Memory";
  Interval rate = report->leak_bytes_per_hour;
  if (report->verdict == VERDICT_LEAK)
    return g_strdup_printf(
        "%s steadily, by %s an hour (95%% interval: %s to %s).%s",
        report->is_available ? "Available memory falls" : "Memory grows", SIZE(rate.value),
        SIZE(rate.low), SIZE(rate.high),
        classification_is_brief(report->classification)
            ? " Over so short a time, a cache that is not yet full looks the same."
            : "");
  if (report->verdict == VERDICT_FLAT) {
    bool has_declined =
        get_trend_change_bytes(report) < -3 * report->classification->bins.min_growth_bytes;
    return g_strdup_printf("%s %s %s.", subject,
                           !has_declined          ? "is steady at about"
                           : report->is_available ? "has risen to"
                                                  : "has fallen to",
                           SIZE(report->current_bytes));
  }
  if (report->verdict == VERDICT_TOO_SHORT && !series_report_may_grow(report))
    return g_strdup_printf("There is no steady growth so far, but a slow leak cannot yet be ruled "
                           "out. Watch for another %s.",
                           TIME(report->watch_longer_s));
  if (report->verdict == VERDICT_TOO_SHORT && report->is_fitted &&
      classification_has_short_lived_runs(report->classification))
    return g_strdup("The processes are replaced while they still grow, so a leak cannot be told "
                    "from warm-up. Let one run for longer.");
  if (report->verdict == VERDICT_TOO_SHORT)
    return g_strdup_printf("The data cannot yet tell a leak from warm-up. Watch for another %s.",
                           TIME(report->watch_longer_s));
  bool has_plateau = fabs(report->after_horizon_bytes.value - report->current_bytes) <
                     0.03 * report->current_bytes;
  return g_strdup_printf(has_plateau ? "%s %s, and has levelled off at about %s."
                                     : "%s %s ever more slowly, and is at %s.",
                         subject,
                         report->is_available ? (has_plateau ? "fell" : "falls")
                                              : (has_plateau ? "grew" : "grows"),
                         SIZE(report->current_bytes));
}

// The models are approximations, so no probability is shown as certain.
static SizeText format_probability(double probability) {
  SizeText text;
  g_snprintf(text.text, sizeof text.text, "%s%.0f%%",
             probability > 0.99   ? "over "
             : probability < 0.01 ? "under "
                                  : "",
             100 * CLAMP(probability, 0.01, 0.99));
  return text;
}

static void describe_fit(const SeriesReport *report, GPtrArray *sentences) {
  const Classification *classification = report->classification;
  const double *probabilities = report->probabilities;
  if (!isnan(classification->change_point_s))
    add_sentence(sentences, "Its behaviour changed after %s. Only what follows is fitted.",
                 TIME(classification->change_point_s - report->start_s));
  double sign = report->is_available ? -1 : 1;
  if (series_report_may_grow(report))
    add_sentence(sentences,
                 "It changed by %s an hour in the first half%s, and by %s an hour in the second.",
                 SIZE(sign * report->early_bytes_per_hour),
                 report->restart_pattern.restarts > 0 ? " of a run" : "",
                 SIZE(sign * report->late_bytes_per_hour));
  if (report->verdict != VERDICT_LEAK &&
      (report->verdict != VERDICT_TOO_SHORT || !series_report_may_grow(report)))
    add_sentence(sentences, "Any leak that hides in the data is below %s an hour.",
                 SIZE(report->leak_bytes_per_hour.high));
  if (report->verdict == VERDICT_TOO_SHORT) {
    if (series_report_may_grow(report) && classification_is_brief(classification) &&
        !classification->has_steady_rate)
      add_sentence(sentences, "The rate varies, as it does while caches fill.");
    return;
  }
  add_sentence(sentences,
               "Allowing for noise of %s, the chances are: leak %s, warm-up %s, flat %s.",
               SIZE(report->noise_bytes), format_probability(probabilities[GROWTH_STEADY]).text,
               format_probability(probabilities[GROWTH_SLOWING]).text,
               format_probability(probabilities[GROWTH_NONE]).text);
}

static const char *get_region_advice(const char *region) {
  static const char *const advice[][2] = {
      {"lost sharing", " Workers copy what they inherited by writing to it, until all is copied; "
                       "'tine workers' shows what they write."},
      {"live objects", " The program still refers to them."},
      {"fragmentation", " Few objects stay alive, but they are scattered over many pages."},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(advice); i++)
    if (g_str_equal(region, advice[i][0])) return advice[i][1];
  return "";
}

static void describe_restarts(const SeriesReport *report, GPtrArray *sentences) {
  const RestartPattern *pattern = &report->restart_pattern;
  if (pattern->restarts > 0)
    add_sentence(sentences,
                 "It restarted %zu time%s. The runs are fitted together, each by its own age.",
                 pattern->restarts, pattern->restarts == 1 ? "" : "s");
  if (report->is_available) return;
  if (pattern->has_size_limit)
    add_sentence(sentences,
                 "Runs end at about %s, after %s, as they do under a limit on memory or requests.",
                 SIZE(pattern->limit_bytes), TIME(pattern->lifetime_s));
  if (pattern->before_plateau)
    add_sentence(sentences,
                 "That is before the plateau. To see it, raise the killer's limit above %s.",
                 SIZE(pattern->needed_bytes));
}

static void describe_patterns(const SeriesReport *report, GPtrArray *sentences) {
  RECORDS_EACH(const Point, jump, report->jumps)
    add_sentence(sentences, "A one-off jump of %s after %s is not counted as growth.",
                 SIZE(report->is_available ? -jump->bytes : jump->bytes),
                 TIME(jump->time_s - report->start_s));
  for (size_t i = 0; i < report->cycle_count; i++)
    add_sentence(sentences, "It rises and falls by %s every %s; that is not counted as growth.",
                 SIZE(report->cycles[i].swing_bytes), TIME(report->cycles[i].period_s));
  if (report->sawtooth.period_s > 0)
    add_sentence(
        sentences,
        "It drops by %s about every %s, which is taken for garbage collection, not restarts.",
        SIZE(report->sawtooth.swing_bytes), TIME(report->sawtooth.period_s));
  RECORDS_EACH(const GrowthFraction, growth, report->growth)
    add_sentence(sentences, "%.0f%% of the growth is in: %s.%s", 100 * growth->fraction,
                 growth->region, get_region_advice(growth->region));
}

static void describe_forecast(const SeriesReport *report, const char *period, Interval size,
                              GPtrArray *sentences) {
  if (!isnan(size.value))
    add_sentence(sentences, "In %s: %s (%s to %s).", period, SIZE(size.value), SIZE(size.low),
                 SIZE(size.high));
}

static void describe_outlook(const SeriesReport *report, GPtrArray *sentences) {
  bool is_short = report->horizon_s < WEEK_S;
  DurationText horizon = is_short ? duration_format(report->horizon_s) : (DurationText){"a week"};
  describe_forecast(report, "a day", report->after_day_bytes, sentences);
  describe_forecast(report, horizon.text, report->after_horizon_bytes, sentences);
  if (is_short) add_sentence(sentences, "The data is too short for a longer forecast.");
  double time_s = round(report->time_to_limit_s);
  if (report->is_available && isfinite(time_s))
    add_sentence(sentences, "It runs out in %s.", TIME(time_s));
  if (isnan(report->limit_bytes)) return;
  SizeText limit = series_format_amount(report, report->limit_bytes);
  if (report->peak_bytes >= report->limit_bytes && report->current_bytes < report->limit_bytes)
    add_sentence(sentences, "Its peak of %s has already exceeded the limit of %s.",
                 SIZE(report->peak_bytes), limit.text);
  else if (time_s == 0)
    add_sentence(sentences, "%s the limit of %s.",
                 report->current_bytes < report->limit_bytes ? "Its next peak may reach"
                                                             : "It has reached",
                 limit.text);
  else if (!isfinite(time_s))
    add_sentence(sentences, "It is not expected to reach the limit of %s%s%s.", limit.text,
                 is_short ? " within " : "", is_short ? horizon.text : "");
  else
    add_sentence(sentences, "%s the limit of %s in %s.",
                 report->spikes->len > 0 ? "Its peaks reach" : "It reaches", limit.text,
                 TIME(time_s));
  if (!isnan(report->instance_count))
    add_sentence(sentences, "Instances that fit in %s for %s%s: %.0f.", limit.text, horizon.text,
                 report->spikes->len > 0 ? ", if all peak at once" : "", report->instance_count);
}

SeriesDescription series_describe(const SeriesReport *report) {
  SeriesDescription description = {format_summary(report), g_ptr_array_new_with_free_func(g_free),
                                   g_ptr_array_new_with_free_func(g_free)};
  add_sentence(description.evidence, "%zu sample%s over %s; the size is now %s.",
               report->sample_count, report->sample_count == 1 ? "" : "s", TIME(report->duration_s),
               SIZE(report->current_bytes));
  if (report->is_fitted) {
    describe_fit(report, description.evidence);
    describe_outlook(report, description.outlook);
  } else {
    add_sentence(description.evidence, "That is too few to fit a trend to.");
  }
  describe_restarts(report, description.evidence);
  describe_patterns(report, description.evidence);
  return description;
}

void series_description_clear(SeriesDescription *description) {
  g_free(description->summary);
  g_ptr_array_unref(description->evidence);
  g_ptr_array_unref(description->outlook);
}
