#include "weak/ephemerons.h"

#include "support/table.h"
#include "trace/marking.h"

// Most chains are short, and passes over the list mark in parallel and need no table.
constexpr int LINEAR_PASS_COUNT = 2;

static struct vector unresolved; // Of struct ephemeron.
static bool has_marked_any;      // Since the last drain.

// Keyed by an unmarked holder or key. The flags are an index into `unresolved`.
static struct table waiting = TABLE_OF(struct table_entry);
static struct vector ready_indices; // Of uint32_t, with room for all that wait.

static bool is_unmarked(const struct trace *trace, uintptr_t address) {
  if (!range_contains(trace_get_targets(trace), address)) return false;
  struct object object = object_find_slot(address);
  return object.address && object_has(object, trace->unmarked);
}

static void mark_value(struct trace *trace, uintptr_t value) {
  tine_visit_pinned(marking_get_visitor(trace), (void *)value);
  has_marked_any = true;
}

static bool try_resolve(struct trace *trace, struct ephemeron ephemeron) {
  if (!is_unmarked(trace, ephemeron.value)) return true;
  if (is_unmarked(trace, ephemeron.key) || is_unmarked(trace, ephemeron.holder)) return false;
  mark_value(trace, ephemeron.value);
  return true;
}

// Without memory to keep track of a value, it lives until the next collection.
void ephemerons_add(struct trace *trace, struct ephemeron ephemeron) {
  if (try_resolve(trace, ephemeron)) return;
  struct ephemeron *entry = VECTOR_ADD(&unresolved, struct ephemeron);
  if (entry)
    *entry = ephemeron;
  else
    mark_value(trace, ephemeron.value);
}

// Returns whether anything was marked since the last call.
static bool drain(struct trace *trace) {
  if (!has_marked_any) return false;
  has_marked_any = false;
  marking_drain_reported(trace);
  return true;
}

static bool run_pass(struct trace *trace) {
  struct ephemeron *all = unresolved.items;
  size_t kept = 0;
  for (size_t i = 0; i < unresolved.count; i++)
    if (!try_resolve(trace, all[i])) all[kept++] = all[i];
  unresolved.count = kept;
  return drain(trace);
}

static void wake_waiters(uintptr_t object) {
  for (const struct table_entry *entry = table_find(&waiting, object); entry;
       entry = table_find_next(&waiting, entry))
    ((uint32_t *)ready_indices.items)[ready_indices.count++] = entry->flags;
}

static bool add_waiter(const struct trace *trace, uintptr_t address, size_t index) {
  if (!is_unmarked(trace, address)) return true;
  if (!vector_reserve(&ready_indices, (table_count(&waiting) + 1) * sizeof(uint32_t))) return false;
  struct table_entry *entry = table_add(&waiting, object_find_slot(address).address);
  if (entry) entry->flags = (uint32_t)index;
  return entry;
}

static void resolve_by_waiting(struct trace *trace) {
  const struct ephemeron *all = unresolved.items;
  trace->on_marked = wake_waiters;
  for (size_t i = 0; i < unresolved.count; i++)
    if (!try_resolve(trace, all[i]) &&
        !(add_waiter(trace, all[i].key, i) && add_waiter(trace, all[i].holder, i)))
      mark_value(trace, all[i].value);
  while (drain(trace))
    while (ready_indices.count)
      try_resolve(trace, all[((uint32_t *)ready_indices.items)[--ready_indices.count]]);
  trace->on_marked = nullptr;
  table_free(&waiting);
  vector_free(&ready_indices);
}

void ephemerons_resolve(struct trace *trace) {
  drain(trace);
  for (int pass = 0; pass < LINEAR_PASS_COUNT; pass++)
    if (!run_pass(trace)) return;
  resolve_by_waiting(trace);
}

void ephemerons_clear(void) {
  unresolved.count = 0;
  vector_trim(&unresolved, sizeof(struct ephemeron));
}
