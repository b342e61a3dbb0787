#include "weak/references.h"

#include "mutator/embedder_hooks.h"
#include "trace/marking.h"
#include "trace/pins.h"
#include "trace/remembered_set.h"
#include "trace/roots.h"
#include "weak/disclaim.h"
#include "weak/ephemerons.h"
#include "weak/finalizers.h"
#include "weak/identity_hash.h"
#include "weak/liveness.h"
#include "weak/side_table.h"
#include "weak/string_table.h"
#include "weak/weak_links.h"
#include "weak/weak_maps.h"
#include "weak/weak_references.h"

static void visit_roots(tine_visitor *visitor, bool recent_only) {
  finalizers_visit_roots(visitor, recent_only);
  disclaim_visit_roots(visitor);
}

void references_start(void) {
  roots_visit_weak_tables = visit_roots;
  // The last is precleaned first. Tables that keep objects alive must precede the others.
  string_table_start();
  weak_links_start();
  weak_references_start();
  finalizers_start();
  weak_maps_start();
  pins_start();
}

// A young trace is not the last of its pause if the pause goes on to finish a concurrent cycle.
static void notify_marking_end(struct trace *trace) {
  if (!embedder.after_marking || (trace->is_young && liveness_is_marking_old())) return;
  liveness_set_completed_trace(trace);
  embedder.after_marking(marking_get_visitor(trace));
  liveness_set_completed_trace(nullptr);
  marking_drain_reported(trace);
}

void references_process(struct trace *trace) {
  ASSERT_WORLD_STOPPED();
  disclaim_mark_from_dead_roots(trace);
  notify_marking_end(trace);
  weak_maps_add_ephemerons(trace);
  ephemerons_resolve(trace);
  weak_references_select_dead(trace);
  weak_links_clear_dead(LINK_BEFORE_FINALIZERS, trace);

  finalizers_queue_dead(trace);
  // An object that awaits its finalizer may be a key, or hold a map.
  ephemerons_resolve(trace);
  ephemerons_clear();

  weak_links_clear_dead(LINK_AFTER_FINALIZERS, trace);
  if (embedder.remove_dead) embedder.remove_dead(trace);
  weak_links_remove_dead_holders(trace);
  weak_references_clear(trace);
  weak_maps_remove_dead(trace);
  string_table_remove_dead(trace);
  identity_remove_dead(trace);
  if (side_table.remove_dead) side_table.remove_dead(trace);
  remembered_set_remove_dead(trace);
  pins_settle();
  disclaim_enqueue_dead(trace);
}

void references_visit_pinned(tine_visitor *visitor) {
  weak_links_visit_pinned(visitor);
  weak_references_visit_pinned(visitor);
}

void references_forward_addresses(forward_fn forward) {
  finalizers_forward_addresses(forward);
  weak_references_forward_addresses(forward);
  weak_maps_forward_addresses(forward);
  string_table_forward_addresses(forward);
  if (side_table.forward_addresses) side_table.forward_addresses(forward);
}
