// The loaded program and libraries: their static data and thread-local variables.
//
// Guarded by the heap lock, which is always taken before the loader's.
#pragma once

#include <link.h>

#include "support/basics.h"

struct module_image {
  uintptr_t load_bias;
  const ElfW(Phdr) * segments;
  size_t segment_count;
  const char *path;
};

struct module_data {
  struct range range;
  const char *path; // Empty for the program itself.
  bool in_library;
};

// Asks glibc for its layout of thread-local storage. It takes the loader's lock and may allocate.
void modules_start(void);

// Makes room for the list now, since the first collection may come when memory has run out.
bool modules_reserve(void);

// Brings the list of modules up to date, and runs `action` while none can be loaded or unloaded.
void modules_run_with_loader_locked(void (*action)(void *), void *context);

// The next four are for use inside that action. musl has no lock that prevents loading, so the
// action must check modules_list_is_current after it has stopped the other threads.
bool modules_list_is_current(void);
void modules_each_image(void (*visit)(const struct module_image *, void *), void *context);
void modules_each_data(void (*visit)(const struct module_data *, void *), void *context);
void modules_each_thread_block(uintptr_t thread_pointer, void (*visit)(struct range, void *),
                               void *context);

void modules_before_fork(void);
void modules_after_fork(void);

// For a constructor: whether a loaded module is linked against a library whose name starts so.
bool modules_any_depends_on(const char *name_prefix);
