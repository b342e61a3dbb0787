// Weak and soft references, and their queues. Guarded by the heap lock.
//
// Reading one needs no barrier: a cycle's last pause visits the roots again before it clears any.
#pragma once

#include "trace/trace.h"

void weak_references_start(void);

// Both are heap objects. The pointers are traced, and `target` is not.
struct tine_weak {
  uintptr_t target;
  void *data;
  tine_queue *queue;
  tine_weak *next;         // In the queue.
  void *strong_target;     // The target, while a soft reference keeps it alive.
  uint64_t read_timestamp; // Zero unless it is soft. See soft_references.h.
};

struct tine_queue {
  tine_weak *first, *last;
};

// False if memory has run out.
[[nodiscard]] bool weak_references_add(tine_weak *reference);

tine_weak *weak_references_poll(tine_queue *queue);

// All that are not cleared. Some may be garbage, but none has been freed.
tine_weak *const *weak_references_get_all(size_t *count);

// In a pause: the first, before finalizers resurrect objects, decides which the second clears.
void weak_references_select_dead(const struct trace *trace);
void weak_references_clear(const struct trace *trace);

void weak_references_visit_pinned(tine_visitor *visitor);
void weak_references_forward_addresses(forward_fn forward);
