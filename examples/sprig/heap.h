// The layouts of sprig's objects, as registered with tine.
//
// Each heap struct has its scalar fields first, followed only by values and references. Allocation
// never returns null: an exhausted heap raises an error.
#pragma once

#include <tine.h>

extern struct types {
  const tine_type *boxed_float, *string, *bytes, *values, *list, *map, *weak_map, *worker;
  const tine_type *class, *member, *proxy, *annotation;
  const tine_type *node, *cache_entry, *variable, *code, *function, *frame;
} types;

void heap_init();

// Each class has its own type, so that `tine heap` reports its instances by name.
const tine_type *heap_define_instance_type(const char *class_name, size_t field_count);
