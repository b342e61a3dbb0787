#include "cli/process/monitor.h"

#include <stdlib.h>
#include <sys/wait.h>

constexpr double MIN_INTERVAL_S = 0.001;

void monitor_init(Monitor *monitor, double interval_s, double duration_s) {
  interval_s = MAX(interval_s, MIN_INTERVAL_S);
  *monitor = (Monitor){.sampler = sampler_new(interval_s), .deadline_us = INT64_MAX};
  monitor->sampler->reads_allocator = true;
  if (duration_s > 0)
    monitor->deadline_us = g_get_monotonic_time() + (int64_t)(duration_s * G_USEC_PER_SEC);
  ticker_start(&monitor->ticker, interval_s);
}

void monitor_clear(Monitor *monitor) {
  sampler_free(monitor->sampler);
}

static void restore_signal_mask(void *ticker) {
  sigprocmask(SIG_SETMASK, &((Ticker *)ticker)->saved_mask, nullptr);
}

bool monitor_launch(Monitor *monitor, char **command, GError **error) {
  GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                      G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
  if (!g_spawn_async(nullptr, command, nullptr, flags, restore_signal_mask, &monitor->ticker,
                     &monitor->child, error))
    return false;
  Process *process = process_read(monitor->child, nullptr);
  if (process) sampler_add_root(monitor->sampler, process);
  return true;
}

static bool try_reap_child(Monitor *monitor) {
  int status;
  if (waitpid(monitor->child, &status, WNOHANG) != monitor->child) return false;
  monitor->child = 0;
  monitor->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return true;
}

// Returns false if the command has ended or, without one, a termination signal has arrived.
static bool wait_for_tick(Monitor *monitor) {
  for (int signal; (signal = ticker_wait(&monitor->ticker)) != 0;) {
    if (monitor->child == 0 && signal != SIGCHLD) return false;
    if (signal == SIGCHLD && monitor->child != 0 && try_reap_child(monitor)) return false;
    if (signal != SIGCHLD && !monitor->ticker.from_terminal) kill(monitor->child, signal);
  }
  return true;
}

void monitor_wait_for_child(Monitor *monitor) {
  while (wait_for_tick(monitor)) continue;
}

// Searching by name reads every process, so it is done only while a root is missing.
static void attach_successors(Monitor *monitor) {
  Sampler *sampler = monitor->sampler;
  size_t root_count = sampler_count_roots(sampler);
  monitor->max_root_count = MAX(monitor->max_root_count, root_count);
  if (root_count > 0 && root_count == monitor->max_root_count) return;
  for (char *const *name = monitor->followed_names; *name; name++)
    (void)sampler_attach(sampler, (char *[]){*name, nullptr}, nullptr);
}

void monitor_run(Monitor *monitor, SampleHandler *handle_sample, void *context) {
  Sampler *sampler = monitor->sampler;
  for (;;) {
    bool is_last = g_get_monotonic_time() >= monitor->deadline_us;
    bool is_running = sampler_sample(sampler);
    if (monitor->followed_names) attach_successors(monitor);
    if (!handle_sample(sampler, is_running, context)) return;
    if (!is_running && !monitor->followed_names && monitor->child == 0) return;
    ticker_set_deadline(&monitor->ticker, monitor->deadline_us);
    if (is_last) break;
    if (!wait_for_tick(monitor)) return;
  }
  if (monitor->child == 0) return;
  kill(monitor->child, SIGTERM);
  monitor_wait_for_child(monitor);
  monitor->exit_status = EXIT_SUCCESS;
}
