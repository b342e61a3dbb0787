#include "cli/views/process_usage.h"

#include "cli/support/text.h"

constexpr int MAX_COMMAND_WIDTH = 60;
constexpr int MAX_INDENT_DEPTH = 32;

char *process_usage_format_name(const void *record) {
  const ProcessUsage *usage = record;
  int indent = 2 * MIN(usage->depth, MAX_INDENT_DEPTH);
  if (usage->state == PROCESS_LIVE) return g_strdup_printf("%*s%s", indent, "", usage->name);
  return g_strdup_printf("%*s%s [%s]", indent, "", usage->name, usage->status);
}

static char *format_command(const void *record) {
  g_autofree char *command = text_escape(((const ProcessUsage *)record)->command ?: "");
  return text_shorten(command, MAX_COMMAND_WIDTH);
}

const Column process_usage_columns[] = {
    COLUMN(ProcessUsage, pid, "pid", "PID", CELL_NUMBER),
    COLUMN(ProcessUsage, parent_pid, "parent_pid"),
    COLUMN(ProcessUsage, name, "name", "NAME", CELL_TEXT, .has_total = true,
           .format = process_usage_format_name),
    COLUMN(ProcessUsage, status, "status"),
    COLUMN(ProcessUsage, vss_bytes, "vss_bytes", "VSS", CELL_BYTES),
    COLUMN(ProcessUsage, rss_bytes, "rss_bytes", "RSS", CELL_BYTES),
    COLUMN(ProcessUsage, pss_bytes, "pss_bytes", "PSS", CELL_BYTES, .has_total = true),
    COLUMN(ProcessUsage, uss_bytes, "uss_bytes", "USS", CELL_BYTES, .has_total = true),
    COLUMN(ProcessUsage, swap_bytes, "swap_bytes", "SWAP", CELL_BYTES, .has_total = true),
    COLUMN(ProcessUsage, swap_pss_bytes, "swap_pss_bytes"),
    COLUMN(ProcessUsage, hugetlb_bytes, "hugetlb_bytes", "HUGETLB", CELL_BYTES,
           .is_optional = true),
    COLUMN(ProcessUsage, anon_bytes, "anon_bytes", "ANON", CELL_BYTES, .is_optional = true),
    COLUMN(ProcessUsage, file_bytes, "file_bytes", "FILE", CELL_BYTES, .is_optional = true),
    COLUMN(ProcessUsage, shmem_bytes, "shmem_bytes", "SHMEM", CELL_BYTES, .is_optional = true),
    COLUMN(ProcessUsage, user, "user", "USER", CELL_TEXT, .is_optional = true),
    COLUMN(ProcessUsage, command, "command", "COMMAND", CELL_TEXT, .is_optional = true,
           .format = format_command),
    COLUMN(ProcessUsage, cgroup, "cgroup"),
    COLUMN(ProcessUsage, peak_rss_bytes, "peak_rss_bytes", nullptr, .skip_csv = true),
    {},
};
