#include "cli/timeseries/analysis/endpoints.h"

#include "cli/support/record.h"

#include <math.h>

enum {
  MAX_TIME_BINS = 100'000,
  MAX_ENDPOINTS = 1000,
  MAX_REQUEST_BINS = 64,
  MERGED_WEIGHTS = 8,
  MAX_WEIGHTS = 4'000'000,
  MAX_ITERATIONS = 300,
  MAX_OPERATIONS = 100'000'000,
};

// The number of an endpoint's requests in one bin.
typedef struct {
  uint32_t bin;
  float count;
} Weight;

// A log without durations stamps only the start or the end of a request, which may be this far from
// its growth.
static constexpr double MAX_LAG_S = 10;

typedef struct {
  Endpoint endpoint;
  GArray *weights;
  Endpoint *original; // Not NULL if this is a copy of an endpoint's requests, shifted in time.
} Traffic;

struct EndpointRanking {
  double start_s, width_s;
  size_t bin_count, weight_count;
  double *growth_bytes; // For each bin.
  GPtrArray *traffic;
  GHashTable *by_name;
};

static void traffic_free(void *traffic) {
  g_array_unref(((Traffic *)traffic)->weights);
  g_free(traffic);
}

static size_t get_bin(const EndpointRanking *ranking, double time_s) {
  return (size_t)CLAMP((time_s - ranking->start_s) / ranking->width_s, 0, ranking->bin_count - 1);
}

// The fraction of the period that lies in the bin.
static double get_overlap(const EndpointRanking *ranking, size_t bin, double start_s,
                          double end_s) {
  double bin_s = ranking->start_s + (double)bin * ranking->width_s;
  return fmax(0, fmin(end_s, bin_s + ranking->width_s) - fmax(start_s, bin_s)) / (end_s - start_s);
}

static void add_rises(EndpointRanking *ranking, const Classification *classification) {
  RECORDS_EACH(const Run, run, classification->runs) {
    const Point *points = series_get_points(classification->series) + run->first;
    g_autofree int *pids = nullptr;
    g_autofree double *bytes = run_get_peak_bytes(classification->series, run, &pids);
    for (size_t i = 1; i < run->count; i++) {
      double rise_bytes = bytes[i] - points[i - 1].bytes;
      double start_s = points[i - 1].time_s, end_s = points[i].time_s;
      if (rise_bytes <= 0 || end_s <= start_s) continue;
      for (size_t bin = get_bin(ranking, start_s); bin <= get_bin(ranking, end_s); bin++)
        ranking->growth_bytes[bin] += rise_bytes * get_overlap(ranking, bin, start_s, end_s);
    }
  }
}

EndpointRanking *endpoint_ranking_new(const TrendReport *report) {
  const SeriesReport *service = trend_report_get_service(report);
  const SeriesReport *whole = service ? service : trend_report_get_headline(report);
  // Logs have whole seconds.
  double step_s = whole->duration_s / whole->classification->series->points->len;
  double width_s = fmax(fmax(1, step_s), whole->duration_s / MAX_TIME_BINS);
  size_t bin_count = (size_t)(whole->duration_s / width_s) + 1;
  EndpointRanking *ranking = g_new(EndpointRanking, 1);
  *ranking = (EndpointRanking){.start_s = whole->start_s,
                               .width_s = width_s,
                               .bin_count = bin_count,
                               .growth_bytes = g_new0(double, bin_count),
                               .traffic = g_ptr_array_new_with_free_func(traffic_free),
                               .by_name = g_hash_table_new(g_str_hash, g_str_equal)};
  // In a sum, one worker's fall would hide another's rise.
  bool has_parts = service && report->series->len > 1;
  RECORDS_EACH(const SeriesReport, series, report->series)
    if (has_parts ? series != service : series == whole) add_rises(ranking, series->classification);
  return ranking;
}

void endpoint_ranking_free(EndpointRanking *ranking) {
  g_free(ranking->growth_bytes);
  g_hash_table_unref(ranking->by_name);
  g_ptr_array_unref(ranking->traffic);
  g_free(ranking);
}

static Traffic *get_or_add_traffic(EndpointRanking *ranking, const char *name) {
  Traffic *traffic = g_hash_table_lookup(ranking->by_name, name);
  if (traffic) return traffic;
  if (ranking->traffic->len >= MAX_ENDPOINTS && !g_str_equal(name, "(other)"))
    return get_or_add_traffic(ranking, "(other)");
  traffic = g_new(Traffic, 1);
  *traffic =
      (Traffic){{.name = g_intern_string(name)}, records_new(sizeof(Weight), nullptr), nullptr};
  g_ptr_array_add(ranking->traffic, traffic);
  g_hash_table_insert(ranking->by_name, (char *)traffic->endpoint.name, traffic);
  return traffic;
}

// Doubles the width of the bins, to bound the memory of the weights.
static void merge_bins(EndpointRanking *ranking) {
  size_t bin_count = (ranking->bin_count + 1) / 2;
  for (size_t bin = 0; bin < bin_count; bin++)
    ranking->growth_bytes[bin] =
        ranking->growth_bytes[2 * bin] +
        (2 * bin + 1 < ranking->bin_count ? ranking->growth_bytes[2 * bin + 1] : 0);
  ranking->bin_count = bin_count;
  ranking->width_s *= 2;
  ranking->weight_count = 0;
  for (size_t i = 0; i < ranking->traffic->len; i++) {
    GArray *weights = ((Traffic *)ranking->traffic->pdata[i])->weights;
    g_autofree float *counts = g_new0(float, bin_count);
    RECORDS_EACH(const Weight, weight, weights) counts[weight->bin / 2] += weight->count;
    g_array_set_size(weights, 0);
    for (uint32_t bin = 0; bin < bin_count; bin++)
      if (counts[bin] > 0) g_array_append_vals(weights, &(Weight){bin, counts[bin]}, 1);
    ranking->weight_count += weights->len;
  }
}

static void add_weight(EndpointRanking *ranking, GArray *weights, Weight weight) {
  for (size_t i = weights->len; i > 0 && i + MERGED_WEIGHTS > weights->len; i--) {
    Weight *recent = &g_array_index(weights, Weight, i - 1);
    if (recent->bin != weight.bin) continue;
    recent->count += weight.count;
    return;
  }
  g_array_append_val(weights, weight);
  ranking->weight_count++;
}

void endpoint_ranking_add(EndpointRanking *ranking, const char *name, double start_s,
                          double end_s) {
  if (end_s <= ranking->start_s ||
      start_s >= ranking->start_s + (double)ranking->bin_count * ranking->width_s)
    return;
  Traffic *traffic = get_or_add_traffic(ranking, name);
  traffic->endpoint.request_count++;
  start_s = fmax(start_s, end_s - MAX_REQUEST_BINS * ranking->width_s);
  for (size_t bin = get_bin(ranking, start_s); bin <= get_bin(ranking, end_s); bin++)
    add_weight(ranking, traffic->weights,
               (Weight){(uint32_t)bin, (float)get_overlap(ranking, bin, start_s, end_s)});
  if (ranking->weight_count > MAX_WEIGHTS)
    while (ranking->weight_count > MAX_WEIGHTS / 2) merge_bins(ranking);
}

// `direction` is -1 for the bins before each request, and 1 for those after it.
static void add_lagged_traffic(EndpointRanking *ranking, Traffic *original, int direction,
                               int lag_count) {
  Traffic *traffic = g_new(Traffic, 1);
  *traffic =
      (Traffic){original->endpoint, records_new(sizeof(Weight), nullptr), &original->endpoint};
  g_ptr_array_add(ranking->traffic, traffic);
  RECORDS_EACH(const Weight, weight, original->weights) {
    for (int lag = 1; lag <= lag_count; lag++) {
      int bin = (int)weight->bin + direction * lag;
      if (bin >= 0 && (size_t)bin < ranking->bin_count)
        add_weight(ranking, traffic->weights,
                   (Weight){(uint32_t)bin, weight->count / (float)lag_count});
    }
  }
}

// Only an endpoint whose requests are further apart than the lag can be told from the background.
static void add_lags_of_rare_endpoints(EndpointRanking *ranking) {
  int lag_count = (int)ceil(MAX_LAG_S / ranking->width_s);
  for (size_t i = 0, count = ranking->traffic->len;
       i < count && ranking->weight_count < MAX_WEIGHTS; i++) {
    Traffic *traffic = ranking->traffic->pdata[i];
    if (2 * traffic->endpoint.request_count * (size_t)lag_count > ranking->bin_count) continue;
    add_lagged_traffic(ranking, traffic, -1, lag_count);
    add_lagged_traffic(ranking, traffic, 1, lag_count);
  }
}

// One step of expectation-maximisation. `ratios` is scratch space for each bin.
static void update_sizes(const EndpointRanking *ranking, double *background_bytes, double *ratios) {
  for (size_t bin = 0; bin < ranking->bin_count; bin++) ratios[bin] = *background_bytes;
  for (size_t i = 0; i < ranking->traffic->len; i++) {
    const Traffic *traffic = ranking->traffic->pdata[i];
    RECORDS_EACH(const Weight, weight, traffic->weights)
      ratios[weight->bin] += weight->count * traffic->endpoint.bytes_per_request;
  }
  double ratio_sum = 0;
  for (size_t bin = 0; bin < ranking->bin_count; bin++)
    ratio_sum += ratios[bin] = ranking->growth_bytes[bin] / fmax(ratios[bin], 1e-3);
  *background_bytes *= ratio_sum / (double)ranking->bin_count;
  for (size_t i = 0; i < ranking->traffic->len; i++) {
    Traffic *traffic = ranking->traffic->pdata[i];
    Endpoint *endpoint = &traffic->endpoint;
    double sum = 0;
    RECORDS_EACH(const Weight, weight, traffic->weights) sum += weight->count * ratios[weight->bin];
    endpoint->growth_bytes = endpoint->bytes_per_request * sum;
    // The extra half request shrinks an endpoint that coincided with another only by chance.
    endpoint->bytes_per_request = endpoint->growth_bytes / ((double)endpoint->request_count + 0.5);
    if (endpoint->bytes_per_request < 1e-6) endpoint->bytes_per_request = 0;
  }
}

GArray *endpoint_ranking_finish(EndpointRanking *ranking) {
  size_t endpoint_count = ranking->traffic->len;
  add_lags_of_rare_endpoints(ranking);
  double total_bytes = 0;
  for (size_t bin = 0; bin < ranking->bin_count; bin++) total_bytes += ranking->growth_bytes[bin];
  for (size_t i = 0; i < ranking->traffic->len; i++) {
    Endpoint *endpoint = ranking->traffic->pdata[i];
    endpoint->bytes_per_request =
        total_bytes / ranking->traffic->len / (double)endpoint->request_count;
  }
  double background_bytes = total_bytes / (double)ranking->bin_count;
  g_autofree double *ratios = g_new(double, ranking->bin_count);
  size_t iteration_count = MIN(MAX_ITERATIONS, MAX_OPERATIONS / (ranking->weight_count + 1));
  for (size_t i = 0; i < iteration_count; i++) update_sizes(ranking, &background_bytes, ratios);

  for (size_t i = endpoint_count; i < ranking->traffic->len; i++) {
    const Traffic *lagged = ranking->traffic->pdata[i];
    lagged->original->growth_bytes += lagged->endpoint.growth_bytes;
  }
  GArray *endpoints = records_new(sizeof(Endpoint), nullptr);
  for (size_t i = 0; i < endpoint_count; i++) {
    Endpoint endpoint = ((const Traffic *)ranking->traffic->pdata[i])->endpoint;
    endpoint.bytes_per_request = round(endpoint.growth_bytes / (double)endpoint.request_count);
    endpoint.fraction = round(1000 * endpoint.growth_bytes / total_bytes) / 1000;
    endpoint.growth_bytes = round(endpoint.growth_bytes);
    g_array_append_val(endpoints, endpoint);
  }
  RECORDS_SORT_DESCENDING(endpoints, Endpoint, growth_bytes);
  return endpoints;
}
