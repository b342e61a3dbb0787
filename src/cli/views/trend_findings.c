#include "cli/views/trend_findings.h"

#include "cli/process/app_preloading.h"
#include "cli/support/size.h"
#include "cli/views/trend_sentences.h"

#include <math.h>

#define SIZE(bytes) size_format(size_round(bytes)).text

typedef void FindingWriter(const Analysis *analysis, GString *evidence, GString *advice);

static const char *get_subject(const ServiceFacts *facts) {
  return facts->worker_count > 0 ? "each worker" : "the process";
}

static void describe_leak(const Analysis *analysis, GString *evidence, GString *advice) {
  static const char *const next_steps[RUNTIME_COUNT] = {
      [RUNTIME_UNKNOWN] = "Record the process with 'tine watch', which finds where it grows and "
                          "which runtime's tools apply.",
      [RUNTIME_NATIVE] = "Run it under heaptrack, or under 'valgrind --tool=massif', to see which "
                         "calls allocate the memory that stays.",
      [RUNTIME_RUBY] = "Require 'objspace', call ObjectSpace.trace_object_allocations_start, and "
                       "later GC.start and ObjectSpace.dump_all(output: file). Count the objects "
                       "by file and line. If they do not grow, a C extension leaks.",
      [RUNTIME_PYTHON] = "Set PYTHONTRACEMALLOC=10, call tracemalloc.take_snapshot() twice, some "
                         "minutes apart, and print second.compare_to(first, 'lineno'). If that "
                         "shows no growth, a C extension leaks.",
      [RUNTIME_NODE] = "Start node with --heapsnapshot-signal=SIGUSR2, take two snapshots some "
                       "minutes apart, and compare them in Chrome's DevTools.",
      [RUNTIME_JVM] = "Compare two runs of 'jcmd PID GC.class_histogram'. If the heap does not "
                      "grow, use -XX:NativeMemoryTracking=summary and 'jcmd PID VM.native_memory'.",
      [RUNTIME_PHP] = "Log memory_get_usage() after each request. If it does not grow, an "
                      "extension leaks.",
  };
  const ServiceFacts *facts = &analysis->findings.facts;
  const GArray *growth = trend_report_get_headline(analysis->report)->growth;
  const char *region = growth->len > 0 ? g_array_index(growth, GrowthFraction, 0).region : "";
  if (facts->in_use_growth_bytes > 0 && g_str_has_prefix(region, "malloc"))
    g_string_printf(evidence,
                    "The growth is in blocks that are in use: malloc has %s in use in %s, "
                    "and only %s free.",
                    SIZE(facts->in_use_bytes), get_subject(facts),
                    SIZE(facts->free_resident_bytes));
  else
    g_string_assign(evidence, "The growth persists, and shows no plateau.");
  if (g_str_equal(region, "live objects"))
    g_string_assign(advice, "'tine dump' and 'tine heap' show what still refers to the objects.");
  else if (*region && !g_str_has_prefix(region, "malloc") && !g_str_equal(region, "anonymous"))
    g_string_printf(advice, "'tine map' shows which mappings of the kind '%s' grow.", region);
  else
    g_string_assign(
        advice,
        next_steps[analysis->recording && !facts->profile.runtime ? RUNTIME_NATIVE
                                                                  : facts->profile.runtime]);
}

static void describe_fragmentation(const Analysis *analysis, GString *evidence, GString *advice) {
  const ServiceFacts *facts = &analysis->findings.facts;
  g_string_printf(evidence,
                  "In %s, malloc keeps %s resident that is free, beside %s in use, in "
                  "%.0f arena%s.",
                  get_subject(facts), SIZE(facts->free_resident_bytes), SIZE(facts->in_use_bytes),
                  facts->arena_count, round(facts->arena_count) == 1 ? "" : "s");
  OptionalCount arena_max = facts->profile.arena_max;
  bool is_limited = arena_max.value == 1 || arena_max.value == 2;
  if (facts->arena_count > 2.5 && !is_limited)
    g_string_append(advice, "Set MALLOC_ARENA_MAX=2, so that threads reuse each other's free "
                            "memory. ");
  else if (is_limited)
    g_string_append(evidence, " The number of arenas is already limited.");
  if (facts->trimmable_bytes > facts->free_resident_bytes / 2)
    g_string_append_printf(advice, "Calling malloc_trim(0) periodically would return %s. ",
                           SIZE(facts->trimmable_bytes));
  g_string_append(advice, "Another allocator, such as jemalloc by LD_PRELOAD, may fragment less. "
                          "Check the effect with 'tine compare'.");
}

static void describe_spikes(const Analysis *analysis, GString *evidence, GString *advice) {
  const SeriesReport *series = analysis->findings.spiking_series;
  g_string_printf(evidence, "'%s' has %u spike%s, of up to %s above its level. Its peak is %s.",
                  series->name, series->spikes->len, series->spikes->len == 1 ? "" : "s",
                  series_format_amount(series, series->max_rise_bytes).text,
                  series_format_amount(series, series->peak_bytes).text);
  if (!analysis->endpoints)
    g_string_assign(advice, "Give the server's log with --access-log to find the requests that "
                            "cause them. Until then, size the limit for the peaks.");
  else if (analysis->findings.is_present[FINDING_GREEDY_ENDPOINT])
    g_string_assign(advice, "Size the limit for the peaks until the greedy endpoint is fixed.");
  else
    g_string_assign(advice, "No endpoint in the log explains them; look at background jobs.");
}

static void describe_greedy_endpoint(const Analysis *analysis, GString *evidence, GString *advice) {
  const Endpoint *endpoint = &g_array_index(analysis->endpoints, Endpoint, 0);
  g_string_printf(evidence, "%.0f%% of the growth coincides with %s, at %s a request.",
                  100 * endpoint->fraction, endpoint->name, SIZE(endpoint->bytes_per_request));
  g_string_assign(advice, "Stream or paginate its data, or move it to a background job.");
}

static void describe_missing_preload(const Analysis *analysis, GString *evidence, GString *advice) {
  const ServiceFacts *facts = &analysis->findings.facts;
  g_string_printf(evidence,
                  "Each of the %zu workers loads the application itself, and has %s of "
                  "private memory.",
                  facts->worker_count, SIZE(facts->private_bytes));
  g_string_printf(advice, "%s They then share one copy. Open connections after the fork.",
                  app_preloading_get_remedy(facts->profile.server)
                      ?: "Load the application before the fork.");
}

static void describe_cold_workers(const Analysis *analysis, GString *evidence, GString *advice) {
  const ServiceFacts *facts = &analysis->findings.facts;
  g_string_printf(evidence,
                  "The workers are young, and own only %s of their %s. Each may yet copy "
                  "the rest, so fewer may fit than the forecast says.",
                  SIZE(facts->private_bytes), SIZE(facts->resident_bytes));
  g_string_assign(advice, "Record under real traffic until the workers have had a full garbage "
                          "collection.");
}

static void clear_description(void *description) {
  g_free(((FindingDescription *)description)->evidence);
  g_free(((FindingDescription *)description)->advice);
}

GArray *findings_describe(const Analysis *analysis) {
  static const struct {
    const char *title;
    FindingWriter *write;
  } kinds[FINDING_COUNT] = {
      [FINDING_LEAK] = {"Leak", describe_leak},
      [FINDING_FRAGMENTATION] = {"Fragmentation", describe_fragmentation},
      [FINDING_SPIKES] = {"Spikes", describe_spikes},
      [FINDING_GREEDY_ENDPOINT] = {"Greedy endpoint", describe_greedy_endpoint},
      [FINDING_MISSING_PRELOAD] = {"No preloading", describe_missing_preload},
      [FINDING_COLD_WORKERS] = {"Cold workers", describe_cold_workers},
  };
  GArray *descriptions = records_new(sizeof(FindingDescription), clear_description);
  for (FindingKind kind = 0; kind < FINDING_COUNT; kind++) {
    if (!analysis->findings.is_present[kind]) continue;
    GString *evidence = g_string_new(nullptr), *advice = g_string_new(nullptr);
    kinds[kind].write(analysis, evidence, advice);
    FindingDescription description = {finding_get_name(kind), kinds[kind].title,
                                      g_string_free(evidence, false), g_string_free(advice, false)};
    g_array_append_val(descriptions, description);
  }
  return descriptions;
}
