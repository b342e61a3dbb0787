// Pinned objects and exact root slots. Guarded by the heap lock.
#pragma once

#include "heap/object.h"

void pins_start(void);

// False if memory has run out.
bool pins_add(uintptr_t object);

// False if the object was not pinned.
bool pins_remove(uintptr_t object);

// Adding a slot twice is the same as adding it once.
bool pins_add_slot(uintptr_t slot);
void pins_remove_slot(uintptr_t slot);

void pins_visit_roots(tine_visitor *visitor, bool recent_only);

// In a pause: lets young collections skip the pins of old objects.
void pins_settle(void);
