#include "cli/views/ps.h"

#include "cli/output/table.h"
#include "cli/support/size.h"
#include "cli/views/process_usage.h"

#include <stdio.h>

#define GROUP_SIZE(member, key, heading, ...)                                                      \
  COLUMN(ProcessGroup, member, key, heading, CELL_BYTES __VA_OPT__(, ) __VA_ARGS__)

// For text and CSV. In JSON, a group is its name, `total_columns` and `cgroup_columns`.
static const Column group_columns[] = {
    COLUMN(ProcessGroup, name, "name", "GROUP", CELL_TEXT, .has_total = true),
    COLUMN(ProcessGroup, total.process_count, "process_count", "PROCESSES", CELL_NUMBER,
           .has_total = true),
    COLUMN(ProcessGroup, total.unreadable_count, "unreadable_count", "UNREADABLE", CELL_NUMBER,
           .is_optional = true, .has_total = true),
    GROUP_SIZE(total.pss_bytes, "pss_bytes", "PSS", .has_total = true),
    GROUP_SIZE(total.uss_bytes, "uss_bytes", "USS", .has_total = true),
    GROUP_SIZE(total.swap_bytes, "swap_bytes", "SWAP", .has_total = true),
    GROUP_SIZE(total.private_hugetlb_bytes, "private_hugetlb_bytes", "HUGETLB", .is_optional = true,
               .has_total = true),
    GROUP_SIZE(cgroup.charged_bytes, "cgroup_charged_bytes", "CHARGED", .is_optional = true),
    GROUP_SIZE(cgroup.limit_bytes, "cgroup_limit_bytes", "LIMIT", .is_optional = true),
    GROUP_SIZE(total.pss_anon_bytes, "pss_anon_bytes", "ANON", .is_optional = true,
               .has_total = true),
    GROUP_SIZE(total.pss_file_bytes, "pss_file_bytes", "FILE", .is_optional = true,
               .has_total = true),
    GROUP_SIZE(total.pss_shmem_bytes, "pss_shmem_bytes", "SHMEM", .is_optional = true,
               .has_total = true),
    GROUP_SIZE(cgroup.file_cache_bytes, "cgroup_file_cache_bytes", "CACHE", .is_optional = true),
    GROUP_SIZE(cgroup.shmem_bytes, "cgroup_shmem_bytes", "TMPFS", .is_optional = true),
    GROUP_SIZE(cgroup.reclaimable_slab_bytes, "cgroup_reclaimable_slab_bytes", "SLAB",
               .is_optional = true),
    COLUMN(ProcessGroup, total.rss_sum_bytes, "rss_sum_bytes"),
    {},
};

static const Column total_columns[] = {
    COLUMN(UsageTotal, process_count, "process_count"),
    COLUMN(UsageTotal, unreadable_count, "unreadable_count"),
    COLUMN(UsageTotal, is_partial, "partial"),
    COLUMN(UsageTotal, pss_bytes, "pss_bytes"),
    COLUMN(UsageTotal, uss_bytes, "uss_bytes"),
    COLUMN(UsageTotal, swap_bytes, "swap_bytes"),
    COLUMN(UsageTotal, pss_anon_bytes, "pss_anon_bytes"),
    COLUMN(UsageTotal, pss_file_bytes, "pss_file_bytes"),
    COLUMN(UsageTotal, pss_shmem_bytes, "pss_shmem_bytes"),
    COLUMN(UsageTotal, private_hugetlb_bytes, "private_hugetlb_bytes"),
    COLUMN(UsageTotal, rss_sum_bytes, "rss_sum_bytes"),
    {},
};

static const Column cgroup_columns[] = {
    COLUMN(CgroupUsage, charged_bytes, "cgroup_charged_bytes"),
    COLUMN(CgroupUsage, limit_bytes, "cgroup_limit_bytes"),
    COLUMN(CgroupUsage, anon_bytes, "cgroup_anon_bytes"),
    COLUMN(CgroupUsage, shmem_bytes, "cgroup_shmem_bytes"),
    COLUMN(CgroupUsage, file_cache_bytes, "cgroup_file_cache_bytes"),
    COLUMN(CgroupUsage, reclaimable_slab_bytes, "cgroup_reclaimable_slab_bytes"),
    {},
};

static const struct {
  const char *key, *description;
} machine_parts[MACHINE_PART_COUNT] = {
    [MACHINE_LISTED] = {"listed_bytes", "these processes"},
    [MACHINE_FREE] = {"free_bytes", "free"},
    [MACHINE_OTHER_ANON] = {"other_anon_bytes", "other processes' anonymous memory"},
    [MACHINE_OTHER_SHMEM] = {"other_shmem_bytes",
                             "other shared memory and tmpfs (cannot be dropped)"},
    [MACHINE_OTHER_FILE_CACHE] = {"other_file_cache_bytes", "other file cache (can be dropped)"},
    [MACHINE_RECLAIMABLE_SLAB] = {"reclaimable_slab_bytes",
                                  "the kernel's caches (reclaimable slab)"},
    [MACHINE_HUGETLB] = {"hugetlb_bytes", "the hugetlb pool"},
    [MACHINE_KERNEL] = {"kernel_bytes", "the kernel's own data and page tables"},
    [MACHINE_UNACCOUNTED] = {"unaccounted_bytes",
                             "not itemised by the kernel (drivers, per-CPU free lists)"},
};

static const char *const explanations[][2] = {
    {"VSS", "Address space, used or not. Reserving it costs nothing, so it says little. This is "
            "top's VIRT."},
    {"RSS", "Pages in RAM that the process maps, shared or not: ANON + FILE + SHMEM. Every process "
            "that shares a page counts all of it, so RSS cannot be added up. This is top's RES."},
    {"PSS", "RSS with each shared page divided among the processes that map it. PSS adds up: the "
            "total is what the processes use together."},
    {"USS", "Pages that no other process maps: what ending this process would free."},
    {"SWAP", "Pages that were moved to swap. They are not in RSS. Totals count a shared one once."},
    {"HUGETLB", "Pages from the pool of explicit huge pages. No other column includes them."},
    {"ANON", "The part of RSS that no file backs: heaps, stacks and written data. After fork, a "
             "child shares these pages with its parent until either writes to them."},
    {"FILE", "The part of RSS that is mapped from files, such as code. The kernel can drop it."},
    {"SHMEM", "The part of RSS that is shared memory or tmpfs. The kernel cannot drop it."},
    {"top's SHR",
     "FILE + SHMEM. It is what could be shared, not what is: it counts a file that has "
     "one user, and leaves out all that fork shares. RSS - USS is what is shared."},
    {"Groups", "Their ANON, FILE and SHMEM are parts of PSS. CHARGED, LIMIT, CACHE (droppable "
               "files), TMPFS (shared memory) and SLAB (reclaimable) are a cgroup's own account."},
};

void ps_print_explanations(void) {
  for (size_t i = 0; i < G_N_ELEMENTS(explanations); i++) {
    printf("%s%s%s\n", output_get_style(STYLE_BOLD), explanations[i][0],
           output_get_style(STYLE_PLAIN));
    output_paragraph("    %s", explanations[i][1]);
  }
}

static void print_part(uint64_t size_bytes, const char *description) {
  if (size_bytes > 0) printf("%10s  %s\n", size_format(size_bytes).text, description);
}

static void print_machine(const MachineUsage *machine) {
  output_paragraph(
      "The machine has %s, of which %s is available:", size_format(machine->total_bytes).text,
      size_format(machine->available_bytes).text);
  for (MachinePart part = 0; part < MACHINE_PART_COUNT; part++)
    print_part(machine->part_bytes[part], machine_parts[part].description);
  if (machine->swap_total_bytes > 0)
    output_paragraph("It uses %s of %s of swap.", size_format(machine->swap_used_bytes).text,
                     size_format(machine->swap_total_bytes).text);
}

static void print_cgroup(const char *path, const CgroupUsage *cgroup) {
  if (!cgroup->limit_bytes.is_known) return;
  putchar('\n');
  output_paragraph("Their cgroup, %s, is charged %s and limited to %s:", path,
                   size_format(cgroup->charged_bytes.value).text,
                   size_format(cgroup->limit_bytes.value).text);
  print_part(cgroup->anon_bytes.value, "anonymous memory");
  print_part(cgroup->shmem_bytes.value, "shared memory and tmpfs (cannot be dropped)");
  print_part(cgroup->file_cache_bytes.value, "file cache (can be dropped)");
  print_part(cgroup->reclaimable_slab_bytes.value, "the kernel's caches (reclaimable slab)");
}

static void print_total(const UsageTotal *total) {
  if (total->pss_bytes.value > 0)
    output_paragraph("Counting each shared page once, they use %s: %s anonymous, %s of files and "
                     "%s of shared memory. Their RSS adds up to %s.",
                     size_format(total->pss_bytes.value).text,
                     size_format(total->pss_anon_bytes.value).text,
                     size_format(total->pss_file_bytes.value).text,
                     size_format(total->pss_shmem_bytes.value).text,
                     size_format(total->rss_sum_bytes.value).text);
  if (total->is_partial)
    output_paragraph("The total is partial: %d of the processes ended or denied access. "
                     "With sudo, tine can read those of other users.",
                     total->unreadable_count);
}

// Returns the number of kernel threads that are left out.
static size_t print_table(const ProcessListing *listing, bool show_kernel_threads) {
  const UsageTotal *total = &listing->total;
  char *name = total->is_partial ? "total (partial)" : "total";
  if (listing->grouping != GROUP_NONE) {
    table_print(group_columns, listing->groups, &(ProcessGroup){.name = name, .total = *total});
    return 0;
  }
  g_autoptr(GArray) visible = records_new(sizeof(ProcessUsage), nullptr);
  RECORDS_EACH(const ProcessUsage, usage, listing->processes)
    if (show_kernel_threads || usage->state != PROCESS_KERNEL_THREAD)
      g_array_append_vals(visible, usage, 1);
  table_print(process_usage_columns, visible,
              &(ProcessUsage){.name = name,
                              .pss_bytes = total->pss_bytes,
                              .uss_bytes = total->uss_bytes,
                              .swap_bytes = total->swap_bytes});
  return listing->processes->len - visible->len;
}

static void print_text(const ProcessListing *listing, bool show_kernel_threads) {
  size_t hidden_count = print_table(listing, show_kernel_threads);
  putchar('\n');
  print_total(&listing->total);
  if (hidden_count)
    output_paragraph("--all also lists %zu kernel threads, which own no memory.", hidden_count);
  putchar('\n');
  print_machine(&listing->machine);
  print_cgroup(listing->cgroup_path, &listing->cgroup);
}

static json_t *machine_to_json(const MachineUsage *machine) {
  json_t *parts = json_object();
  for (MachinePart part = 0; part < MACHINE_PART_COUNT; part++)
    json_object_set_new(parts, machine_parts[part].key, json_count(machine->part_bytes[part]));
  return json_pack("{s:o, s:o, s:o, s:o, s:o}", "total_bytes", json_count(machine->total_bytes),
                   "available_bytes", json_count(machine->available_bytes), "swap_total_bytes",
                   json_count(machine->swap_total_bytes), "swap_used_bytes",
                   json_count(machine->swap_used_bytes), "parts", parts);
}

static json_t *groups_to_json(const ProcessListing *listing) {
  json_t *array = json_array();
  RECORDS_EACH(const ProcessGroup, group, listing->groups) {
    json_t *object = json_pack("{s:o}", "name", json_text(group->name));
    json_merge(object, record_to_json(total_columns, &group->total));
    if (listing->grouping == GROUP_BY_CGROUP)
      json_merge(object, record_to_json(cgroup_columns, &group->cgroup));
    json_array_append_new(array, object);
  }
  return array;
}

static json_t *listing_to_json(const ProcessListing *listing, bool is_tree) {
  json_t *processes = json_array(), *cgroup = json_null();
  RECORDS_EACH(const ProcessUsage, usage, listing->processes) {
    json_t *object = record_to_json(process_usage_columns, usage);
    if (is_tree) json_object_set_new(object, "depth", json_integer(usage->depth));
    json_array_append_new(processes, object);
  }
  if (listing->cgroup_path)
    cgroup = json_merge(json_pack("{s:o}", "path", json_text(listing->cgroup_path)),
                        record_to_json(cgroup_columns, &listing->cgroup));
  return json_pack("{s:o, s:o, s:o, s:o, s:o*}", "processes", processes, "total",
                   record_to_json(total_columns, &listing->total), "machine",
                   machine_to_json(&listing->machine), "cgroup", cgroup, "groups",
                   listing->grouping == GROUP_NONE ? nullptr : groups_to_json(listing));
}

void ps_print(const ProcessListing *listing, OutputFormat format, bool is_tree,
              bool show_kernel_threads) {
  if (format == OUTPUT_TEXT)
    print_text(listing, show_kernel_threads);
  else if (format == OUTPUT_JSON)
    output_json(listing_to_json(listing, is_tree));
  else if (listing->grouping == GROUP_NONE)
    csv_print(process_usage_columns, listing->processes);
  else
    csv_print(group_columns, listing->groups);
}
