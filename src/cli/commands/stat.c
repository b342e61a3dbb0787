// tine stat: reads a process's flight recorder, once or repeatedly.
#include "cli/views/stat.h"
#include "cli/commands/commands.h"
#include "cli/process/flight_recorder/recorder.h"
#include "cli/process/flight_recorder/statistics.h"
#include "cli/process/procfs/selection.h"
#include "cli/support/duration.h"
#include "cli/support/error.h"
#include "cli/support/options.h"
#include "cli/support/output_file.h"
#include "cli/support/ticker.h"
#include "cli/views/perfetto.h"

#include <stdlib.h>

constexpr int COUNT_UNSET = G_MININT;

typedef struct {
  const Process *process;
  OutputFormat format;
  double interval_s; // Zero for a single reading.
  int count;
  Trace trace; // Its stream is NULL without --trace.
  Recorder *recorder;
  RateBaseline baseline;
} StatSession;

static bool read_and_print(StatSession *session, bool is_first, GError **error) {
  g_autoptr(RingSnapshot) snapshot = recorder_read(session->recorder, error);
  if (!snapshot) return false;
  const struct ring_counters *counters = &snapshot->counters;
  uint64_t now_ns = MAX((uint64_t)g_get_monotonic_time() * 1000, counters->updated_ns);
  if (is_first) session->baseline = rate_baseline_find_recent(snapshot, now_ns);
  CollectorStatistics statistics = collector_statistics_compute(
      session->process->pid, session->process->name, counters, session->baseline, now_ns);
  session->baseline = (RateBaseline){now_ns, counters->allocated_bytes, counters->promoted_bytes};
  if (session->trace.stream) perfetto_add(&session->trace, snapshot);
  if (session->interval_s > 0 || session->format == OUTPUT_CSV)
    stat_print_line(&statistics, session->format, is_first);
  else
    stat_print_details(&statistics, snapshot, session->format);
  return true;
}

// Returns whether the process is still there. If not, the old ring holds its last counters.
static bool reopen_recorder(StatSession *session) {
  g_autoptr(Process) now = process_reread(session->process);
  Recorder *recorder = now ? recorder_open(now, nullptr) : nullptr;
  if (!recorder) return false;
  recorder_close(session->recorder);
  session->recorder = recorder;
  return true;
}

static bool read_all(StatSession *session, GError **error) {
  Ticker ticker;
  if (session->interval_s > 0) ticker_start(&ticker, session->interval_s);
  if (!read_and_print(session, true, error)) return false;
  for (int64_t done = 1; session->interval_s > 0 && done != session->count && !ferror(stdout);
       done++) {
    bool is_last = ticker_wait(&ticker) != 0;
    bool has_ended = !reopen_recorder(session);
    if (!read_and_print(session, false, has_ended ? nullptr : error)) return has_ended;
    if (is_last || has_ended) break;
  }
  return true;
}

static bool stat_process(const char *selector, const char *trace_path, StatSession *session,
                         GError **error) {
  g_autoptr(Process) process = process_select_one(selector, error);
  g_autoptr(OutputFile) file =
      process && trace_path ? output_file_create(trace_path, error) : nullptr;
  if (!process || (trace_path && !file) || !(session->recorder = recorder_open(process, error)))
    return false;
  session->process = process;
  if (file) session->trace = perfetto_begin(file->stream, process);
  bool succeeded = read_all(session, error);
  recorder_close(session->recorder);
  if (!succeeded || !file) return succeeded;
  perfetto_end(&session->trace);
  return output_file_commit(file, error);
}

int stat_main(char **argv, GError **error) {
  g_autofree char *interval = nullptr, *trace_path = nullptr;
  StatSession session = {.count = COUNT_UNSET};
  const GOptionEntry options[] = {
      {"interval", 'i', 0, G_OPTION_ARG_FILENAME, &interval,
       "Print a line this often, until the process ends or Ctrl-C", "TIME"},
      {"count", 'n', 0, G_OPTION_ARG_INT, &session.count,
       "Stop after this many lines, by default a second apart", "N"},
      {"trace", 0, 0, G_OPTION_ARG_FILENAME, &trace_path,
       "Also write the events as a trace for Perfetto", "FILE"},
      G_OPTION_ENTRY_NULL,
  };
  const Usage usage = {
      .arguments = "PID|NAME",
      .summary =
          "Show the collector's statistics and recent pauses in a process that runs on tine.\n"
          "The process is neither stopped nor signalled.",
      .examples = "  tine stat 4242\n"
                  "  tine stat guile --interval 1s\n"
                  "  tine stat 4242 --trace gc.json",
      .options = options,
      .min_arguments = 1,
      .max_arguments = 1,
      .format = &session.format,
  };
  g_auto(GStrv) arguments = options_parse(&usage, argv, error);
  if (session.count != COUNT_UNSET) session.interval_s = 1;
  bool succeeded = arguments &&
                   (session.count == COUNT_UNSET || session.count > 0 ||
                    fail_usage(error, "--count must be at least 1")) &&
                   (!interval || duration_parse(interval, &session.interval_s, error)) &&
                   stat_process(arguments[0], trace_path, &session, error);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
