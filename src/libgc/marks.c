// Mark bits as clients see them.
//
// The collector's own last only for a trace. So an object counts as marked unless it is known to be
// dead, or no marking has been done yet, or the client has said otherwise since the last marking.
#include "libgc/hooks.h"
#include "libgc/kinds.h"

// Keyed by the object's start, with the bit in the flags. A mark procedure's bits last only for its
// call, because one pause may run several traces and the procedure must skip nothing in the next.
static struct table client_marks = TABLE_OF(struct table_entry);
static struct table procedure_marks = TABLE_OF(struct table_entry);
static bool in_roots_hook;
static tine_visitor *late_mark_visitor;

static void clear_marks(struct table *marks) {
  while (table_count(marks)) table_remove(marks, table_get_entry(marks, table_count(marks) - 1));
}

void libgc_clear_client_marks(void) {
  clear_marks(&client_marks);
}

void libgc_clear_procedure_marks(void) {
  clear_marks(&procedure_marks);
}

void libgc_set_late_mark_visitor(tine_visitor *visitor) {
  late_mark_visitor = visitor;
}

bool libgc_is_marked_by_client(uintptr_t start) {
  const struct table_entry *entry =
      table_count(&client_marks) ? table_find(&client_marks, start) : nullptr;
  return entry && entry->flags;
}

void libgc_call_roots_hook(void) {
  libgc_clear_client_marks();
  in_roots_hook = true;
  if (GC_push_other_roots) GC_push_other_roots();
  in_roots_hook = false;
}

static void store_mark(const void *start, bool is_marked) {
  struct table *marks = libgc_procedure_visitor ? &procedure_marks : &client_marks;
  struct table_entry *entry = table_find(marks, (uintptr_t)start);
  if (!entry) entry = table_add(marks, (uintptr_t)start);
  if (entry) entry->flags = is_marked;
}

// The object is traced as well, which can only keep more alive.
void GC_set_mark_bit(const void *address) {
  HOLD_HEAP_LOCK;
  void *start = (void *)object_find_slot((uintptr_t)address).address;
  store_mark(start, true);
  tine_visitor *visitor = libgc_procedure_visitor ? libgc_procedure_visitor : late_mark_visitor;
  if (visitor)
    tine_visit_pinned(visitor, start);
  else if (in_roots_hook)
    GC_push_all_eager(&start, &start + 1);
}

// This never frees an object.
void GC_clear_mark_bit(const void *address) {
  HOLD_HEAP_LOCK;
  store_mark((void *)object_find_slot((uintptr_t)address).address, false);
}

ALWAYS_INLINE bool is_marked_by_collector(const void *start) {
  struct object object = object_find((uintptr_t)start);
  // A client that marks by hand must never be told that it can skip an object.
  if (!object.address || in_roots_hook || libgc_procedure_visitor) return false;
  return !object_is_unmarked(object);
}

static NOINLINE bool is_marked_by_any(const void *start) {
  HOLD_HEAP_LOCK;
  uintptr_t key = object_find_slot((uintptr_t)start).address;
  const struct table_entry *entry = table_find(&procedure_marks, key);
  if (!entry) entry = table_find(&client_marks, key);
  return entry ? entry->flags : is_marked_by_collector(start);
}

FLATTEN int GC_is_marked(const void *start) {
  return LIKELY(heap_lock_is_held() && !table_count(&client_marks) &&
                !table_count(&procedure_marks))
             ? is_marked_by_collector(start)
             : is_marked_by_any(start);
}

struct enumeration {
  GC_reachable_object_proc visit;
  void *data;
};

static void visit_reachable_object(struct object object, void *context) {
  const struct enumeration *enumeration = context;
  enumeration->visit((void *)object.address, object.size_bytes, enumeration->data);
}

FLATTEN void GC_enumerate_reachable_objects_inner(GC_reachable_object_proc visit, void *data) {
  libgc_start();
  HOLD_HEAP_LOCK;
  liveness_each_survivor(visit_reachable_object, &(struct enumeration){visit, data});
}
