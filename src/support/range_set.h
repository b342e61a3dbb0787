// Address ranges ordered by their start, with logarithmic insertion and removal.
//
// Ranges may overlap, but no two start at the same address. A zeroed struct is an empty set.
#pragma once

#include "support/vector.h"

struct range_set {
  struct vector nodes;
  uint32_t root, unused;
};

// A range that starts where another does extends that one. False if memory has run out.
[[nodiscard]] bool range_set_add(struct range_set *set, struct range range);

// Removes every range that lies wholly inside `bounds`.
void range_set_remove_within(struct range_set *set, struct range bounds);

// The last range that starts at or before `address`, or an empty range.
struct range range_set_floor(const struct range_set *set, uintptr_t address);

// Visits in order of start.
void range_set_each(const struct range_set *set, void (*visit)(struct range, void *),
                    void *context);

void range_set_clear(struct range_set *set);
