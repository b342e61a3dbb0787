#include "cli/views/workers_json.h"

#include "cli/views/process_usage.h"

static const Column area_columns[] = {
    COLUMN(AreaSummary, label, "label"),
    COLUMN(AreaSummary, kind, "kind"),
    COLUMN(AreaSummary, start, "start"),
    COLUMN(AreaSummary, inherited_bytes, "inherited_bytes"),
    COLUMN(AreaSummary, private_bytes, "private_bytes"),
    COLUMN(AreaSummary, copied_bytes, "copied_bytes"),
    COLUMN(AreaSummary, new_bytes, "new_bytes"),
    COLUMN(AreaSummary, page_map, "picture"),
    {},
};

static json_t *member_to_json(const TreeMember *member) {
  static const Column columns[] = {
      COLUMN(TreeMember, role_name, "role"),
      COLUMN(TreeMember, shared_bytes, "shared_bytes"),
      COLUMN(TreeMember, copied_bytes, "copied_bytes"),
      COLUMN(TreeMember, new_bytes, "new_bytes"),
      COLUMN(TreeMember, is_cold, "cold"),
      {},
  };
  json_t *object = record_to_json(process_usage_columns, &member->usage);
  json_object_del(object, "cgroup"); // It is not read for members.
  json_merge(object, record_to_json(columns, member));
  if (member->role == ROLE_WORKER)
    json_object_set_new(object, "regions", records_to_json(area_columns, member->areas));
  return object;
}

static json_t *members_to_json(const SharingReport *report, MemberRole role) {
  json_t *array = json_array();
  RECORDS_EACH(const TreeMember, member, report->members)
    if (member->role == role) json_array_append_new(array, member_to_json(member));
  return array;
}

static json_t *copy_statistics_to_json(const CopyStatistics *statistics) {
  static const Column columns[] = {
      COLUMN(CopyStatistics, compared_bytes, "compared_bytes"),
      COLUMN(CopyStatistics, differing_bytes, "differing_bytes"),
      COLUMN(CopyStatistics, differing_fraction, "differing_share"),
      COLUMN(CopyStatistics, pattern, "pattern"),
      COLUMN(CopyStatistics, stride_bytes, "stride_bytes"),
      {},
  };
  static const Column stride_columns[] = {
      COLUMN(StrideFraction, stride_bytes, "stride_bytes"),
      COLUMN(StrideFraction, fraction, "share"),
      {},
  };
  json_t *strides = nullptr, *fractions = nullptr;
  if (statistics->compared_bytes > 0) {
    strides = json_array();
    fractions = json_object();
    for (size_t i = 0; i < statistics->stride_count; i++)
      json_array_append_new(strides, record_to_json(stride_columns, &statistics->strides[i]));
    for (Pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
      json_object_set_new(fractions, pattern_get_name(pattern),
                          json_real(statistics->pattern_fractions[pattern]));
  }
  return json_merge(record_to_json(columns, statistics),
                    json_pack("{s:o?, s:o?}", "strides", strides, "pattern_shares", fractions));
}

static json_t *areas_to_json(const SharingReport *report) {
  json_t *array = json_array();
  RECORDS_EACH(const AreaReport, area, report->areas) {
    json_t *object = record_to_json(area_columns, &area->mean);
    if (report->has_diagnosis) json_merge(object, copy_statistics_to_json(&area->copies));
    json_array_append_new(array, object);
  }
  return array;
}

static json_t *diagnosis_to_json(const Diagnosis *diagnosis) {
  static const Column columns[] = {
      COLUMN(Diagnosis, cause_name, "cause"),
      COLUMN(Diagnosis, explanation, "explanation"),
      COLUMN(Diagnosis, runtime, "runtime"),
      COLUMN(Diagnosis, remedy, "remedy"),
      {},
  };
  return json_merge(record_to_json(columns, diagnosis),
                    copy_statistics_to_json(&diagnosis->statistics));
}

json_t *sharing_report_to_json(const SharingReport *report) {
  static const Column columns[] = {
      COLUMN(SharingReport, worker_count, "worker_count"),
      COLUMN(SharingReport, has_forked_workers, "forked"),
      COLUMN(SharingReport, total.pss_bytes, "total_pss_bytes"),
      COLUMN(SharingReport, total.uss_bytes, "total_uss_bytes"),
      COLUMN(SharingReport, total.swap_bytes, "total_swap_bytes"),
      COLUMN(SharingReport, shared_bytes, "shared_bytes"),
      COLUMN(SharingReport, total.rss_sum_bytes, "rss_sum_bytes"),
      COLUMN(SharingReport, total.is_partial, "partial"),
      COLUMN(SharingReport, capacity.mean_cost_bytes, "worker_cost_bytes"),
      COLUMN(SharingReport, capacity.max_cost_bytes, "largest_worker_cost_bytes"),
      COLUMN(SharingReport, capacity.mean_fit_count, "workers_that_fit"),
      COLUMN(SharingReport, capacity.max_fit_count, "largest_workers_that_fit"),
      COLUMN(SharingReport, capacity.limit_bytes, "limit_bytes"),
      COLUMN(SharingReport, capacity.spike_bytes, "spike_bytes"),
      COLUMN(SharingReport, capacity.peak_cost_bytes, "peak_worker_cost_bytes"),
      COLUMN(SharingReport, capacity.resting_fit_count, "workers_that_fit_at_rest"),
      COLUMN(SharingReport, capacity.cold_count, "cold_worker_count"),
      COLUMN(SharingReport, is_preloaded, "preloaded"),
      COLUMN(SharingReport, advice, "advice"),
      {},
  };
  const TreeMember *parent = records_get(report->members, 0);
  const char *limit_source = report->capacity.is_cgroup_limit ? "cgroup" : "option";
  json_t *document =
      json_pack("{s:i, s:o}", "pid", parent->usage.pid, "name", json_text(parent->usage.name));
  json_merge(document, record_to_json(columns, report));
  return json_merge(
      document,
      json_pack("{s:s?, s:o, s:o, s:o, s:o, s:o*}", "limit_source",
                report->capacity.limit_bytes.is_known ? limit_source : nullptr, "parent",
                member_to_json(parent), "workers", members_to_json(report, ROLE_WORKER), "helpers",
                members_to_json(report, ROLE_HELPER), "regions", areas_to_json(report), "why",
                report->has_diagnosis ? diagnosis_to_json(&report->diagnosis) : nullptr));
}
