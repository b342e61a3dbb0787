#include "cli/views/report/compare_page.h"

#include "cli/views/compare.h"
#include "cli/views/report/template.h"

#include <math.h>

static const unsigned char markup[] = {
#embed "compare_page.html" suffix(, 0)
};

static const unsigned char script[] = {
#embed "compare_page.js" suffix(, 0)
};

constexpr size_t CHART_POINTS = 300;

// A list of [age, bytes] over the ages that the sides have in common.
static json_t *line_to_json(const Comparison *comparison, Side side, const GArray *points) {
  double means[CHART_POINTS], start_s = comparison->start_age_s, end_s = comparison->end_age_s;
  points_average_blocks(points, start_s + comparison->offsets_s[side],
                        end_s + comparison->offsets_s[side], CHART_POINTS, means);
  json_t *line = json_array();
  for (size_t i = 0; i < CHART_POINTS; i++)
    if (!isnan(means[i]))
      json_array_append_new(
          line, json_pack("[ff]", start_s + (end_s - start_s) * ((double)i + 0.5) / CHART_POINTS,
                          round(means[i])));
  return line;
}

GString *compare_page_format(const SourcePair *pair) {
  const Comparison *comparison = &pair->comparison;
  json_t *lines = json_array();
  for (Side side = 0; side < SIDE_COUNT; side++) {
    const AgeSamples *samples = &pair->files[side].samples;
    json_array_append_new(lines, json_pack("{s:o, s:o, s:o}", "timeline",
                                           line_to_json(comparison, side, samples->sizes), "shared",
                                           line_to_json(comparison, side, samples->shared), "free",
                                           line_to_json(comparison, side, samples->free_sizes)));
  }
  g_autofree char *summary = comparison_format_summary(comparison);
  return template_format_page(
      markup, script, json_merge(comparison_to_json(pair), json_pack("{s:o}", "lines", lines)),
      summary);
}
