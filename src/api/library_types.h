// The types of the library's own heap objects, which are defined when they are first needed.
#pragma once

#include "tine.h"

struct library_type {
  tine_layout layout;
  const tine_type *defined; // Stored with release, under the heap lock.
};

// As tine_new_array, or tine_new if the count is zero.
void *library_type_new(struct library_type *type, size_t count);
