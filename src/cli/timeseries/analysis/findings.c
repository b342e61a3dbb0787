#include "cli/timeseries/analysis/findings.h"

#include "cli/timeseries/analysis/endpoints.h"

#include <math.h>

static constexpr double MIN_SIGNIFICANT_BYTES = 8 << 20;
// Free memory is fragmentation from this fraction of a process's private memory.
static constexpr double FRAGMENTATION_FRACTION = 0.15;
// A greedy endpoint coincides with at least this fraction of all growth.
static constexpr double GREEDY_FRACTION = 0.3;
// A worker in service soon owns more than this fraction of its resident memory.
static constexpr double COLD_PRIVATE_FRACTION = 0.15;

ServiceFacts service_facts_get_unknown(void) {
  return (ServiceFacts){{}, 0, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, 0};
}

const char *finding_get_name(FindingKind kind) {
  static const char *const names[FINDING_COUNT] = {
      "leak", "fragmentation", "spikes", "greedy-endpoint", "missing-preload", "cold-workers"};
  return names[kind];
}

// Steady growth in free memory or in copied pages is no leak of the program's.
static bool is_retaining_memory(const SeriesReport *report, const ServiceFacts *facts) {
  if (report->verdict != VERDICT_LEAK) return false;
  const char *region =
      report->growth->len > 0 ? g_array_index(report->growth, GrowthFraction, 0).region : "";
  if (g_str_has_prefix(region, "malloc") && facts->free_growth_bytes > 0 &&
      facts->free_growth_bytes > 2 * facts->in_use_growth_bytes)
    return false;
  return !g_str_equal(region, "lost sharing") && !g_str_equal(region, "fragmentation");
}

Findings findings_build(const TrendReport *report, const ServiceFacts *facts,
                        const GArray *endpoints) {
  const SeriesReport *headline = trend_report_get_headline(report);
  Findings findings = {.facts = *facts, .spiking_series = headline};
  RECORDS_EACH(const SeriesReport, series, report->series)
    if (findings.spiking_series->spikes->len == 0 && !series->classification->series->secondary &&
        !series->classification->series->has_ended)
      findings.spiking_series = series;
  bool *is_present = findings.is_present;
  OptionalBool is_preloaded = facts->profile.is_preloaded;
  is_present[FINDING_LEAK] = is_retaining_memory(headline, facts);
  is_present[FINDING_FRAGMENTATION] =
      facts->free_resident_bytes - facts->inherited_free_bytes >
      fmax(MIN_SIGNIFICANT_BYTES, FRAGMENTATION_FRACTION * facts->private_bytes);
  is_present[FINDING_SPIKES] = findings.spiking_series->spikes->len > 0;
  const Endpoint *first = endpoints ? &g_array_index(endpoints, Endpoint, 0) : nullptr;
  is_present[FINDING_GREEDY_ENDPOINT] =
      first && first->fraction >= GREEDY_FRACTION &&
      (is_present[FINDING_SPIKES] || first->bytes_per_request > MIN_SIGNIFICANT_BYTES);
  is_present[FINDING_MISSING_PRELOAD] = is_preloaded.is_known && !is_preloaded.value &&
                                        facts->worker_count > 1 &&
                                        facts->private_bytes > MIN_SIGNIFICANT_BYTES;
  is_present[FINDING_COLD_WORKERS] =
      facts->worker_count > 0 && facts->age_s < HOUR_S &&
      facts->resident_bytes > 2 * MIN_SIGNIFICANT_BYTES &&
      facts->private_bytes < COLD_PRIVATE_FRACTION * facts->resident_bytes;
  return findings;
}
