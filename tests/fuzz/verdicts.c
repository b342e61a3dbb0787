// A series, from its points to the printed verdict. Each four bytes of input are a point: a step in
// time and a size. The first two bytes give the scale of each, as a power of two.
#include <math.h>

#include "cli/views/trend.h"
#include "cli/views/trend_json.h"
#include "fuzz.h"

// Classification is slow, and more points than this only repeat the same steps.
enum { MAX_POINTS = 200 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
  if (size_bytes < 2) return 0;
  discard_output();
  int time_scale = bytes[0] - 128, size_scale = bytes[1] - 128;
  g_autoptr(SeriesSet) series_set = series_set_new("table");
  TimeSeries *series = series_set_get_or_add(series_set, "rss");
  double time_s = 0;
  for (size_t i = 0; i < MIN((size_bytes - 2) / 4, MAX_POINTS); i++) {
    uint16_t point[2];
    memcpy(point, bytes + 2 + i * sizeof point, sizeof point);
    time_s += ldexp(point[0], time_scale);
    series_add_point(series, time_s, ldexp(point[1], size_scale));
  }
  if (!series_set_finish(series_set, nullptr)) return 0;
  g_autoptr(TrendReport) report = trend_report_build(series_set, 1 << 30);
  ServiceFacts facts = service_facts_get_unknown();
  Analysis analysis = {.series_set = series_set,
                       .report = report,
                       .findings = findings_build(report, &facts, nullptr)};
  analysis_print(&analysis);
  output_json(analysis_to_json(&analysis));
  return 0;
}
