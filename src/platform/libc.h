// What differs between glibc and musl.
//
// Names that musl lacks are weak imports, tested at run time. A musl program that inherits
// LD_PRELOAD can therefore load a library that was built against glibc.
#pragma once

#include <link.h>
#include <string.h>

#include "support/basics.h"

// NOLINTBEGIN(readability-redundant-declaration): these make glibc's declarations weak.
extern WEAK_IMPORT char __libc_single_threaded;
extern WEAK_IMPORT struct r_debug _r_debug;
WEAK_IMPORT const char *strerrordesc_np(int error);
WEAK_IMPORT int backtrace(void **frames, int capacity);
WEAK_IMPORT int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                                  void *module);
// NOLINTEND(readability-redundant-declaration)
extern WEAK_IMPORT struct r_debug *_dl_debug_addr; // musl's name for &_r_debug.
[[gnu::weak, gnu::visibility("hidden")]] extern const char archive_marker;

// Whether this code came from libtine.a or libgc.a.
static inline bool libc_is_linked_from_archive(void) {
  return &archive_marker != nullptr;
}

static inline bool libc_is_glibc(void) {
  return &__libc_single_threaded != nullptr;
}

// False once any thread has been created, and always on musl.
static inline bool libc_is_single_threaded(void) {
  return libc_is_glibc() && __libc_single_threaded;
}

// glibc's strerror may load a locale and allocate. musl's does neither.
static inline const char *libc_describe_error(int error) {
  return strerrordesc_np ? strerrordesc_np(error) : strerror(error);
}

// Whether no library is half loaded or half unloaded. musl never unloads one.
static inline bool libc_loader_is_consistent(void) {
  return !&_r_debug || _r_debug.r_state == RT_CONSISTENT;
}

// The head of the loader's list. It may be null in a static program.
static inline const struct link_map *libc_get_first_module(void) {
  if (&_r_debug) return _r_debug.r_map;
  return &_dl_debug_addr ? _dl_debug_addr->r_map : nullptr;
}

// pthread_atfork. glibc's is a static stub that would import __register_atfork strongly.
bool libc_register_fork_handlers(void (*prepare)(void), void (*parent)(void), void (*child)(void));
