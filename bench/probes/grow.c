// Processes whose memory behaves in a known way, for tine watch to record.
//
// Usage: grow BEHAVIOUR SECONDS|stepped [WORKERS [MIB]]
// With WORKERS, a parent holds MIB of memory and keeps that many forked workers running, each for
// SECONDS, until it is killed. pacing.h describes "stepped".
#include "pacing.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, ITEM_BYTES = 16 << 10, STEPS = 2048, CACHE_SLOTS = STEPS / 4, THREADS = 16 };

static Pacing pacing;
static char *inherited;
static size_t inherited_bytes;
static void *volatile sink;

static void *filled(size_t size) {
  void *block = malloc(size);
  if (!block) abort();
  return sink = memset(block, 1, size);
}

static void leak(size_t step) {
  (void)step;
  filled(ITEM_BYTES);
}

static void cache(size_t step) {
  static void *slots[CACHE_SLOTS];
  free(slots[step % CACHE_SLOTS]);
  slots[step % CACHE_SLOTS] = filled((size_t)2 * ITEM_BYTES);
}

// Each buffer shrinks to a few bytes, and what it gives back is too small for the next one.
static void fragment(size_t step) {
  static void *previous;
  void *buffer = filled(ITEM_BYTES);
  if (step > 0) sink = realloc(previous, 16);
  previous = buffer;
}

static void unshare_inherited(size_t step) {
  memset(inherited + inherited_bytes / STEPS * step, 2, inherited_bytes / STEPS);
}

static void *take_steps(void *function) {
  void (*step)(size_t) = function;
  for (size_t done = 0; done < STEPS;) {
    double due_count = STEPS * pacing_wait(&pacing);
    while (done < STEPS && (double)done < due_count) step(done++);
  }
  return nullptr;
}

static void leak_a_share(size_t step) {
  (void)step;
  filled(ITEM_BYTES / THREADS);
}

static void behave(const char *behaviour, const char *duration) {
  pacing_start(&pacing, duration, strcmp(behaviour, "threads") == 0 ? THREADS : 1);
  if (strcmp(behaviour, "leak") == 0)
    take_steps(leak);
  else if (strcmp(behaviour, "cache") == 0)
    take_steps(cache);
  else if (strcmp(behaviour, "fragment") == 0)
    take_steps(fragment);
  else if (strcmp(behaviour, "unshare") == 0)
    take_steps(unshare_inherited);
  else if (strcmp(behaviour, "threads") == 0) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
      pthread_create(&threads[i], nullptr, take_steps, leak_a_share);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], nullptr);
  } else {
    usleep((useconds_t)(pacing.duration_s * 1e6));
  }
}

int main(int argc, char **argv) {
  if (argc < 3) return EXIT_FAILURE;
  if (argc == 3) {
    behave(argv[1], argv[2]);
    return EXIT_SUCCESS;
  }
  inherited_bytes = (size_t)(argc > 4 ? atoi(argv[4]) : 16) * MIB;
  inherited = filled(inherited_bytes);
  for (int running = 0;; running++) {
    if (running == atoi(argv[3])) running -= wait(nullptr) > 0;
    if (fork() != 0) continue;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    behave(argv[1], argv[2]);
    _exit(EXIT_SUCCESS);
  }
}
