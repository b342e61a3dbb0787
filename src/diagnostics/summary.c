#include "diagnostics/summary.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "support/report.h"

static double convert_to_mebibytes(uint64_t size_bytes) {
  return (double)size_bytes / (double)MIB;
}

static double convert_to_milliseconds(uint64_t time_ns) {
  return (double)time_ns / (double)MILLISECOND_NS;
}

void summary_print(const tine_stats *stats) {
  char name[16];
  size_t length = 0;
  for (const char *letter = program_invocation_short_name; *letter && length + 1 < sizeof name;)
    name[length++] = *letter >= ' ' && *letter <= '~' ? *letter++ : (letter++, '?');
  name[length] = '\0';
  report_line("summary for %s (pid %d)", name, (int)getpid());
  report_line("  collections  %" PRIu64 " young, %" PRIu64 " full (%" PRIu64 " concurrent)",
              stats->young_collections, stats->full_collections, stats->concurrent_collections);
  report_line("  pauses       %.1f ms in all, longest %.2f ms, marking threads %" PRIu64,
              convert_to_milliseconds(stats->pause_total_ns),
              convert_to_milliseconds(stats->pause_max_ns), stats->marker_threads);
  report_line("  allocated    %.1f MiB, of which %.1f MiB promoted",
              convert_to_mebibytes(stats->allocated_bytes),
              convert_to_mebibytes(stats->promoted_bytes));
  report_line("  heap         %.1f MiB at peak, %.1f MiB at exit, %.1f MiB returned",
              convert_to_mebibytes(stats->peak_resident_bytes),
              convert_to_mebibytes(stats->resident_bytes),
              convert_to_mebibytes(stats->released_bytes));
}
