// A loop whose iterations are independent, shared between a pause's coordinator and its helpers.
#pragma once

#include "support/basics.h"

typedef void (*loop_body_fn)(size_t first, size_t end, void *context);

// In a pause: calls `body` for ranges that together cover [0, count), and returns when all are
// done. Each range starts at a multiple of `chunk_count`. Helpers take part only if `is_long` is
// set.
void parallel_loop_run(size_t count, size_t chunk_count, bool is_long, loop_body_fn body,
                       void *context);

// Runs ranges of the current loop, if there is one. Returns whether it ran any.
bool parallel_loop_help(void);

void parallel_loop_after_fork(void);
