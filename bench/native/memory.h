// One spelling for three memory managers, chosen by ON_TINE, ON_LIBGC or ON_MALLOC.
//
// Each macro is what a program written for that manager alone would say. New memory is not always
// zeroed, so a workload sets every field. Code under `if (FREES_BY_HAND)` is for malloc only.
#pragma once

#include <pthread.h> // Before gc.h, which redirects its functions.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline void *allocated(void *object) {
  if (__builtin_expect(object != nullptr, 1)) return object;
  fputs("out of memory\n", stderr);
  exit(1);
}

#if defined(ON_LIBGC)

#define GC_THREADS
#include <gc.h>

enum { FREES_BY_HAND = 0 };
#define NEW(type, size_bytes) allocated(GC_MALLOC(size_bytes))
#define NEW_BYTES(count) allocated(GC_MALLOC_ATOMIC(count))
#define NEW_POINTERS(count) allocated(GC_MALLOC((count) * sizeof(void *)))

static inline void memory_start(void) {
  GC_INIT();
}

static inline size_t memory_live_bytes(void) {
  GC_gcollect();
  return GC_get_memory_use();
}

#elif defined(ON_MALLOC)

enum { FREES_BY_HAND = 1 };
#define NEW(type, size_bytes) allocated(malloc(size_bytes))
#define NEW_BYTES(count) allocated(malloc(count))
#define NEW_POINTERS(count) allocated(calloc(count, sizeof(void *)))

static inline void memory_start(void) {}
static inline size_t memory_live_bytes(void) {
  return 0;
}

#else

#include <tine.h>

static const tine_type *bytes_type, *pointers_type;

enum { FREES_BY_HAND = 0 };
#define DEFINE_TYPE(type, ...) ((type) = TINE_STRUCT(__VA_ARGS__))
#define DECLARE_TYPE(type) static const tine_type *type
#define NEW(type, size_bytes) allocated(tine_new(type))
#define NEW_BYTES(count) allocated(tine_new_array(bytes_type, count))
#define NEW_POINTERS(count) allocated(tine_new_array(pointers_type, count))
#define ATTACH_THREAD() tine_attach_thread()
#define INIT(field, value) TINE_INIT(field, value)
#define STORE(field, value) TINE_WRITE(field, value)

static inline void memory_start(void) {
  bytes_type = tine_define_type(
      &(tine_layout){.name = "bytes", .element_bytes = 1, .flags = TINE_TYPE_UNZEROED});
  pointers_type = tine_define_type(&(tine_layout){.name = "pointers",
                                                  .element_bytes = sizeof(void *),
                                                  .element_references = (size_t[]){0},
                                                  .element_reference_count = 1});
}

static inline size_t memory_live_bytes(void) {
  tine_stats stats;
  tine_collect();
  tine_get_stats(&stats, sizeof stats);
  return stats.live_bytes;
}

#endif

#ifndef STORE
#define DEFINE_TYPE(type, ...) ((void)0)
#define DECLARE_TYPE(type) struct type##_is_unused
#define ATTACH_THREAD() ((void)0)
#define INIT(field, value) ((field) = (value))
#define STORE(field, value) ((field) = (value))
#endif
