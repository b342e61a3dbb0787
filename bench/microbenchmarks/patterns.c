// Ways of using a heap that young collections and write tracking do not suit.
//
// `count` is the number of live objects, so ten times the size is ten times the heap and the work.
#include <unistd.h>

#include "microbenchmark.h"

enum { ROUNDS = 8 };

struct cell {
  struct cell *next, *other;
  size_t value;
};

static struct cell *new_cell(struct cell *next) {
  struct cell *cell = require_allocated(GC_malloc(sizeof *cell));
  cell->next = next;
  return cell;
}

// A dead old cell refers to every cell that came after it.
static void pass_through_queue(size_t count, size_t unused __attribute__((unused))) {
  struct cell *head = new_cell(nullptr), *tail = head;
  for (size_t i = 0; i < ROUNDS * count; i++) {
    tail = tail->next = new_cell(nullptr);
    if (i < count) continue;
    struct cell *taken = head;
    head = head->next;
    if (i % 4096 == 0) taken->next = nullptr; // Or one stale word would keep them all.
  }
}

static void replace_at_random(size_t count, size_t garbage_each) {
  void **objects = allocate_live_objects(count, 40);
  for (size_t i = 0; i < ROUNDS * count / (1 + garbage_each); i++) {
    objects[permute_index(i, count)] = require_allocated(GC_malloc(40));
    for (size_t k = 0; k < garbage_each; k++) require_allocated(GC_malloc(40));
  }
}

// Every old page is written between any two collections.
static void write_everywhere(size_t count, size_t garbage_bytes) {
  struct cell **cells = (struct cell **)allocate_live_objects(count, sizeof **cells);
  for (size_t i = 0; i < ROUNDS * count; i++) {
    cells[i * 97 % count]->value++;
    require_allocated(GC_malloc(garbage_bytes));
  }
}

static void rewire(size_t count, size_t unused __attribute__((unused))) {
  struct cell **cells = (struct cell **)allocate_live_objects(count, sizeof **cells);
  for (size_t i = 0; i < ROUNDS / 2 * count; i++) {
    struct cell *cell = cells[permute_index(i, count)];
    cell->other = cells[i % count];
    cell->next = new_cell(nullptr);
  }
}

// As a persistent structure does: each version replaces all of the last.
static void rebuild(size_t count, size_t unused __attribute__((unused))) {
  struct cell *list = nullptr;
  for (int round = 0; round < ROUNDS; round++) {
    struct cell *copy = nullptr;
    for (size_t i = 0; i < count; i++) copy = new_cell(copy);
    do_not_optimize(list);
    list = copy;
  }
}

// Each phase leaves a few objects behind in a size that is never asked for again.
static void change_sizes(size_t count, size_t kept_stride) {
  struct cell *kept = nullptr;
  for (size_t size_bytes = 24; size_bytes < 24 + ROUNDS * 32; size_bytes += 32) {
    size_t phase_count = count * 64 / size_bytes;
    struct cell **cells = (struct cell **)allocate_live_objects(phase_count, size_bytes);
    for (size_t i = 0; i < phase_count; i += kept_stride) cells[i]->next = kept, kept = cells[i];
  }
  do_not_optimize(kept);
}

static void replace_buffers(size_t count, size_t max_bytes) {
  void **buffers = allocate_live_objects(count, 1);
  for (size_t i = 0; i < ROUNDS * count; i++) {
    size_t size_bytes = 1 + permute_index(i, max_bytes);
    buffers[permute_index(i, count)] =
        memset(require_allocated(GC_malloc_atomic(size_bytes)), 1, size_bytes);
  }
}

static void copy_tables(size_t count, size_t table_count) {
  size_t table_bytes = count / table_count * sizeof(void *);
  void **objects = allocate_live_objects(count, 24);
  void **volatile tables = require_allocated(GC_malloc(table_count * sizeof *tables));
  for (size_t i = 0; i < 4 * ROUNDS * table_count; i++)
    tables[i % table_count] = memcpy(require_allocated(GC_malloc(table_bytes)),
                                     (char *)objects + i % table_count * table_bytes, table_bytes);
}

static void ignore(void *object, void *data) {
  do_not_optimize(object), do_not_optimize(data);
}

static void finalize_beside_live(size_t count, size_t interval) {
  allocate_live_objects(count, 40);
  for (size_t i = 0; i < ROUNDS * count; i++) {
    void *object = require_allocated(GC_malloc(40));
    if (i % interval == 0)
      GC_register_finalizer_no_order(object, ignore, nullptr, nullptr, nullptr);
  }
}

__attribute__((noinline)) static struct cell *recurse(size_t depth, size_t garbage_each) {
  struct cell *cell = new_cell(nullptr);
  for (size_t k = 0; k < garbage_each; k++) new_cell(nullptr);
  cell->next = depth ? recurse(depth - 1, garbage_each) : nullptr;
  return cell;
}

static void allocate_under_deep_stack(size_t count, size_t garbage_each) {
  for (int round = 0; round < ROUNDS; round++) do_not_optimize(recurse(count, garbage_each));
}

enum { QUEUE, REPLACE, WRITE_EVERYWHERE, REBUILD }; // Their indexes among the cases.

// The argument is the index of a pattern, which runs beside an inherited heap of the same size.
static void run_in_worker(size_t count, size_t index) {
  void **volatile inherited = allocate_live_objects(count, 40);
  restart_clock();
  pid_t child = fork();
  if (child == 0) pattern_cases[index].run(count, pattern_cases[index].argument), _exit(!inherited);
  wait_for_child(child);
}

enum { THREADS = 4 };

static void *run_partition(void *benchmark) {
  const struct microbenchmark *partition = benchmark;
  partition->run(partition->count, partition->argument);
  return nullptr;
}

static void run_in_threads(size_t count, size_t index) {
  struct microbenchmark partition = pattern_cases[index];
  partition.count = count / THREADS;
  join_threads(start_threads(THREADS, run_partition, (size_t)&partition), THREADS);
}

const struct microbenchmark pattern_cases[] = {
    [QUEUE] = {"queue", pass_through_queue, 400000, 0},
    [REPLACE] = {"replace", replace_at_random, 300000, 0},
    [WRITE_EVERYWHERE] = {"write-everywhere", write_everywhere, 400000, 24},
    [REBUILD] = {"rebuild", rebuild, 300000, 0},
    {"replace-rarely", replace_at_random, 300000, 30},
    {"write-everywhere-busy", write_everywhere, 400000, 200},
    {"rewire", rewire, 300000, 0},
    {"change-sizes", change_sizes, 200000, 100},
    {"replace-buffers-8k", replace_buffers, 5000, 8 * KIB},
    {"replace-buffers-300k", replace_buffers, 150, 300 * KIB},
    {"copy-tables", copy_tables, 300000, 30},
    {"finalizers-beside-live", finalize_beside_live, 300000, 10},
    {"deep-stack", allocate_under_deep_stack, 10000, 40},
    {"worker-queue", run_in_worker, 300000, QUEUE},
    {"worker-replace", run_in_worker, 300000, REPLACE},
    {"worker-write-everywhere", run_in_worker, 300000, WRITE_EVERYWHERE},
    {"worker-rebuild", run_in_worker, 300000, REBUILD},
    {"threads-queue", run_in_threads, 300000, QUEUE},
    {"threads-replace", run_in_threads, 300000, REPLACE},
    {"threads-write-everywhere", run_in_threads, 300000, WRITE_EVERYWHERE},
    {"threads-rebuild", run_in_threads, 300000, REBUILD},
    {nullptr, nullptr, 0, 0},
};
