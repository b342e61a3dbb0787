// Finding an address in an array of ranges.
//
// Each item opens with a uint64_t start and end, and the items rise without overlapping.
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdlib.h>

// Also orders ranges, since a range opens with an address.
static inline int compare_to_range(const void *address, const void *item) {
  const uint64_t *range = item;
  return (*(const uint64_t *)address >= range[1]) - (*(const uint64_t *)address < range[0]);
}

// The item that holds the address, or NULL.
static inline void *ranges_find(const GArray *ranges, uint64_t address) {
  if (ranges->len == 0) return nullptr;
  return bsearch(&address, ranges->data, ranges->len, g_array_get_element_size((GArray *)ranges),
                 compare_to_range);
}
