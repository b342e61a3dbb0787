#include "weak/finalizers.h"

#include <string.h>

#include "mutator/heap_lock.h"
#include "trace/marking.h"
#include "trace/precleaning.h"
#include "weak/finalizer_cycles.h"

constexpr int ORDER_MASK = 3;
constexpr int IN_KNOWN_CYCLE = 4;

// Keyed by the registered address, which may be tagged.
struct registration {
  struct table_entry entry;
  struct finalizer finalizer;
};

struct due_call {
  uintptr_t object;
  size_t offset; // Of the registered address.
  struct finalizer finalizer;
};

static struct table registrations = TABLE_OF(struct registration);
static struct vector queue; // Of struct due_call; those before queue_head have been taken.
static size_t queue_head;
static uint64_t queued_total;
static bool any_due;
static size_t known_cycle_count;
static THREAD_LOCAL uint32_t thread_call_count;

static bool is_settled(const void *entry) {
  const struct registration *registration = entry;
  return address_is_settled(registration->entry.key) &&
         word_is_settled((uintptr_t)registration->finalizer.data);
}

static void visit_data(const void *registration, tine_visitor *visitor) {
  tine_visit_pinned(visitor, ((const struct registration *)registration)->finalizer.data);
}

void finalizers_start(void) {
  static struct precleaned_table precleaned = {PRECLEANED_TABLE(&registrations),
                                               .is_settled = is_settled, .visit = visit_data};
  precleaning_register(&precleaned);
}

[[nodiscard]] bool finalizers_set(uintptr_t object, struct finalizer finalizer,
                                  enum finalizer_order order, struct finalizer *previous) {
  struct registration *found = table_find(&registrations, object);
  if (previous) *previous = found ? found->finalizer : (struct finalizer){0};
  if (!finalizer.function) {
    if (found) table_remove(&registrations, found);
    return true;
  }
  // With room for a few calls, finalizers can free memory even when there is no more to be had.
  if (UNLIKELY(!queue.items) && !vector_reserve(&queue, sizeof(struct due_call))) return false;
  found = found ? table_demote(&registrations, found) : table_add(&registrations, object);
  if (!found) return false;
  found->finalizer = finalizer;
  found->entry.flags = order;
  return true;
}

size_t finalizers_count_registered(void) {
  return table_count(&registrations);
}

void finalizers_each_registered(void (*visit)(uintptr_t object)) {
  for (size_t i = 0; i < table_count(&registrations); i++)
    visit(((struct registration *)table_get_entry(&registrations, i))->entry.key);
}

size_t finalizers_count_due(void) {
  return queue.count - queue_head;
}

uintptr_t finalizers_get_due_object(size_t index) {
  const struct due_call *call = (struct due_call *)queue.items + queue_head + index;
  return call->object + call->offset;
}

uint64_t finalizers_get_queued_total(void) {
  return queued_total;
}

uint32_t finalizers_get_thread_call_count(void) {
  return thread_call_count;
}

// Without memory to queue it, the registration stays.
static bool make_due(struct registration *registration) {
  uintptr_t start = object_find(registration->entry.key).address;
  if (start) { // Otherwise it was freed explicitly.
    struct due_call *call = VECTOR_ADD(&queue, struct due_call);
    if (!call) return false;
    *call = (struct due_call){start, registration->entry.key - start, registration->finalizer};
    queued_total++;
    STORE_RELAXED(any_due, true);
  }
  table_remove(&registrations, registration);
  return true;
}

bool finalizers_queue_all(void) {
  while (table_count(&registrations))
    if (!make_due(table_get_entry(&registrations, table_count(&registrations) - 1))) return false;
  return true;
}

bool finalizers_are_due(void) {
  return LOAD_RELAXED(any_due);
}

static bool take_due_call(struct due_call *call) {
  HOLD_HEAP_LOCK;
  if (queue_head == queue.count) return false;
  *call = ((struct due_call *)queue.items)[queue_head++];
  if (queue_head < queue.count) return true;
  queue_head = queue.count = 0;
  vector_trim(&queue, sizeof *call);
  STORE_RELAXED(any_due, false);
  return true;
}

size_t finalizers_run(void) {
  size_t count = 0;
  struct due_call call;
  for (; finalizers_are_due() && take_due_call(&call); count++) {
    thread_call_count++;
    call.finalizer.function((void *)(call.object + call.offset), call.finalizer.data);
    __asm__ volatile("" : : "m"(call)); // The object stays alive and in place throughout the call.
  }
  explicit_bzero(&call, sizeof call);
  return count;
}

static size_t get_first_index(bool recent_only) {
  return recent_only ? registrations.old_count : 0;
}

static void visit_queue_from(size_t first, tine_visitor *visitor) {
  for (struct due_call *call = (struct due_call *)queue.items + first; first++ < queue.count;
       call++) {
    tine_visit(visitor, &call->object);
    tine_visit_pinned(visitor, call->finalizer.data);
  }
}

void finalizers_visit_roots(tine_visitor *visitor, bool recent_only) {
  for (size_t i = get_first_index(recent_only); i < table_count(&registrations); i++)
    visit_data(table_get_entry(&registrations, i), visitor);
  visit_queue_from(queue_head, visitor);
}

struct self_filter {
  tine_visitor visitor;
  tine_visitor *marker;
  struct range self;
};

static void visit_unless_self(tine_visitor *visitor, uintptr_t target, uintptr_t *slot) {
  const struct self_filter *filter = (const struct self_filter *)visitor;
  if (!range_contains(filter->self, target))
    filter->marker->reference(filter->marker, target, slot);
}

// What an ordered object reaches must wait for it.
static void mark_dependents(struct trace *trace, struct registration *registration) {
  enum finalizer_order order = registration->entry.flags & ORDER_MASK;
  if (order == FINALIZE_UNORDERED) return;
  struct object object = object_find(registration->entry.key);
  if (!object.address || !heap.infos[object.span].pointer_map ||
      !object_has(object, trace->unmarked))
    return;
  struct self_filter filter = {{.reference = visit_unless_self},
                               marking_get_visitor(trace),
                               {object.address, object.address + object.size_bytes}};
  object_visit_references(object, order == FINALIZE_ORDERED_IGNORING_SELF ? &filter.visitor
                                                                          : filter.marker);
  marking_drain_reported(trace);
  if (object_has(object, trace->unmarked) || registration->entry.flags & IN_KNOWN_CYCLE) return;
  registration->entry.flags |= IN_KNOWN_CYCLE;
  known_cycle_count++;
  finalizer_cycles_record(object, registration->finalizer.function);
}

// Returns whether the registration is gone. Without memory to queue it, it waits for the next time.
static bool queue_if_dead(struct trace *trace, struct registration *registration) {
  struct object object = object_find(registration->entry.key);
  if (object.address && !object_has(object, trace->unmarked)) return false;
  if (make_due(registration)) return true;
  tine_visit_pinned(marking_get_visitor(trace), (void *)object.address);
  return false;
}

// Returns whether it skipped any registration that belongs to the other pass.
static bool queue_dead(struct trace *trace, bool is_last_pass) {
  size_t first_queued = queue.count;
  bool has_skipped = false;
  for (size_t i = get_first_index(trace->skips_old_entries); i < table_count(&registrations);) {
    struct registration *registration = table_get_entry(&registrations, i);
    bool is_in_pass = ((registration->entry.flags & ORDER_MASK) == FINALIZE_LAST) == is_last_pass;
    has_skipped |= !is_in_pass;
    if (is_in_pass && queue_if_dead(trace, registration)) continue;
    if (i++ >= registrations.old_count && is_settled(registration))
      table_promote(&registrations, registration);
  }
  visit_queue_from(first_queued, marking_get_visitor(trace));
  marking_drain_reported(trace);
  return has_skipped;
}

void finalizers_queue_dead(struct trace *trace) {
  // Known cycles go first, so that another member of one is not taken for a new cycle.
  for (int known = known_cycle_count != 0; known >= 0; known--) {
    for (size_t i = get_first_index(trace->skips_old_entries); i < table_count(&registrations);
         i++) {
      struct registration *registration = table_get_entry(&registrations, i);
      if (!known || registration->entry.flags & IN_KNOWN_CYCLE)
        mark_dependents(trace, registration);
    }
  }
  if (queue_dead(trace, false)) queue_dead(trace, true);
  if (!trace->is_young) table_trim(&registrations);
}

void finalizers_forward_addresses(forward_fn forward) {
  table_forward_keys(&registrations, forward);
}

void finalizers_warn_of_cycles(void) {
  finalizer_cycles_report();
}
