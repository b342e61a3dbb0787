// One collected object of any kind, with a record of what it must contain.
#pragma once

#include <stddef.h>

enum { EDGES = 4 };

struct edge {
  struct shadow *target;
  size_t offset_bytes; // of the stored pointer from the target's start
};

struct shadow {
  void *object;    // not scanned, so it keeps nothing alive
  void *weak_link; // registered for some objects
  size_t id, words, edge_count, references;
  const struct kind *kind;
  bool has_link, has_finalizer, reached;
  struct edge edges[EDGES];
  struct shadow *next, *next_reached;
};

// Call once, after the collector has started.
void shadows_prepare(size_t max_objects);
// How many finalizers are registered and have not run.
size_t shadows_count_pending_finalizers(void);

// Both return the object, which the caller must store somewhere that keeps it alive.
void *shadow_allocate(struct shadow *shadow, unsigned *seed);
void *shadow_reallocate(struct shadow *shadow, unsigned *seed);

void **shadow_get_edge_slot(const struct shadow *shadow, size_t edge);
// An offset at which a stored pointer keeps the object alive.
size_t shadow_draw_valid_offset(const struct shadow *shadow, unsigned *seed);
void shadow_check(const struct shadow *shadow);

void shadow_free(struct shadow *shadow);
// Leaves an unreachable object to the collector, or frees it if it is uncollectable.
void shadow_abandon(struct shadow *shadow);
