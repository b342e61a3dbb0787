#include "cli/process/tree_sample.h"

#include "support/basics.h"

static const char *find_largest_region(const MemoryUsage *regions) {
  RegionKind largest = 0;
  for (RegionKind kind = 0; kind < REGION_KIND_COUNT; kind++)
    if (regions[kind].pss_bytes > regions[largest].pss_bytes) largest = kind;
  return regions[largest].pss_bytes > 0 ? region_kind_get_name(largest) : nullptr;
}

static ProcessSample make_process_sample(const SampledProcess *sampled, double time_s) {
  const Process *process = sampled->process;
  ProcessSample sample = {
      .pid = process->pid,
      .name = process->name,
      .role = sampled->is_main ? "main" : "worker",
      .started_s = sampled->started_s,
      .age_s = MAX(0, time_s - sampled->started_s),
      .rss_bytes = PROCFS_GET(&process->counters, rss_bytes),
      .swap_bytes = PROCFS_GET(&process->counters, swap_bytes),
      .hugetlb_bytes = process->counters.hugetlb_bytes,
      .peak_rss_bytes = PROCFS_GET(&process->counters, peak_rss_bytes),
      .malloc_totals = sampled->malloc_time_s > 0 ? &sampled->malloc_totals : nullptr,
      .collector = sampled->uses_tine ? &sampled->collector : nullptr,
      .live_bytes = make_count_if(sampled->uses_tine, sampled->collector.live_bytes),
  };
  if (sampled->detail_time_s == 0) return sample;
  sample.pss_bytes = process_extrapolate_usage(process, make_count(process->usage.pss_bytes));
  sample.uss_bytes = process_extrapolate_usage(process, make_count(process->usage.uss_bytes));
  sample.shared_bytes =
      make_count_if(sample.rss_bytes.is_known,
                    saturating_subtract(sample.rss_bytes.value, sample.uss_bytes.value));
  sample.regions = sampled->regions;
  sample.largest_region = find_largest_region(sampled->regions);
  return sample;
}

TreeSample tree_sample_get(const Sampler *sampler) {
  TreeSample sample = {.time_s = sampler->time_s,
                       .processes = records_new(sizeof(ProcessSample), nullptr)};
  for (size_t i = 0; i < sampler->sampled->len; i++) {
    ProcessSample process = make_process_sample(sampler->sampled->pdata[i], sampler->time_s);
    g_array_append_val(sample.processes, process);
    sample.is_partial |= !process.pss_bytes.is_known;
    if (!process.pss_bytes.is_known) continue;
    sample.pss_bytes = make_count(sample.pss_bytes.value + process.pss_bytes.value);
    sample.uss_bytes = make_count(sample.uss_bytes.value + process.uss_bytes.value);
  }
  return sample;
}

void tree_sample_clear(TreeSample *sample) {
  g_array_unref(sample->processes);
}
