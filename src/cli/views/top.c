#include "cli/views/top.h"

#include "cli/output/sparkline.h"
#include "cli/output/table.h"
#include "cli/support/size.h"
#include "cli/support/text.h"

#include <math.h>

constexpr size_t MAX_COMMAND_WIDTH = 60;

static char *format_name(const void *record) {
  const ServiceUsage *usage = record;
  return usage->is_partial && usage->pss_bytes.is_known
             ? g_strdup_printf("%s (partial)", usage->name)
             : nullptr;
}

static char *format_history(const void *record) {
  const History *history = &((const ServiceUsage *)record)->history;
  double low_bytes, high_bytes;
  return history->count < 2
             ? nullptr
             : sparkline_format(history->bytes, history->count, &low_bytes, &high_bytes);
}

static char *format_change(const void *record) {
  double bytes = ((const ServiceUsage *)record)->pss_change_bytes;
  return isnan(bytes)
             ? nullptr
             : g_strconcat(bytes > 0 ? "+" : "", size_format(size_round(bytes)).text, nullptr);
}

static char *format_command(const void *record) {
  g_autofree char *command = text_escape(((const ServiceUsage *)record)->command ?: "");
  return text_shorten(command, MAX_COMMAND_WIDTH);
}

// Optional columns are dropped from the right on a narrow terminal.
#define USAGE_COLUMNS                                                                              \
  COLUMN(ServiceUsage, pss_bytes, "pss_bytes", "PSS", CELL_BYTES, .has_total = true),              \
      COLUMN(ServiceUsage, uss_bytes, "uss_bytes", "USS", CELL_BYTES, .has_total = true),          \
      COLUMN(ServiceUsage, shared_fraction, "shared_share", "SHARED", CELL_PERCENT),               \
      COLUMN(ServiceUsage, pss_change_bytes, nullptr, "HISTORY", CELL_WORD, .is_optional = true,   \
             .format = format_history),                                                            \
      COLUMN(ServiceUsage, pss_change_bytes, nullptr, "CHANGE", CELL_BYTES, .is_optional = true,   \
             .format = format_change),                                                             \
      COLUMN(ServiceUsage, peak_rss_bytes, "peak_rss_bytes", "PEAK RSS", CELL_BYTES,               \
             .is_optional = true),                                                                 \
      COLUMN(ServiceUsage, swap_bytes, "swap_bytes", "SWAP", CELL_BYTES, .is_optional = true)

const Column top_service_columns[] = {
    COLUMN(ServiceUsage, pid, "pid", "PID", CELL_NUMBER),
    COLUMN(ServiceUsage, name, "name", "SERVICE", CELL_TEXT, .has_total = true,
           .format = format_name),
    COLUMN(ServiceUsage, process_count, "process_count", "PROCS", CELL_NUMBER, .has_total = true),
    USAGE_COLUMNS,
    COLUMN(ServiceUsage, rss_bytes, "rss_sum_bytes", "RSS SUM", CELL_BYTES, .is_optional = true),
    COLUMN(ServiceUsage, is_partial, "partial"),
    {},
};

const Column top_process_columns[] = {
    COLUMN(ServiceUsage, pid, "pid", "PID", CELL_NUMBER),
    COLUMN(ServiceUsage, name, "name", "NAME", CELL_TEXT, .has_total = true, .format = format_name),
    COLUMN(ServiceUsage, rss_bytes, "rss_bytes", "RSS", CELL_BYTES),
    USAGE_COLUMNS,
    COLUMN(ServiceUsage, command, "command", "COMMAND", CELL_TEXT, .is_optional = true,
           .format = format_command),
    {},
};

const char *const top_sort_names[] = {"pss",  "uss", "shared", "change", "peak",
                                      "swap", "rss", "name",   "pid",    nullptr};

void top_sort(GArray *usages, int sort_index, bool is_reversed) {
  static const struct {
    RecordField field;
    bool is_ascending;
  } keys[] = {
      {RECORD_FIELD(ServiceUsage, pss_bytes), false},
      {RECORD_FIELD(ServiceUsage, uss_bytes), false},
      {RECORD_FIELD(ServiceUsage, shared_fraction), false},
      {RECORD_FIELD(ServiceUsage, pss_change_bytes), false},
      {RECORD_FIELD(ServiceUsage, peak_rss_bytes), false},
      {RECORD_FIELD(ServiceUsage, swap_bytes), false},
      {RECORD_FIELD(ServiceUsage, rss_bytes), false},
      {RECORD_FIELD(ServiceUsage, name), true},
      {RECORD_FIELD(ServiceUsage, pid), true},
  };
  static_assert(G_N_ELEMENTS(keys) + 1 == G_N_ELEMENTS(top_sort_names));
  // RSS breaks ties, and orders the processes that deny access.
  RECORDS_SORT_DESCENDING(usages, ServiceUsage, rss_bytes);
  records_sort(usages, keys[sort_index].field,
               keys[sort_index].is_ascending != is_reversed ? SORT_ASCENDING : SORT_DESCENDING);
  RECORDS_EACH(ServiceUsage, usage, usages)
    if (usage->members) top_sort(usage->members, sort_index, is_reversed);
}

ServiceUsage top_compute_total(const GArray *usages) {
  ServiceUsage total = service_usages_add_up(usages);
  total.name = "total";
  return total;
}

void top_print(const GArray *services, OutputFormat format) {
  if (format == OUTPUT_CSV) {
    csv_print(top_service_columns, services);
  } else if (format == OUTPUT_JSON) {
    json_t *array = json_array();
    RECORDS_EACH(const ServiceUsage, service, services)
      json_array_append_new(
          array, json_merge(record_to_json(top_service_columns, service),
                            json_pack("{s:o}", "processes",
                                      records_to_json(top_process_columns, service->members))));
    output_json(json_pack("{s:o}", "services", array));
  } else {
    ServiceUsage total = top_compute_total(services);
    table_print(top_service_columns, services, &total);
  }
}
