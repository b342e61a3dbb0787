#include "cli/process/listing.h"

#include "support/basics.h"

MachineUsage machine_usage_compute(const MachineMemory *machine, const UsageTotal *listed) {
  MachineUsage usage = {
      .total_bytes = machine->total_bytes,
      .available_bytes = machine->available_bytes,
      .swap_total_bytes = machine->swap_total_bytes,
      .swap_used_bytes = saturating_subtract(machine->swap_total_bytes, machine->swap_free_bytes),
      .part_bytes = {
          [MACHINE_LISTED] = listed->pss_bytes.value,
          [MACHINE_FREE] = machine->free_bytes,
          [MACHINE_OTHER_ANON] =
              saturating_subtract(machine->anon_bytes, listed->pss_anon_bytes.value),
          [MACHINE_OTHER_SHMEM] =
              saturating_subtract(machine->shmem_bytes, listed->pss_shmem_bytes.value),
          [MACHINE_OTHER_FILE_CACHE] =
              saturating_subtract(machine->file_cache_bytes, listed->pss_file_bytes.value),
          [MACHINE_RECLAIMABLE_SLAB] = machine->reclaimable_slab_bytes,
          [MACHINE_HUGETLB] = machine->hugetlb_bytes,
          [MACHINE_KERNEL] = machine->kernel_bytes,
          [MACHINE_UNACCOUNTED] = UINT64_MAX,
      }};
  uint64_t remaining_bytes = machine->total_bytes;
  for (MachinePart part = 0; part < MACHINE_PART_COUNT; part++) {
    usage.part_bytes[part] = MIN(usage.part_bytes[part], remaining_bytes);
    remaining_bytes -= usage.part_bytes[part];
  }
  return usage;
}

static const char *find_common_cgroup(const GArray *usages) {
  const char *path = nullptr;
  RECORDS_EACH(const ProcessUsage, usage, usages) {
    if (usage->cgroup && path && !g_str_equal(usage->cgroup, path)) return nullptr;
    if (usage->cgroup) path = usage->cgroup;
  }
  return path;
}

ProcessListing *process_listing_read(const GPtrArray *processes, Grouping grouping,
                                     GError **error) {
  MachineMemory machine;
  if (!meminfo_read(&machine, error)) return nullptr;
  ProcessListing *listing = g_new0(ProcessListing, 1);
  listing->processes = process_usages_read(processes);
  listing->grouping = grouping;
  listing->groups = grouping == GROUP_NONE ? records_new(sizeof(ProcessGroup), nullptr)
                                           : process_groups_compute(processes, grouping);
  listing->total = usage_total_compute(processes);
  listing->machine = machine_usage_compute(&machine, &listing->total);
  listing->cgroup_path = g_strdup(find_common_cgroup(listing->processes));
  if (listing->cgroup_path) listing->cgroup = cgroup_usage_read(listing->cgroup_path);
  return listing;
}

void process_listing_free(ProcessListing *listing) {
  g_array_unref(listing->processes);
  g_array_unref(listing->groups);
  g_free(listing->cgroup_path);
  g_free(listing);
}
