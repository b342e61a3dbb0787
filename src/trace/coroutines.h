// Stacks that the program switches between. Guarded by the heap lock, unless a comment says not.
#pragma once

#include "support/basics.h"
#include "tine.h"

// null, with the error recorded, if it overlaps another or memory has run out.
tine_stack *coroutines_add(struct range range);
void coroutines_remove(tine_stack *stack);

// Without the lock, on `from`.
void coroutines_switch(tine_stack *from, void (*switch_away)(void *), void *argument);

// The stack that holds `address`, or an empty range.
struct range coroutines_find_stack(uintptr_t address);

// In a pause: the part of each stack that may hold frames.
void coroutines_each_in_use(void (*visit)(struct range, void *), void *context);
