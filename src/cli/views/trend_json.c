#include "cli/views/trend_json.h"

#include "cli/support/record.h"
#include "cli/support/size.h"
#include "cli/views/trend_findings.h"
#include "cli/views/trend_sentences.h"
#include "cli/views/trend_tables.h"

#include <math.h>

enum { MAX_SPIKES = 100, MAX_ENDPOINTS = 100 };

static json_t *round_to_integer(double value) {
  return isfinite(value) ? json_integer(size_round(value)) : json_null();
}

static json_t *round_to_thousandths(double value) {
  return isfinite(value) ? json_real(round(value * 1000) / 1000) : json_null();
}

static json_t *interval_to_json(Interval interval) {
  if (isnan(interval.value)) return json_null();
  return json_pack("{s:o, s:o, s:o}", "estimate", round_to_integer(interval.value), "low",
                   round_to_integer(interval.low), "high", round_to_integer(interval.high));
}

static json_t *probabilities_to_json(const double *probabilities) {
  return json_pack("{s:o, s:o, s:o}", "flat", round_to_thousandths(probabilities[GROWTH_NONE]),
                   "warm_up", round_to_thousandths(probabilities[GROWTH_SLOWING]), "leak",
                   round_to_thousandths(probabilities[GROWTH_STEADY]));
}

static json_t *jumps_to_json(const GArray *jumps) {
  json_t *array = json_array();
  RECORDS_EACH(const Point, jump, jumps)
    json_array_append_new(array,
                          json_pack("{s:o, s:o}", "time_s", round_to_thousandths(jump->time_s),
                                    "change_bytes", round_to_integer(jump->bytes)));
  return array;
}

static json_t *cycle_to_json(Cycle cycle) {
  if (cycle.period_s == 0) return json_null();
  return json_pack("{s:o, s:o}", "period_s", round_to_thousandths(cycle.period_s), "swing_bytes",
                   round_to_integer(cycle.swing_bytes));
}

static json_t *cycles_to_json(const SeriesReport *report) {
  json_t *array = json_array();
  for (size_t i = 0; i < report->cycle_count; i++)
    json_array_append_new(array, cycle_to_json(report->cycles[i]));
  return array;
}

static json_t *size_limit_to_json(const RestartPattern *pattern) {
  if (!pattern->has_size_limit) return json_null();
  return json_pack("{s:o, s:o, s:b, s:o}", "at_bytes", round_to_integer(pattern->limit_bytes),
                   "after_s", round_to_thousandths(pattern->lifetime_s), "before_plateau",
                   pattern->before_plateau, "needed_bytes",
                   round_to_integer(pattern->before_plateau ? pattern->needed_bytes : NAN));
}

static json_t *growth_to_json(const GArray *fractions) {
  json_t *array = json_array();
  RECORDS_EACH(const GrowthFraction, growth, fractions)
    json_array_append_new(array, json_pack("{s:o, s:o}", "where", json_text(growth->region),
                                           "share", round_to_thousandths(growth->fraction)));
  return array;
}

static json_t *sentences_to_json(const GPtrArray *sentences) {
  json_t *array = json_array();
  for (size_t i = 0; i < sentences->len; i++)
    json_array_append_new(array, json_text(sentences->pdata[i]));
  return array;
}

// Rewrites the members of a series of percentages: "current_bytes" becomes null, and
// "current_percent" has the value. Nested values are rewritten too.
static void convert_to_percent(json_t *value, bool is_size) {
  size_t index;
  const char *key;
  json_t *member;
  json_array_foreach(value, index, member) convert_to_percent(member, false);
  g_autoptr(json_t) members = json_copy(value);
  json_object_foreach(members, key, member) {
    bool has_size = is_size || strstr(key, "_bytes");
    g_autoptr(GString) percent_key = g_string_new(key);
    if (g_string_replace(percent_key, "_bytes", "_percent", 1))
      json_object_set_new(value, key, json_null());
    convert_to_percent(member, has_size);
    json_object_set_new(value, percent_key->str,
                        has_size && json_is_number(member)
                            ? round_to_thousandths(json_number_value(member) / PERCENT_BYTES)
                            : json_incref(member));
  }
}

static json_t *series_report_to_json(const SeriesReport *report) {
  g_autoptr(GArray) spikes = spike_rows_build(report, MAX_SPIKES);
  g_auto(SeriesDescription) description = series_describe(report);
  const struct {
    const char *key;
    json_t *value;
  } members[] = {
      {"verdict", json_string(verdict_get_name(report->verdict))},
      {"name", json_text(report->name)},
      {"unit", json_string(report->is_percent ? "percent" : "bytes")},
      {"is_available_memory", json_boolean(report->is_available)},
      {"has_ended", json_boolean(report->classification->series->has_ended)},
      {"samples", json_count(report->sample_count)},
      {"start_s", round_to_thousandths(report->start_s)},
      {"duration_s", round_to_thousandths(report->duration_s)},
      {"current_bytes", round_to_integer(report->current_bytes)},
      {"peak_bytes", round_to_integer(report->peak_bytes)},
      {"limit_bytes", round_to_integer(report->limit_bytes)},
      {"watch_longer_s", round_to_integer(report->watch_longer_s)},
      {"probability",
       report->is_fitted ? probabilities_to_json(report->probabilities) : json_null()},
      {"noise_bytes", round_to_integer(report->noise_bytes)},
      {"early_bytes_per_hour", round_to_integer(report->early_bytes_per_hour)},
      {"late_bytes_per_hour", round_to_integer(report->late_bytes_per_hour)},
      {"leak_bytes_per_hour", interval_to_json(report->leak_bytes_per_hour)},
      {"change_point_s", round_to_thousandths(report->classification->change_point_s)},
      {"horizon_s", round_to_integer(report->horizon_s)},
      {"after_horizon_bytes", interval_to_json(report->after_horizon_bytes)},
      {"after_day_bytes", interval_to_json(report->after_day_bytes)},
      {"after_week_bytes", interval_to_json(report->after_week_bytes)},
      {"time_to_limit_s", round_to_integer(report->time_to_limit_s)},
      {"instances", round_to_integer(report->instance_count)},
      {"jumps", jumps_to_json(report->jumps)},
      {"spike_count", json_count(report->spikes->len)},
      {"spikes", records_to_json(spike_columns, spikes)},
      {"cycles", cycles_to_json(report)},
      {"sawtooth", cycle_to_json(report->sawtooth)},
      {"restarts", json_count(report->restart_pattern.restarts)},
      {"killer", size_limit_to_json(&report->restart_pattern)},
      {"growth", growth_to_json(report->growth)},
      {"summary", json_text(description.summary)},
      {"evidence", sentences_to_json(description.evidence)},
      {"outlook", sentences_to_json(description.outlook)},
  };
  json_t *object = json_object();
  for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
    json_object_set_new(object, members[i].key, members[i].value);
  if (report->is_percent) convert_to_percent(object, false);
  return object;
}

static json_t *series_reports_to_json(const TrendReport *report) {
  json_t *array = json_array();
  RECORDS_EACH(const SeriesReport, series, report->series)
    json_array_append_new(array, series_report_to_json(series));
  return array;
}

static json_t *endpoints_to_json(GArray *endpoints) {
  if (!endpoints) return json_null();
  g_autoptr(GArray) rows = g_array_copy(endpoints);
  records_truncate(rows, MAX_ENDPOINTS);
  return records_to_json(endpoint_columns, rows);
}

static json_t *malloc_to_json(const ServiceFacts *facts) {
  if (isnan(facts->in_use_bytes)) return json_null();
  return json_pack("{s:o, s:o, s:o, s:o}", "in_use_bytes", round_to_integer(facts->in_use_bytes),
                   "free_resident_bytes", round_to_integer(facts->free_resident_bytes),
                   "trimmable_bytes", round_to_integer(facts->trimmable_bytes), "arena_count",
                   round_to_integer(facts->arena_count));
}

json_t *analysis_to_json(const Analysis *analysis) {
  const TrendReport *report = analysis->report;
  g_autoptr(GArray) findings = findings_describe(analysis);
  return json_merge(series_report_to_json(trend_report_get_headline(report)),
                    json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "format", report->format, "notes",
                              sentences_to_json(analysis->series_set->notes), "findings",
                              records_to_json(finding_columns, findings), "malloc",
                              malloc_to_json(&analysis->findings.facts), "endpoints",
                              endpoints_to_json(analysis->endpoints), "series",
                              series_reports_to_json(report)));
}
