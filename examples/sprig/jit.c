// The compilation policy: which units to compile, and when.
#include "jit.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jit_compiler.h"
#include "jit_source.h"
#include "specialise.h"

// Work is measured in interpreted nodes, each of which takes about 2 ns.
constexpr uint64_t WORK_PER_BATCH = 10'000'000;
constexpr uint64_t WORK_PER_STATUS_CHECK = 250'000;
constexpr int WORK_PER_DEOPTIMISATION = 16;
// With one CPU, or in a worker whose siblings may occupy every CPU, the compiler slows the program
// down. It then starts only after the program has run for longer than a compilation takes.
constexpr uint64_t CONTENDED_WORK_PER_BATCH = 20 * WORK_PER_BATCH;

// Under --jit-eager, each execution is one unit of work, and batches are geometrically spaced.
constexpr uint64_t EAGER_BACKOFF_FACTOR = 32;

constexpr uint64_t HOT_COUNT = 1024;
constexpr int MAX_COMPILATIONS_PER_UNIT = 5;
constexpr int MAX_UNIT_NODES = 4000;
// The hottest units are not delayed by a long compilation of colder ones.
constexpr int TARGET_BATCH_NODES = 300;
constexpr uint64_t MAX_PRIORITY_RATIO = 200;
constexpr int MAX_BATCH_UNITS = 256;
constexpr int MAX_BATCH_COUNT = 256;

struct jit_options jit_options;
uint64_t jit_poll_mask = HOT_COUNT - 1;

static struct unit *all_units;
static uint64_t work, work_per_batch = WORK_PER_BATCH;
static int batch_count;
static struct {
  int length; // Zero unless the compiler is running.
  uint32_t version;
  struct unit *units[MAX_BATCH_UNITS];
} batch;

// In memory that workers share, so that only one process reports a failure.
static _Atomic bool *has_failed;

static void assume_cpu_contention() {
  work_per_batch = CONTENDED_WORK_PER_BATCH;
}

void jit_init() {
  has_failed = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (has_failed == MAP_FAILED) fail("out of memory: cannot start the JIT");
  if (jit_options.eager_threshold) {
    jit_poll_mask = 0;
    work_per_batch = jit_options.eager_threshold;
    return;
  }
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) == 1)
    assume_cpu_contention();
  pthread_atfork(nullptr, nullptr, assume_cpu_contention);
}

struct unit *jit_new_unit(struct code *code, struct unit *parent, int line) {
  if (!jit_options.is_enabled) return nullptr;
  struct unit *unit = malloc(sizeof *unit);
  if (!unit) fail("out of memory: cannot allocate a compilation unit");
  *unit = (struct unit){.line = line, .parent = parent, .next = all_units};
  all_units = unit;
  unit->code = parent ? parent->code : tine_new_handle(code);
  return unit;
}

static bool is_candidate(const struct unit *unit) {
  if (unit->compilation_count >= MAX_COMPILATIONS_PER_UNIT) return false;
  if (unit->total_node_count > MAX_UNIT_NODES) return false;
  if (!unit->next && call_depth > 0) return false; // The top level has already started.
  return unit->count > jit_poll_mask ||
         (jit_options.eager_threshold && !unit->entry && !unit->parent);
}

// The code of a unit includes its nested loops.
static bool is_in_batch(const struct unit *unit) {
  while (unit && !unit->is_selected) unit = unit->parent;
  return unit;
}

// A unit's priority is the work in it and its nested loops, so it precedes those loops.
static void compute_priorities() {
  for (struct unit *unit = all_units; unit; unit = unit->next) unit->priority = 0;
  // The list has each loop before its parent.
  for (struct unit *unit = all_units; unit; unit = unit->next) {
    unit->priority += 1 + unit->count * unit->node_count;
    if (unit->parent) unit->parent->priority += unit->priority;
  }
}

static void select_batch() {
  compute_priorities();
  for (int node_count = 0; batch.length < MAX_BATCH_UNITS;) {
    struct unit *best = nullptr;
    for (struct unit *unit = all_units; unit; unit = unit->next)
      if (is_candidate(unit) && (!best || unit->priority > best->priority) &&
          !(jit_options.eager_threshold ? unit->is_selected : is_in_batch(unit)))
        best = unit;
    if (!best) return;
    if (batch.length && !jit_options.eager_threshold &&
        (node_count >= TARGET_BATCH_NODES ||
         best->priority < batch.units[0]->priority / MAX_PRIORITY_RATIO))
      return;
    best->is_selected = true;
    batch.units[batch.length++] = best;
    node_count += best->total_node_count;
  }
}

static void clear_batch() {
  while (batch.length) batch.units[--batch.length]->is_selected = false;
  work = 0;
}

static void disable_jit(const char *reason) {
  if (!atomic_exchange(has_failed, true))
    fprintf(stderr, "sprig: cannot compile, so the program is interpreted: %s\n", reason);
  clear_batch();
}

static void start_batch() {
  work = 0;
  select_batch();
  if (!batch.length) return;
  batch_count++;
  if (jit_options.eager_threshold) work_per_batch *= EAGER_BACKOFF_FACTOR;
  batch.version = rewrite_count;
  FILE *source = compiler_create_source();
  if (!source || !jit_print_source(source, batch.units, batch.length) || !compiler_start(source))
    disable_jit(compiler_get_error());
  if (source) fclose(source);
}

static void install_batch(void *const *entries) {
  for (int i = 0; i < batch.length; i++) {
    struct unit *unit = batch.units[i];
    struct code *code = tine_handle_get(unit->code);
    unit->entry = entries[i];
    unit->version = batch.version;
    unit->compilation_count++;
    if (!unit->loop) code->entry = (function_entry_fn *)unit->entry;
    if (jit_options.is_logging)
      fprintf(stderr, "sprig: process %d compiled %s%s at line %d (%d nodes, compilation %d)\n",
              getpid(), unit->loop ? "a loop in " : "", get_symbol_name(code->name), unit->line,
              unit->total_node_count, unit->compilation_count);
  }
  for (struct unit *unit = all_units; unit; unit = unit->next)
    if (is_in_batch(unit)) unit->count = 0;
  clear_batch();
}

static void check_batch() {
  work = 0;
  void *library = nullptr;
  switch (compiler_poll(jit_options.eager_threshold, &library)) {
  case COMPILER_RUNNING:
    break;
  case COMPILER_SUCCEEDED:
    install_batch((void *const *)dlsym(library, JIT_ENTRIES_SYMBOL));
    break;
  case COMPILER_CANCELLED:
    clear_batch();
    break;
  case COMPILER_FAILED:
    disable_jit(compiler_get_error());
    break;
  }
}

void jit_poll(int node_count) {
  work += jit_options.eager_threshold ? 1 : HOT_COUNT * node_count;
  if (!batch.length && work >= work_per_batch && !*has_failed && batch_count < MAX_BATCH_COUNT)
    start_batch();
  if (batch.length && (work >= WORK_PER_STATUS_CHECK || jit_options.eager_threshold)) check_batch();
}

void jit_count_deoptimisation(struct unit *unit, uint32_t version) {
  for (; unit; unit = unit->parent)
    if (unit->entry && unit->version < version && (++unit->count & jit_poll_mask) == 0)
      jit_poll(WORK_PER_DEOPTIMISATION);
}

value jit_run_loop(const struct unit *unit, struct frame *frame, struct iterator iterator) {
  value completion;
  do completion = ((loop_entry_fn *)unit->entry)(frame, &iterator);
  while (completion == REPLACED);
  return completion;
}

// Fails a reproducible, pseudorandom quarter of all guards.
bool jit_should_fail_guard() {
  static uint32_t state;
  state = state * 1'664'525 + 1'013'904'223;
  return state >> 30 == 0;
}
