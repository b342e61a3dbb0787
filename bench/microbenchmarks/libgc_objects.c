// The kinds of object that libgc's interface has and tine.h does not.
#include "microbenchmark.h"

#include <gc/gc_disclaim.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

static void allocate_uncollectable(size_t count, size_t size_bytes) {
  for (size_t i = 0; i < count; i++) require_allocated(GC_malloc_uncollectable(size_bytes));
}

static void free_uncollectable(size_t count, size_t size_bytes) {
  for (size_t i = 0; i < count; i++)
    GC_free(require_allocated(GC_malloc_uncollectable(size_bytes)));
}

static void allocate_beside_uncollectable(size_t count, size_t size_bytes) {
  allocate_uncollectable(count, size_bytes);
  restart_clock();
  for (size_t i = 0; i < 10 * count; i++) require_allocated(GC_malloc(size_bytes));
}

static void allocate_many(size_t count, size_t size_bytes) {
  void *list = nullptr;
  for (size_t i = 0; i < count; i++) {
    void *object = list ? list : require_allocated(GC_malloc_many(size_bytes));
    list = GC_NEXT(object);
    GC_NEXT(object) = nullptr;
  }
}

static void allocate_described(size_t count, size_t size_bytes) {
  GC_descr descriptor = GC_make_descriptor((GC_word[]){5}, 3);
  for (size_t i = 0; i < count; i++)
    require_allocated(GC_malloc_explicitly_typed(size_bytes, descriptor));
}

static void allocate_aligned(size_t count, size_t alignment) {
  for (size_t i = 0; i < count; i++) require_allocated(GC_memalign(alignment, 100));
}

static void duplicate_strings(size_t count, size_t length) {
  for (size_t i = 0; i < count; i++)
    require_allocated(GC_strndup("a string of ordinary length", length));
}

static void allocate_described_arrays(size_t count, size_t length) {
  GC_descr descriptor = GC_make_descriptor((GC_word[]){5}, 3);
  for (size_t i = 0; i < count; i++)
    require_allocated(GC_calloc_explicitly_typed(length, 24, descriptor));
}

static void make_descriptors(size_t count, size_t different_count) {
  for (size_t i = 0; i < count; i++)
    do_not_optimize((void *)GC_make_descriptor((GC_word[]){i % different_count * 4 + 1}, 24));
}

static void allocate_by_kind(size_t count, size_t size_bytes) {
  for (size_t i = 0; i < count; i++) require_allocated(GC_malloc_kind(size_bytes, GC_I_NORMAL));
}

static void allocate_debug(size_t count, size_t size_bytes) {
  for (size_t i = 0; i < count; i++)
    require_allocated(GC_debug_malloc(size_bytes, __FILE__, __LINE__));
}

static void free_debug(size_t count, size_t size_bytes) {
  for (size_t i = 0; i < count; i++)
    GC_debug_free(require_allocated(GC_debug_malloc(size_bytes, __FILE__, __LINE__)));
}

enum { CUSTOM_WORDS = 4, LINK_WORD = 1 };

// Keeps the last `live_count` objects in short lists.
static void churn(size_t count, size_t live_count, void *(*make)(void)) {
  enum { LENGTH = 4 };
  size_t list_count = live_count / LENGTH;
  void **lists = allocate_live_objects(list_count, 1);
  for (size_t i = 0; i < count; i++) {
    void **object = require_allocated(make()), **list = &lists[i / LENGTH % list_count];
    object[LINK_WORD] = i % LENGTH ? *list : nullptr;
    *list = object;
  }
}

static void *make_gcj(void) {
  static const GC_word class[] = {0, (GC_word)1 << (GC_WORDSZ - 1 - LINK_WORD) | GC_DS_BITMAP};
  return GC_gcj_malloc(CUSTOM_WORDS * sizeof(void *), (void *)class);
}

static void allocate_gcj(size_t count, size_t live_count) {
  GC_init_gcj_malloc(0, nullptr);
  churn(count, live_count, make_gcj);
}

static struct GC_ms_entry *mark_link(GC_word *words, struct GC_ms_entry *top,
                                     struct GC_ms_entry *limit,
                                     GC_word unused __attribute__((unused))) {
  return GC_MARK_AND_PUSH((void *)words[LINK_WORD], top, limit, (void **)&words[LINK_WORD]);
}

static int procedure_kind;

static void *make_with_procedure(void) {
  return GC_generic_malloc(CUSTOM_WORDS * sizeof(void *), procedure_kind);
}

static void allocate_with_procedure(size_t count, size_t live_count) {
  procedure_kind =
      (int)GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_link), 0), 0, 1);
  churn(count, live_count, make_with_procedure);
}

static void ignore(void *object, void *data) {
  do_not_optimize(object), do_not_optimize(data);
}

// Each finalizable object holds another object, which the ordering must trace.
static void finalize_in_order(size_t count, size_t size_bytes) {
  for (size_t i = 0; i < count; i++) {
    void **object = require_allocated(GC_malloc(size_bytes));
    *object = GC_malloc(size_bytes);
    GC_register_finalizer(object, ignore, nullptr, nullptr, nullptr);
  }
  GC_gcollect();
}

static void allocate_finalized(size_t count, size_t size_bytes) {
  static const struct GC_finalizer_closure closure = {ignore, nullptr};
  GC_init_finalized_malloc();
  for (size_t i = 0; i < count; i++) require_allocated(GC_finalized_malloc(size_bytes, &closure));
  GC_gcollect();
}

static GC_ToggleRefStatus return_weak_status(void *object __attribute__((unused))) {
  return GC_TOGGLE_REF_WEAK;
}

static void add_toggles(size_t count, size_t size_bytes) {
  GC_set_toggleref_func(return_weak_status);
  void **objects = allocate_live_objects(count, size_bytes);
  restart_clock();
  for (size_t i = 0; i < count; i++) GC_toggleref_add(objects[i], true);
  GC_gcollect();
}

const struct microbenchmark front_end_cases[] = {
    {"uncollectable-keep", allocate_uncollectable, 200000, 48},
    {"uncollectable-free", free_uncollectable, 200000, 48},
    {"uncollectable-live", allocate_beside_uncollectable, 100000, 48},
    {"allocate-many", allocate_many, 1000000, 32},
    {"allocate-described", allocate_described, 500000, 40},
    {"allocate-aligned-64", allocate_aligned, 200000, 64},
    {"allocate-aligned-4k", allocate_aligned, 10000, 4 * KIB},
    {"allocate-strings", duplicate_strings, 500000, 20},
    {"allocate-described-array", allocate_described_arrays, 200000, 4},
    {"make-descriptor", make_descriptors, 200000, 100},
    {"allocate-kind", allocate_by_kind, 1000000, 24},
    {"allocate-debug", allocate_debug, 300000, 24},
    {"free-debug", free_debug, 200000, 24},
    {"gcj", allocate_gcj, 500000, 100},
    {"gcj-live", allocate_gcj, 1000000, 500000},
    {"procedure", allocate_with_procedure, 500000, 100},
    {"procedure-live", allocate_with_procedure, 1000000, 500000},
    {"allocate-finalized", allocate_finalized, 300000, 24},
    {"toggles", add_toggles, 100000, 24},
    {"finalizers-ordered", finalize_in_order, 100000, 24},
    {nullptr, nullptr, 0, 0},
};
