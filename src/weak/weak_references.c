#include "weak/weak_references.h"

#include "heap/span.h"
#include "trace/precleaning.h"

// Added to an entry between the two steps of a pause.
constexpr int DEAD_TARGET_TAG = 1;

// Of tine_weak *. Those before `old_count` are old, and so are their targets.
static struct vector references;
static size_t old_count;

static struct old_entries get_old_entries(void *) {
  return (struct old_entries){references.items, old_count, sizeof(tine_weak *)};
}

// A dead reference must not be read.
static bool is_settled(const void *entry) {
  const tine_weak *reference = *(tine_weak *const *)entry;
  return address_is_settled((uintptr_t)reference) &&
         address_is_settled(LOAD_RELAXED(reference->target));
}

static void demote_entry(void *, void *entry) {
  tine_weak **last_old = (tine_weak **)references.items + --old_count,
            *demoted = *(tine_weak **)entry;
  *(tine_weak **)entry = *last_old;
  *last_old = demoted;
}

void weak_references_start(void) {
  static struct precleaned_table precleaned = {
      .get_old_entries = get_old_entries, .is_settled = is_settled, .demote = demote_entry};
  precleaning_register(&precleaned);
}

bool weak_references_add(tine_weak *reference) {
  tine_weak **entry = VECTOR_ADD(&references, tine_weak *);
  if (!entry) return false;
  *entry = reference;
  span_record_weakly_known(reference->target);
  return true;
}

tine_weak *weak_references_poll(tine_queue *queue) {
  tine_weak *first = queue->first;
  if (!first) return nullptr;
  TINE_WRITE(queue->first, first->next);
  if (!first->next) queue->last = nullptr;
  first->next = nullptr;
  return first;
}

tine_weak *const *weak_references_get_all(size_t *count) {
  *count = references.count;
  return references.items;
}

void weak_references_select_dead(const struct trace *trace) {
  tine_weak **all = references.items;
  for (size_t i = trace->skips_old_entries ? old_count : 0; i < references.count; i++)
    if (!all[i]->strong_target && trace_found_dead(trace, all[i]->target) &&
        !(trace->is_young && address_is_old((uintptr_t)all[i])))
      all[i] = (tine_weak *)((uintptr_t)all[i] + DEAD_TARGET_TAG);
}

// A young collection queues only young references, so a cycle that ends in the same pause does not
// need to see these stores. An old one has an old target, unless that was permanent and freed.
static void clear(tine_weak *reference) {
  tine_queue *queue = reference->queue;
  reference->target = 0;
  reference->queue = nullptr;
  if (!queue) return;
  tine_write(queue->last ? &queue->last->next : &queue->first, (uintptr_t)reference);
  TINE_WRITE(queue->last, reference);
}

// An entry is written only if it changes, so that a worker goes on sharing the list.
static void store_entry(size_t index, tine_weak *reference) {
  tine_weak **entry = (tine_weak **)references.items + index;
  if (*entry != reference) *entry = reference;
}

void weak_references_clear(const struct trace *trace) {
  tine_weak **all = references.items;
  if (!trace->skips_old_entries) old_count = 0;
  size_t kept_count = old_count;
  for (size_t i = old_count; i < references.count; i++) {
    tine_weak *reference = all[i];
    if (trace_found_dead(trace, (uintptr_t)reference)) continue;
    if ((uintptr_t)reference & DEAD_TARGET_TAG) {
      clear((tine_weak *)((uintptr_t)reference - DEAD_TARGET_TAG));
    } else if (is_settled(&reference)) {
      if (old_count != kept_count) all[kept_count] = all[old_count];
      kept_count++;
      store_entry(old_count++, reference);
    } else {
      store_entry(kept_count++, reference);
    }
  }
  references.count = kept_count;
  if (!trace->is_young) vector_trim(&references, sizeof *all);
}

void weak_references_visit_pinned(tine_visitor *visitor) {
  if (!heap.shared_below_epoch) return;
  VECTOR_EACH(tine_weak *, reference, &references)
    if (span_is_cow_shared(object_find_slot((uintptr_t)*reference).span))
      tine_visit_pinned(visitor, (void *)(*reference)->target);
}

void weak_references_forward_addresses(forward_fn forward) {
  for (size_t i = 0; i < references.count; i++) {
    tine_weak *reference = (tine_weak *)forward(((uintptr_t *)references.items)[i]);
    store_entry(i, reference);
    uintptr_t target = forward(reference->target);
    if (target != reference->target) reference->target = target;
  }
}
