// The entries of all weak maps, in a few tables that they share, so that a map costs one small
// object and a young collection looks only at recent entries.
//
// Each table has a lock, which is held only while stops are deferred or under the heap lock. So a
// pause finds them all free, and waiting for one cannot hold a pause up for long. A lookup writes
// nothing: it defers stops too, and starts again if the lock was taken meanwhile.
#pragma once

#include "weak/ephemerons.h"

// A heap object that never moves.
struct tine_weak_map {
  size_t count; // Guarded by its table's lock.
};

struct weak_map_result {
  uintptr_t value;
  bool found;
};

// Without the heap lock, on an attached thread. Setting fails if memory has run out.
bool weak_maps_set(tine_weak_map *map, uintptr_t key, uintptr_t value);
struct weak_map_result weak_maps_get(const tine_weak_map *map, uintptr_t key);
bool weak_maps_remove(tine_weak_map *map, uintptr_t key);

void weak_maps_start(void);

// In a pause.
void weak_maps_each_entry(void (*visit)(struct ephemeron, void *), void *context);
void weak_maps_add_ephemerons(struct trace *trace);
void weak_maps_remove_dead(const struct trace *trace);
void weak_maps_forward_addresses(forward_fn forward);

// Around a fork, under the heap lock.
void weak_maps_lock_all(void);
void weak_maps_unlock_all(void);
