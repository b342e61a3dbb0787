// A flight recorder's ring, as far as `tine stat` prints it. The input is the counters and then
// some events. They get the right checksums, which a fuzzer would never find.
#include "cli/process/flight_recorder/collector_metrics.h"
#include "cli/process/flight_recorder/statistics.h"
#include "cli/views/perfetto.h"
#include "cli/views/stat.h"
#include "fuzz.h"

static size_t take_record(void *record, size_t record_bytes, const uint8_t *bytes, size_t left) {
  memcpy(record, bytes, MIN(record_bytes, left));
  *(uint64_t *)record += checksum_compute_record(record, record_bytes);
  return MIN(record_bytes, left);
}

static void print(const RingSnapshot *snapshot) {
  const struct ring_counters *counters = &snapshot->counters;
  uint64_t now_ns = MAX(counters->updated_ns, UINT64_C(1) << 40);
  CollectorStatistics statistics = collector_statistics_compute(
      1, "app", counters, rate_baseline_find_recent(snapshot, now_ns), now_ns);
  stat_print_line(&statistics, OUTPUT_TEXT, true);
  stat_print_line(&statistics, OUTPUT_CSV, true);
  stat_print_details(&statistics, snapshot, OUTPUT_TEXT);
  stat_print_details(&statistics, snapshot, OUTPUT_JSON);
  for (size_t i = 0; i < COLLECTOR_METRIC_COUNT; i++)
    g_assert_true(collector_metric_get_value(&collector_metrics[i], counters) >= 0);
  Trace trace = perfetto_begin(stdout, &(Process){.pid = 1, .name = "app"});
  perfetto_add(&trace, snapshot);
  perfetto_end(&trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
  discard_output();
  ring_snapshot_free(ring_snapshot_parse(bytes, size_bytes, nullptr));
  g_autofree struct ring *ring = g_new0(struct ring, 1);
  memcpy(ring->magic, RING_MAGIC, sizeof ring->magic);
  ring->version = RING_VERSION;
  size_t taken = take_record(ring->counters, sizeof *ring->counters, bytes, size_bytes);
  for (size_t i = 0; i < RING_EVENTS && taken < size_bytes; i++)
    taken += take_record(&ring->events[i], sizeof *ring->events, bytes + taken, size_bytes - taken);
  g_autoptr(GError) error = nullptr;
  g_autoptr(RingSnapshot) snapshot = ring_snapshot_parse(ring, sizeof *ring, &error);
  require_result_or_error(snapshot, error);
  if (snapshot) print(snapshot);
  return 0;
}
