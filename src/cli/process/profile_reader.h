// Works out a live process's profile from its mappings, its memory and its command line.
#pragma once

#include "cli/process/malloc/glibc_layout.h"
#include "cli/process/profile.h"

// Leaves `is_preloaded` unknown: see app_preloading.h. `glibc` is NULL if glibc's malloc was not
// found in `target`.
ProcessProfile profile_read(const Process *process, const Target *target, const GlibcMalloc *glibc);

// An allocator that is linked into the executable, by its symbols, or ALLOCATOR_UNKNOWN.
Allocator allocator_find_static(const Target *target);

Server server_detect(const Process *process);
