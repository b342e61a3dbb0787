// Words that are set to null when an object dies. Guarded by the heap lock.
//
// A link is removed when it is cleared, or when the object that holds it dies.
#pragma once

#include "trace/trace.h"

void weak_links_start(void);

// Whether a target that is only kept for a finalizer's sake counts as dead.
enum link_timing { LINK_BEFORE_FINALIZERS, LINK_AFTER_FINALIZERS, LINK_TIMING_COUNT };

enum link_result { LINK_DONE, LINK_EXISTED, LINK_UNKNOWN, LINK_OUT_OF_MEMORY };

// A link that existed gets the new target.
enum link_result weak_links_add(enum link_timing timing, void **link, const void *target);

// Does nothing if the new link exists.
enum link_result weak_links_move(enum link_timing timing, void **link, void **new_link);

enum link_result weak_links_remove(enum link_timing timing, void **link);

size_t weak_links_count(enum link_timing timing);
void weak_links_each(enum link_timing timing, void (*visit)(uintptr_t link, uintptr_t target));

void weak_links_clear_dead(enum link_timing timing, const struct trace *trace);
void weak_links_remove_dead_holders(const struct trace *trace);

// Reports each link's holder and target, neither of which may move.
void weak_links_visit_pinned(tine_visitor *visitor);
