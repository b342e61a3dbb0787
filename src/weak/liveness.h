// What the collections so far have proved about an object. Guarded by the heap lock.
#pragma once

#include "heap/object.h"

struct trace;

// Set while a trace is complete and not yet swept, so that the other calls use it. Otherwise null.
void liveness_set_completed_trace(const struct trace *trace);

// Whether a concurrent cycle is under way, so that an unmarked old object may still be alive.
void liveness_set_marking_old(bool is_marking);
bool liveness_is_marking_old(void);

// Whether a finished trace, or one that is running in this pause, has not marked the object.
bool object_is_unmarked(struct object object);

// Once `trace` is complete: whether the address is in the heap, but not in a live object.
bool liveness_is_dead(const struct trace *trace, uintptr_t address);

// Visits each object that is permanent or has survived a collection, and is not known to be dead.
// It skips a large object that another thread is still zeroing.
void liveness_each_survivor(void (*visit)(struct object, void *), void *context);
