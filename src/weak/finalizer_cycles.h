// Warnings about reference cycles that ordered finalization can never break.
//
// A cycle is recorded during a pause and reported after it. Guarded by the heap lock.
#pragma once

#include "heap/object.h"

// `object` is reachable from itself, and `finalizer` is the function registered for it.
void finalizer_cycles_record(struct object object, tine_finalizer_fn finalizer);

// Emits one warning for each cycle recorded since the last call.
void finalizer_cycles_report(void);
