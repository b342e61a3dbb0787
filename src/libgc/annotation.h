// The header and the guard bytes around an object from debug allocation, and reports on objects.
//
// Annotated objects are always of zeroed types, so a dead one's header never passes for a live
// one's. Annotations are checked, and changed once they are complete, only under the heap lock.
#pragma once

#include "libgc/adapter.h"

struct annotation {
  const char *file; // A free list's link may overwrite this word.
  int line;
  uint32_t signature; // Says that this is an annotation, and whether its object was freed.
  size_t size_bytes;
  unsigned char guard[WORD_BYTES];
};

constexpr size_t ANNOTATION_EXTRA_BYTES = sizeof(struct annotation) + WORD_BYTES;

// Call once. Has every collection of old objects check the guards.
void annotation_start(void);

// Returns the client's part.
void *annotation_write(void *start, size_t size_bytes, const char *file, int line);

// Null if the object has none.
struct annotation *get_annotation(struct object object);

// Reports damaged guards, and restores them so that this happens once.
void annotation_check(struct annotation *annotation);

// Fills the client's part with a pattern.
void annotation_mark_freed(struct annotation *annotation);
bool annotation_is_freed(const struct annotation *annotation);

// For an unreachable object. If it was freed, only a write to it since then is reported.
void annotation_report_leak(struct object object);

// After a collection: ends the process if there was a report and GC_ABORT_ON_LEAK is set.
void annotation_abort_on_fault(void);
