// Identity hashes. An object's hash comes from its address, and is stored only if the object moves
// after its hash was asked for.
//
// The table changes only in pauses, so a thread that defers stops reads it without a lock. An entry
// or a bit that outlives its object passes to the slot's next one, which does no harm.
#pragma once

#include "trace/trace.h"

// Without the lock.
uint32_t identity_get_hash(uintptr_t address);

// In a pause, before the object is copied. False if memory has run out, and it must then stay.
bool identity_move(struct object from, struct object to);

// In a pause: clears the bits that dead objects have left in the span.
void identity_clear_dead_bits(size_t span);

void identity_remove_dead(const struct trace *trace);
