// The weak pool of interned strings: a hash table with open addressing.
//
// Lookups defer stops and take no lock. Strings are added under the heap lock, and removed only in
// pauses. A table that has been replaced stays mapped until the next pause, when no one reads it.
#pragma once

#include "trace/trace.h"

void string_table_start(void);

// Needs no lock.
uint32_t string_table_hash(const void *bytes, size_t length);

// Without the lock, on an attached thread.
const tine_string *string_table_find(const void *bytes, size_t length, uint32_t hash);

// Under the lock. Returns the string, or an equal one that was there first. Null if memory has run
// out.
const tine_string *string_table_add(const tine_string *string);

// In a pause.
void string_table_remove_dead(const struct trace *trace);
void string_table_forward_addresses(forward_fn forward);
