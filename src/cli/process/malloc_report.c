#include "cli/process/malloc_report.h"

#include "cli/process/profile_reader.h"
#include "cli/support/error.h"
#include "cli/support/size.h"

// A heap is fragmented if its resident free memory is this large, and this part of the whole.
enum { MIN_FRAGMENTED_BYTES = 4 << 20, MIN_FRAGMENTED_PERCENT = 20 };
enum { ADVISED_ARENA_MAX = 2 };

static bool is_fragmented(const MallocTotals *totals) {
  return totals->free_resident_bytes >= MIN_FRAGMENTED_BYTES &&
         totals->free_resident_bytes >=
             (totals->in_use_bytes + totals->free_resident_bytes) / 100 * MIN_FRAGMENTED_PERCENT;
}

// Fewer arenas help only if the free memory is spread over more than would remain.
static bool is_spread_over_arenas(const MallocUsage *usage) {
  uint64_t largest_bytes = 0;
  RECORDS_EACH(const ArenaUsage, arena, usage->arenas)
    largest_bytes = MAX(largest_bytes, arena->free_resident_bytes);
  return usage->totals.arena_count > ADVISED_ARENA_MAX &&
         largest_bytes < usage->totals.free_resident_bytes / 4 * 3;
}

static void add_advice(MallocReport *report, const MallocUsage *usage) {
  const MallocTotals *totals = &usage->totals;
  bool is_limited = report->arena_max.is_known && report->arena_max.value <= ADVISED_ARENA_MAX;
  bool has_trim_gain = totals->trimmable_bytes >= totals->free_resident_bytes / 2;
  if (!is_limited && is_spread_over_arenas(usage))
    g_ptr_array_add(report->advice,
                    g_strdup("The free memory is spread over arenas that cannot use each other's. "
                             "Start the process with MALLOC_ARENA_MAX=2."));
  g_ptr_array_add(
      report->advice,
      has_trim_gain
          ? g_strdup_printf("Call malloc_trim(0) after large jobs, or every minute: now it would "
                            "return %s.",
                            size_format(totals->trimmable_bytes).text)
          : g_strdup("Most free chunks share their pages with allocated ones, so trimming cannot "
                     "return them. An allocator with size classes may pack them better: try "
                     "LD_PRELOAD=libjemalloc.so.2."));
}

static void add_usage(MallocReport *report, const MallocUsage *usage) {
  const MallocTotals *totals = &usage->totals;
  report->in_use_bytes = make_count(totals->in_use_bytes);
  report->mmapped_bytes = make_count(usage->mmapped_bytes);
  report->free_bytes = make_count(totals->free_bytes);
  report->free_resident_bytes = make_count(totals->free_resident_bytes);
  report->trimmable_bytes = make_count(totals->trimmable_bytes);
  report->arena_count = make_count(totals->arena_count);
  report->is_approximate = (OptionalBool){true, usage->is_approximate};
  report->is_fragmented = (OptionalBool){true, is_fragmented(totals)};
  g_array_append_vals(report->arenas, usage->arenas->data, usage->arenas->len);
  if (report->is_fragmented.value) add_advice(report, usage);
}

MallocReport *malloc_report_read(const Process *process, GError **error) {
  g_autoptr(Target) target = target_open(process, error);
  if (!target || !target_require_contents(target, error)) return nullptr;
  GlibcMalloc glibc;
  bool has_glibc = glibc_malloc_find(target, &glibc);
  ProcessProfile profile = profile_read(process, target, has_glibc ? &glibc : nullptr);
  Allocator allocator = profile.allocator ?: allocator_find_static(target);
  if (allocator == ALLOCATOR_UNKNOWN) {
    fail(error,
         "process %d (%s) has no glibc malloc heap: it has not called malloc, has an "
         "allocator of its own, is swapped out, or is not a 64-bit process on glibc 2.27 "
         "or later",
         process->pid, process->name);
    return nullptr;
  }
  g_autoptr(MallocUsage) usage = nullptr;
  if (allocator == ALLOCATOR_GLIBC && !(usage = malloc_usage_read(target, &glibc, error)))
    return nullptr;
  MallocReport *report = g_new(MallocReport, 1);
  *report = (MallocReport){
      .pid = process->pid,
      .name = process->name,
      .allocator = allocator_get_name(allocator),
      .arena_max = make_count_if(profile.arena_max.value > 0, profile.arena_max.value),
      .arenas = records_new(sizeof(ArenaUsage), nullptr),
      .advice = g_ptr_array_new_with_free_func(g_free),
  };
  if (usage) add_usage(report, usage);
  return report;
}

void malloc_report_free(MallocReport *report) {
  g_array_unref(report->arenas);
  g_ptr_array_unref(report->advice);
  g_free(report);
}
