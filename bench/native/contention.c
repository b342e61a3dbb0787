// Linked with a workload and the collector's own objects: samples what limits scaling to many
// cores, and prints it as a second line of JSON when the workload exits.
#define TINE_NO_THREAD_WRAPPERS // The sampler must go on running during pauses.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "collector/pause.h"
#include "mutator/heap_lock.h"
#include "trace/worker_pool.h"

constexpr long SAMPLE_INTERVAL_NS = 200'000;

static _Atomic long serial_count, shared_count, locked_count, unlocked_count;

static void *take_samples(void *) {
  while (nanosleep(&(struct timespec){.tv_nsec = SAMPLE_INTERVAL_NS}, nullptr) == 0) {
    if (pause_is_running())
      worker_pool_is_sharing() ? shared_count++ : serial_count++;
    else
      LOAD_RELAXED(heap_lock.lock.state) == LOCK_FREE ? unlocked_count++ : locked_count++;
  }
  abort();
}

static double get_percent(long count, long other_count) {
  return count ? 100.0 * (double)count / (double)(count + other_count) : 0;
}

static void print_shares(void) {
  printf("{\"paused_percent\":%.1f,\"serial_percent\":%.1f,\"locked_percent\":%.1f}\n",
         get_percent(serial_count + shared_count, locked_count + unlocked_count),
         get_percent(serial_count, shared_count), get_percent(locked_count, unlocked_count));
}

[[gnu::constructor]] static void start_sampling(void) {
  pthread_t thread;
  if (pthread_create(&thread, nullptr, take_samples, nullptr) != 0 || atexit(print_shares) != 0)
    abort();
}
