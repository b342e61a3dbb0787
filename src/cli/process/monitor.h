// Samples a process tree at an interval: one that is running, or a command that it starts.
//
// It forwards termination signals to a command, and reaps it.
#pragma once

#include "cli/process/sampler.h"
#include "cli/support/ticker.h"

typedef struct {
  Sampler *sampler;
  Ticker ticker;
  int64_t deadline_us;         // On the monotonic clock.
  char *const *followed_names; // To attach to when a root process ends, or NULL.
  size_t max_root_count;
  pid_t child;     // The command, or 0.
  int exit_status; // The command's, as a shell reports it.
} Monitor;

// A `duration_s` of 0 means no deadline. This blocks the termination signals.
void monitor_init(Monitor *monitor, double interval_s, double duration_s);
void monitor_clear(Monitor *monitor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Monitor, monitor_clear)

[[nodiscard]] bool monitor_launch(Monitor *monitor, char **command, GError **error);

// Called after each sample. `is_running` is false once every root has ended. Returns false to stop.
typedef bool SampleHandler(const Sampler *sampler, bool is_running, void *context);

// Samples until the target ends, the deadline passes, a signal arrives or `handle_sample` returns
// false. At the deadline, a command gets SIGTERM.
void monitor_run(Monitor *monitor, SampleHandler *handle_sample, void *context);

// Waits for the command to end, without sampling.
void monitor_wait_for_child(Monitor *monitor);
