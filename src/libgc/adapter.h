// libgc's interface on tine's collector. This directory only translates.
//
// It compiles against libgc's own headers, so that the compiler checks each signature. Clients may
// assign the exported variables at any time, so each is read when it matters and never cached.
#pragma once

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#define GC_ATTR_DEPRECATED
#define GC_ATTR_NONNULL(argument) // Clients pass null all the same, and libgc checks for it.
#pragma GCC visibility push(default)
#include <gc/gc.h>
#include <gc/gc_disclaim.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>
#include <gc/javaxfc.h>

// Exported by libgc, but not declared in the public headers of all its versions.
extern GC_push_other_roots_proc GC_push_other_roots;
extern GC_abort_func GC_on_abort;
void GC_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
void GC_err_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
void GC_log_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
void GC_incr_bytes_allocd(size_t size_bytes);
void GC_incr_bytes_freed(size_t size_bytes);
void GC_noop1(GC_word word);
#if GC_VERSION_MAJOR == 8 && GC_VERSION_MINOR == 2 && GC_VERSION_MICRO < 4
typedef void (*GC_sp_corrector_proc)(void **stack_pointer, void *thread);
void GC_set_sp_corrector(GC_sp_corrector_proc value);
GC_sp_corrector_proc GC_get_sp_corrector(void);
#endif
#pragma GCC visibility pop

#include <string.h>

#include "runtime/embedder.h"

// 1 while a pointer just past an object's end must keep it alive, and otherwise 0.
extern size_t libgc_extra_bytes;

// libgc gives whole pages to an object that is larger than half a page, padding included.
constexpr int LIBGC_PAGE_BYTES = 4096;
constexpr int LIBGC_MAX_SMALL_BYTES = LIBGC_PAGE_BYTES / 2;

static inline bool libgc_is_small(size_t size_bytes) {
  return size_bytes <= LIBGC_MAX_SMALL_BYTES - libgc_extra_bytes;
}

// The size to allocate for a request. Slots whose size is a multiple of a page are page-aligned,
// and so is anything larger than a slot. Saturates, so that an impossible size stays impossible.
static inline size_t libgc_pad_size(size_t size_bytes) {
  if (LIKELY(libgc_is_small(size_bytes))) return size_bytes + libgc_extra_bytes;
  size_bytes += size_bytes != SIZE_MAX ? libgc_extra_bytes : 0;
  return size_bytes <= MAX_SLOT_BYTES ? round_up(size_bytes, LIBGC_PAGE_BYTES) : size_bytes;
}

// Starts the collector, or ends the process as libgc does when it cannot.
void libgc_start(void);

// Also attaches the calling thread, which does not make it registered as the client sees it.
void libgc_attach_thread(void);

// Sets one of the collector's options, unless the user has chosen it by its TINE_* variable.
void libgc_set_option(const char *name, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Makes the collector follow the exported variables.
void libgc_apply_variables(void);
void libgc_apply_static_roots(void);

void libgc_read_environment(void);

#define ALIAS_OF(function) __attribute__((alias(#function)))

// Defines GC_set_NAME and GC_get_NAME for a value that the heap lock guards.
#define LOCKED_ACCESSORS(type, name, variable)                                                     \
  void GC_set_##name(type value) {                                                                 \
    HOLD_HEAP_LOCK;                                                                                \
    (variable) = value;                                                                            \
  }                                                                                                \
  type GC_get_##name(void) {                                                                       \
    HOLD_HEAP_LOCK;                                                                                \
    return variable;                                                                               \
  }
