// Which spans are shared with a parent or child process, and so must not be allocated into or
// moved.
//
// Each fork marks the spans that exist as shared. It also leaves a page that no one writes again:
// once the kernel says that only this process maps that page, the related processes have all exited
// or exec'd, and the spans are no longer shared.
#pragma once

#include "heap/heap.h"

// Just before a fork.
void sharing_begin(void);

// In the child of a fork that came unannounced.
void sharing_begin_without_sentinel(void);

// In the child, after either.
void sharing_inherit(void);

// Finds which spans are no longer shared.
void sharing_refresh(void);
