// Values that live only if two other objects do, resolved in time linear in their number.
//
// All of it runs within one pause, with the trace complete before and after each call to resolve.
#pragma once

#include "trace/trace.h"

struct ephemeron {
  uintptr_t holder, key, value;
};

void ephemerons_add(struct trace *trace, struct ephemeron ephemeron);

// Marks the value of each one whose holder and key are marked, to a fixed point.
void ephemerons_resolve(struct trace *trace);

// Drops those that are left.
void ephemerons_clear(void);
