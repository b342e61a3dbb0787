// A microbenchmark is one operation, done `count` times or to `count` objects, in a process of its
// own.
//
// Shared cases are written in libgc's names, which stand for tine.h's unless ON_LIBGC is defined.
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#ifdef ON_LIBGC
#define GC_THREADS
#include <gc.h>
#else
#include <tine.h>
#define GC_malloc tine_malloc
#define GC_malloc_atomic tine_malloc_data
#define GC_realloc tine_realloc
#define GC_free tine_free
#define GC_base tine_object_start
#define GC_size tine_object_size
#define GC_gcollect tine_collect
#define GC_disable tine_disable
#define GC_enable tine_enable
#define GC_do_blocking tine_blocking
#define GC_invoke_finalizers tine_run_finalizers
#define GC_add_roots(start, end) tine_add_roots(start, (char *)(end) - (char *)(start))
#define GC_remove_roots(start, end) tine_remove_roots(start, (char *)(end) - (char *)(start))
#define GC_register_finalizer_no_order(object, finalizer, data, old, old_data)                     \
  tine_set_finalizer(object, finalizer, data)
#define GC_general_register_disappearing_link tine_add_weak_link
#define GC_unregister_disappearing_link tine_remove_weak_link
#endif

enum { KIB = 1 << 10, MIB = 1 << 20, GIB = 1 << 30 };

struct microbenchmark {
  const char *name;
  void (*run)(size_t count, size_t argument);
  size_t count; // At the small scale.
  size_t argument;
};

// Each ends with a null name. The last two have those that only this front end offers.
extern const struct microbenchmark allocation_cases[], collection_cases[], pattern_cases[],
    process_cases[], reference_cases[], front_end_cases[], libgc_call_cases[];

// Leaves the work so far out of the case's time.
void restart_clock(void);

[[noreturn]] void fail(const char *expected);

static inline void require(bool condition, const char *expected) {
  if (!condition) fail(expected);
}

// Ends the process unless the child succeeds.
void wait_for_child(pid_t child);

// Each thread calls `function` with the argument. Joining frees the array.
pthread_t *start_threads(size_t thread_count, void *(*function)(void *), size_t argument);
void join_threads(pthread_t *threads, size_t thread_count);

// An array of `count` new objects, all of which stay alive until it is cleared.
void **allocate_live_objects(size_t count, size_t size_bytes);

// Stops the compiler from dropping the work that led to a value.
static inline void do_not_optimize(const void *value) {
  __asm__ volatile("" : : "r"(value) : "memory");
}

static inline void *require_allocated(void *object) {
  if (!object) fail("an allocation succeeds");
  do_not_optimize(object);
  return object;
}

// Visits each index below `count` once, in a scattered order. The multiplier is prime.
static inline size_t permute_index(size_t index, size_t count) {
  return index * 2654435761U % count;
}
