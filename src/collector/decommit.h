// Returning idle blocks, and free pages inside spans, to the kernel. Guarded by the heap lock.
#pragma once

#include "format/event.h"

// Starts a pass over the spans. Unless it is `exhaustive`, it skips those being allocated from.
void decommit_start_hole_pass(bool is_exhaustive);
void decommit_cancel_hole_pass(void);
bool decommit_has_hole_pass(void);

// Decommits `idle_bytes` of idle blocks and then continues the pass, for about `budget_ns`. Returns
// whether work is left. It releases the heap lock while the kernel
// frees idle blocks.
bool decommit_run(size_t idle_bytes, uint64_t budget_ns, struct event *event);
