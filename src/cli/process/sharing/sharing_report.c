#include "cli/process/sharing/sharing_report.h"

#include "cli/process/app_preloading.h"
#include "cli/process/profile_reader.h"
#include "cli/support/size.h"
#include "support/basics.h"

// Less new memory than this in each worker needs no advice.
enum { MIN_NOTABLE_NEW_BYTES = 4 << 20 };

// `usage` is the sum over `worker_count` workers.
static char *format_page_map(const Area *area, const AreaUsage *usage, size_t worker_count) {
  size_t cell_count = area_get_cell_count(area);
  char cells[PAGE_MAP_CELLS];
  for (size_t i = 0; i < cell_count; i++) {
    size_t first = (i * area->page_count + cell_count - 1) / cell_count;
    size_t end = ((i + 1) * area->page_count + cell_count - 1) / cell_count;
    size_t pages = (end - first) * worker_count;
    size_t copies = usage->copies_in_cell[i];
    cells[i] = ".:+#"[(copies > 0) + (2 * copies >= pages) + (copies >= pages)];
  }
  return cell_count ? g_strndup(cells, cell_count) : nullptr;
}

static AreaSummary summarise_area(const Inheritance *inheritance, size_t index,
                                  const AreaUsage *usage, size_t worker_count) {
  const Area *area = &g_array_index(inheritance->areas, Area, index);
  return (AreaSummary){
      .area_index = index,
      .label = area_format_label(area),
      .kind = region_kind_get_name(area->kind),
      .start = area->first_region ? make_address(area->first_region->start) : (OptionalAddress){},
      .inherited_bytes = area->page_count * inheritance->space->target->page_bytes,
      .private_bytes = (usage->copied_bytes + usage->new_bytes) / worker_count,
      .copied_bytes = usage->copied_bytes / worker_count,
      .new_bytes = usage->new_bytes / worker_count,
      .page_map = format_page_map(area, usage, worker_count),
  };
}

static void clear_area_summary(void *record) {
  AreaSummary *summary = record;
  g_free(summary->label);
  g_free(summary->page_map);
}

static void clear_area_report(void *record) {
  clear_area_summary(&((AreaReport *)record)->mean);
}

static void clear_member(void *record) {
  TreeMember *member = record;
  process_usage_clear(&member->usage);
  g_array_unref(member->areas);
}

// The result is valid until the next member is added.
static TreeMember *add_member(SharingReport *report, const Process *process, MemberRole role) {
  static const char *const role_names[] = {"parent", "worker", "helper"};
  TreeMember member = {
      .usage = process_usage_get(process),
      .role = role,
      .role_name = role_names[role],
      .areas = records_new(sizeof(AreaSummary), clear_area_summary),
  };
  OptionalCount rss_bytes = member.usage.rss_bytes, uss_bytes = member.usage.uss_bytes;
  member.shared_bytes = make_count_if(rss_bytes.is_known && uss_bytes.is_known,
                                      saturating_subtract(rss_bytes.value, uss_bytes.value));
  g_array_append_val(report->members, member);
  return &g_array_index(report->members, TreeMember, report->members->len - 1);
}

static void add_worker(SharingReport *report, const ProcessTree *tree, const Worker *worker) {
  const Inheritance *inheritance = tree->inheritance;
  TreeMember *member = add_member(report, worker->process, ROLE_WORKER);
  if (worker->process->state == PROCESS_LIVE)
    member->is_cold = (OptionalBool){true, worker_is_cold(tree, worker->process)};
  for (guint i = 0; worker->area_usages && i < worker->area_usages->len; i++) {
    const AreaUsage *usage = worker->area_usages->pdata[i];
    if (!usage) continue;
    AreaSummary summary = summarise_area(inheritance, i, usage, 1);
    g_array_append_val(member->areas, summary);
    member->copied_bytes = make_count(member->copied_bytes.value + usage->copied_bytes);
    member->new_bytes = make_count(member->new_bytes.value + usage->new_bytes);
  }
  RECORDS_SORT_DESCENDING(member->areas, AreaSummary, private_bytes);
  if (member->areas->len) member->largest_area = g_array_index(member->areas, AreaSummary, 0).label;
}

static uint64_t get_max_copied_bytes(const SharingReport *report) {
  uint64_t max_bytes = 0;
  RECORDS_EACH(const TreeMember, member, report->members)
    max_bytes = MAX(max_bytes, member->copied_bytes.value);
  return max_bytes;
}

static void add_areas(SharingReport *report, const ProcessTree *tree) {
  const Inheritance *inheritance = tree->inheritance;
  AreaUsage total = {};
  for (guint index = 0; index < inheritance->areas->len; index++) {
    AreaUsage sum = {};
    size_t worker_count = 0;
    RECORDS_EACH(const Worker, worker, tree->workers) {
      if (!worker->area_usages) continue;
      worker_count++;
      if (worker->area_usages->pdata[index])
        area_usage_add(&sum, worker->area_usages->pdata[index]);
    }
    if (worker_count == 0 || sum.copied_bytes + sum.new_bytes == 0) continue;
    AreaReport area = {
        summarise_area(inheritance, index, &sum, worker_count),
        copy_statistics_compute(&sum.comparison, inheritance->space->target->page_bytes)};
    g_array_append_val(report->areas, area);
    area_usage_add(&total, &sum);
    area_usage_clear(&sum);
  }
  RECORDS_SORT_DESCENDING(report->areas, AreaReport, mean.private_bytes);
  report->has_diagnosis = tree->compared;
  if (tree->compared)
    report->diagnosis =
        diagnosis_compute(&total.comparison, get_max_copied_bytes(report), inheritance);
  area_usage_clear(&total);
}

// The worker with the most new memory, if that is notable and more than it has copied.
static const TreeMember *find_allocating_worker(const SharingReport *report) {
  const TreeMember *largest = &g_array_index(report->members, TreeMember, 0);
  RECORDS_EACH(const TreeMember, member, report->members)
    if (member->new_bytes.value > largest->new_bytes.value) largest = member;
  return largest->new_bytes.value >=
                 MAX((uint64_t)MIN_NOTABLE_NEW_BYTES, largest->copied_bytes.value)
             ? largest
             : nullptr;
}

static void add_advice(SharingReport *report, const ProcessTree *tree) {
  const TreeMember *worker = find_allocating_worker(report);
  if (!worker || !report->has_forked_workers) return;
  if (report->is_preloaded.is_known && !report->is_preloaded.value) {
    const char *remedy = app_preloading_get_remedy(server_detect(tree->parent));
    report->advice = g_strconcat(
        "The application is not preloaded: each worker loads its own copy after the fork. ", remedy,
        nullptr);
    if (report->has_diagnosis) diagnosis_set_not_preloaded(&report->diagnosis, remedy);
    return;
  }
  report->advice = g_strdup_printf(
      "Worker %d allocated %s after the fork, which is more than it copied. 'tine malloc %d' shows "
      "how "
      "much of that is free, and 'tine watch -o FILE %d' records whether it grows.%s",
      worker->usage.pid, size_format(worker->new_bytes.value).text, worker->usage.pid,
      tree->parent->pid,
      report->is_preloaded.is_known
          ? ""
          : " If every worker loads the same data, load it before the fork.");
}

SharingReport *sharing_report_build(const ProcessTree *tree, uint64_t limit_bytes) {
  SharingReport *report = g_new(SharingReport, 1);
  *report = (SharingReport){
      .members = records_new(sizeof(TreeMember), clear_member),
      .worker_count = tree->workers->len,
      .has_forked_workers = g_array_index(tree->workers, Worker, 0).process->forked_without_exec,
      .total = usage_total_compute(tree->processes),
      .capacity = worker_capacity_compute(tree, limit_bytes),
      .is_preloaded = tree->is_preloaded,
      .areas = records_new(sizeof(AreaReport), clear_area_report),
  };
  report->shared_bytes =
      saturating_subtract(report->total.pss_bytes.value, report->total.uss_bytes.value);
  add_member(report, tree->parent, ROLE_PARENT);
  RECORDS_EACH(const Worker, worker, tree->workers) add_worker(report, tree, worker);
  for (guint i = 0; i < tree->helpers->len; i++)
    add_member(report, tree->helpers->pdata[i], ROLE_HELPER);
  add_areas(report, tree);
  add_advice(report, tree);
  return report;
}

void sharing_report_free(SharingReport *report) {
  g_array_unref(report->members);
  g_array_unref(report->areas);
  g_free(report->advice);
  g_free(report);
}
