// Finding a forked worker's writes without write protection, from which pages it still shares.
//
// A write gives the worker a page of its own. So a page that another process maps too is unchanged,
// unless the worker has forked since the write, or the kernel has merged the page with an equal
// one. Both are ruled out for each report.
#pragma once

#include "heap/heap.h"

// In a forked child, before it creates a young object.
void copied_pages_start(void);

// In a pause. Reports what may have been written since the last call, of the blocks below
// heap.inherited_end that have neither a barrier nor write protection. False if that is unknown.
bool copied_pages_report(void (*visit)(struct range dirty));

// How much of those blocks the last report left out.
size_t copied_pages_get_shared_bytes(void);
