// Starting, threads and fork.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "microbenchmark.h"

static pthread_barrier_t barrier;

void wait_for_child(pid_t child) {
  int status;
  require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "a child succeeds");
}

static void start_up(size_t count, size_t unused __attribute__((unused))) {
  for (size_t i = 0; i < count; i++) {
    pid_t child = 0;
    posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, (char *[]){"microbenchmarks", nullptr},
                environ);
    wait_for_child(child);
  }
}

static void *allocate_objects(void *count) {
  for (size_t i = 0; i < (size_t)count; i++) require_allocated(GC_malloc(16 + i % 8 * 16));
  return nullptr;
}

static void *allocate_and_free(void *count) {
  for (size_t i = 0; i < (size_t)count; i++) GC_free(require_allocated(GC_malloc(48)));
  return nullptr;
}

static void *allocate_large(void *count) {
  for (size_t i = 0; i < (size_t)count; i++) require_allocated(GC_malloc(40 * KIB));
  return nullptr;
}

static void *allocate_and_sleep(void *count) {
  allocate_objects(count);
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  return nullptr;
}

pthread_t *start_threads(size_t thread_count, void *(*function)(void *), size_t argument) {
  pthread_t *threads = require_allocated(calloc(thread_count, sizeof *threads));
  for (size_t i = 0; i < thread_count; i++)
    require(pthread_create(&threads[i], nullptr, function, (void *)argument) == 0,
            "a thread starts");
  return threads;
}

void join_threads(pthread_t *threads, size_t thread_count) {
  for (size_t i = 0; i < thread_count; i++) pthread_join(threads[i], nullptr);
  free(threads);
}

static void create_threads(size_t count, size_t objects) {
  for (size_t i = 0; i < count; i++) join_threads(start_threads(1, allocate_objects, objects), 1);
}

static void allocate_in_threads(size_t count, size_t threads) {
  join_threads(start_threads(threads, allocate_objects, count / threads), threads);
}

static void free_in_threads(size_t count, size_t threads) {
  join_threads(start_threads(threads, allocate_and_free, count / threads), threads);
}

static void allocate_large_in_threads(size_t count, size_t threads) {
  join_threads(start_threads(threads, allocate_large, count / threads), threads);
}

static void start_sleepers(size_t threads) {
  pthread_barrier_init(&barrier, nullptr, threads + 1);
  free(start_threads(threads, allocate_and_sleep, 8));
  pthread_barrier_wait(&barrier);
  restart_clock();
}

static void collect_beside_sleepers(size_t count, size_t threads) {
  start_sleepers(threads);
  for (size_t i = 0; i < count; i++) GC_gcollect();
}

static void allocate_beside_sleepers(size_t count, size_t threads) {
  start_sleepers(threads);
  allocate_objects((void *)count);
}

static void *do_nothing(void *argument) {
  return argument;
}

static void block(size_t count, size_t unused __attribute__((unused))) {
  for (size_t i = 0; i < count; i++) GC_do_blocking(do_nothing, nullptr);
}

// The parent allocates a little between forks, as a shell or a job runner does.
static void fork_children(size_t count, size_t live_count, size_t child_objects) {
  allocate_live_objects(live_count, 56);
  restart_clock();
  for (size_t i = 0; i < count; i++) {
    allocate_objects((void *)100);
    pid_t child = fork();
    if (child == 0) allocate_objects((void *)child_objects), _exit(0);
    wait_for_child(child);
  }
}

static void fork_and_exit(size_t count, size_t live_count) {
  fork_children(count, live_count, 0);
}

static void fork_and_work(size_t count, size_t live_count) {
  fork_children(count, live_count, 10000);
}

const struct microbenchmark process_cases[] = {
    {"start-up", start_up, 20, 0},
    {"threads-create", create_threads, 200, 8},
    {"threads-4", allocate_in_threads, 500000, 4},
    {"threads-256", allocate_in_threads, 500000, 256},
    {"threads-4-free", free_in_threads, 200000, 4},
    {"threads-4-large", allocate_large_in_threads, 2000, 4},
    {"sleepers-256-collect", collect_beside_sleepers, 5, 256},
    {"sleepers-256-allocate", allocate_beside_sleepers, 500000, 256},
    {"blocking", block, 200000, 0},
    {"fork-tiny", fork_and_exit, 30, 100},
    {"fork-128m", fork_and_exit, 5, 2000000},
    {"fork-tiny-work", fork_and_work, 20, 100},
    {"fork-128m-work", fork_and_work, 5, 2000000},
    {nullptr, nullptr, 0, 0},
};
