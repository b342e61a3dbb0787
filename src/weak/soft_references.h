// When soft references release their targets. Guarded by the heap lock.
//
// A soft reference is a weak one that also holds its target in a traced field. Releasing empties
// that field, and the next collection then decides. Reading the reference fills it again.
#pragma once

#include "weak/weak_references.h"

// Makes a new reference soft.
void soft_references_register(tine_weak *reference);

// Needs no lock.
void soft_references_record_read(tine_weak *reference, uintptr_t target);

bool soft_references_exist(void);

// After a major collection: all but the least recently read `cleared_share` hold their targets
// again.
void soft_references_select_targets(double cleared_share);

// After an allocation has failed, for steps that count up from zero: has the next old collection
// release more. False once there is nothing more to try.
bool soft_references_escalate(unsigned step);

// At the start of an old collection's pause.
void soft_references_before_collection(void);
