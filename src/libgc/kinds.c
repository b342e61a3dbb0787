#include "libgc/kinds.h"

#include <stdio.h>

#include "libgc/hooks.h"

tine_visitor *libgc_procedure_visitor;
unsigned libgc_typed_procedure = GC_MAX_MARK_PROCS;

// libgc's own limits are lower, and its descriptors have room for no more procedures.
static const struct object_type *kinds[MAX_KINDS];
static GC_mark_proc procedures[GC_MAX_MARK_PROCS];
static unsigned kind_count = FIRST_NEW_KIND, procedure_count = GC_RESERVED_MARK_PROCS;

static NOINLINE const struct object_type *get_builtin_kind_type(int kind) {
  static const enum builtin_type builtins[FIRST_NEW_KIND] = {
      TYPE_BYTES, TYPE_WORDS, TYPE_PERMANENT_WORDS, TYPE_PERMANENT_BYTES};
  if (kind < 0 || kind >= FIRST_NEW_KIND) report_fatal("there is no object kind %d", kind);
  libgc_start();
  STORE_RELEASE(kinds[kind], type_get_builtin(builtins[kind]));
  return type_get_builtin(builtins[kind]);
}

const struct object_type *libgc_get_kind_type(int kind) {
  const struct object_type *type = (unsigned)kind < MAX_KINDS ? LOAD_ACQUIRE(kinds[kind]) : nullptr;
  return LIKELY(type) ? type : get_builtin_kind_type(kind);
}

int libgc_get_kind(const struct object_type *type) {
  for (unsigned kind = FIRST_NEW_KIND; kind < LOAD_RELAXED(kind_count); kind++)
    if (LOAD_ACQUIRE(kinds[kind]) == type) return (int)kind;
  if (type->tracking == TRACK_NOTHING)
    return type->permanent ? KIND_ATOMIC_UNCOLLECTABLE : GC_I_PTRFREE;
  return type->permanent ? KIND_UNCOLLECTABLE : GC_I_NORMAL;
}

FLATTEN int GC_get_kind_and_size(const void *start, size_t *size_bytes) {
  struct slot_class slot_class = address_get_slot_class((uintptr_t)start);
  if (!slot_class.type) report_fatal("GC_get_kind_and_size: %p is not an object", start);
  if (size_bytes) *size_bytes = slot_class.slot_bytes;
  return libgc_get_kind(slot_class.type);
}

// A procedure's "mark stack" is the visitor, which never fills up.
struct GC_ms_entry *GC_mark_and_push(void *target, struct GC_ms_entry *stack, struct GC_ms_entry *,
                                     void **) {
  tine_visit_pinned((tine_visitor *)stack, target);
  return stack;
}

static void trace_as_type(GC_word *words, tine_visitor *visitor, const struct object_type *type) {
  size_t count = min_size(type->fixed_words, GC_size(words) / WORD_BYTES);
  for (size_t i = 0; i < count; i++)
    if (bit_test(type->pattern, i)) visit_ambiguous_word(visitor, (uintptr_t)(words + i));
}

static void call_procedure(GC_word *words, tine_visitor *visitor, GC_word procedure) {
  constexpr int APPARENT_STACK_ENTRIES = 4096;
  GC_word index = procedure % GC_MAX_MARK_PROCS, environment = procedure / GC_MAX_MARK_PROCS;
  if (index == libgc_typed_procedure)
    return trace_as_type(words, visitor, (const struct object_type *)environment);
  if (!procedures[index]) report_fatal("there is no mark procedure %lu", index);
  struct GC_ms_entry *stack = (struct GC_ms_entry *)visitor;
  libgc_procedure_visitor = visitor;
  procedures[index](words, stack, stack + APPARENT_STACK_ENTRIES, environment);
  libgc_procedure_visitor = nullptr;
  libgc_clear_procedure_marks();
}

static void trace_descriptor(void *start, tine_visitor *visitor, GC_word descriptor) {
  GC_word *words = start;
  GC_word payload = descriptor & ~(GC_word)GC_DS_TAGS;
  switch (descriptor & GC_DS_TAGS) {
  case GC_DS_LENGTH:
    return tine_visit_range(visitor, start, min_size(payload, GC_size(start)));
  case GC_DS_BITMAP:
    for (size_t count = GC_size(start) / WORD_BYTES; payload; payload &= payload - 1) {
      size_t index = GC_WORDSZ - 1 - find_lowest_bit(payload);
      if (index < count) visit_ambiguous_word(visitor, (uintptr_t)(words + index));
    }
    return;
  case GC_DS_PROC:
    return call_procedure(words, visitor, descriptor >> GC_DS_TAG_BITS);
  default:
    if ((GC_signed_word)descriptor >= 0)
      return trace_descriptor(start, visitor, *(GC_word *)((char *)start + payload));
    // The first word points to a type, unless the object is unused or is on a client's free list.
    if (words[0])
      trace_descriptor(start, visitor, *(GC_word *)(words[0] - payload - GC_INDIR_PER_OBJ_BIAS));
  }
}

struct kind_descriptor {
  GC_word descriptor;
  bool adds_size;
};

static void trace_kind(void *start, tine_visitor *visitor, void *context) {
  const struct kind_descriptor *kind = context;
  trace_descriptor(start, visitor, kind->descriptor + (kind->adds_size ? GC_size(start) : 0));
}

const struct object_type *libgc_define_type(tine_layout layout) {
  const struct object_type *type = types_add(&layout);
  if (!type) report_fatal("out of memory while defining %s", layout.name);
  return type;
}

unsigned GC_new_kind(void **, GC_word descriptor, int adds_size, int) {
  // Objects that can hold pointers are always cleared.
  libgc_start();
  HOLD_HEAP_LOCK;
  if (kind_count == MAX_KINDS) report_fatal("GC_new_kind: more than %d kinds", MAX_KINDS);
  char name[32];
  snprintf(name, sizeof name, "kind %u", kind_count);
  tine_layout layout = {.name = name, .element_bytes = WORD_BYTES, .flags = KIND_FLAGS};
  if (descriptor == GC_DS_LENGTH) {
    layout.element_references = &(size_t){0};
    layout.element_reference_count = adds_size != 0;
    STORE_RELEASE(kinds[kind_count], libgc_define_type(layout));
    return kind_count++;
  }
  layout.trace = trace_kind;
  layout.context =
      arena_copy(&(struct kind_descriptor){descriptor, adds_size}, sizeof(struct kind_descriptor));
  if (!layout.context) report_fatal("out of memory while defining %s", name);
  if ((descriptor & GC_DS_TAGS) < GC_DS_PROC || libgc_get_described_type(descriptor))
    layout.flags |= TYPE_TRACKED_BY_PAGES;
  STORE_RELEASE(kinds[kind_count], libgc_define_type(layout));
  return kind_count++;
}

void libgc_set_procedure(unsigned index, GC_mark_proc procedure) {
  if (index >= GC_MAX_MARK_PROCS)
    report_fatal("mark procedure %u is past the last possible", index);
  procedures[index] = procedure;
}

unsigned GC_new_proc(GC_mark_proc procedure) {
  HOLD_HEAP_LOCK;
  libgc_set_procedure(procedure_count, procedure);
  return procedure_count++;
}

// Only GC_new_kind takes these, and it has no use for them.
void **GC_new_free_list(void) {
  HOLD_HEAP_LOCK;
  return arena_allocate((2 * KIB / GRANULE_BYTES + 1) * sizeof(void *));
}

// The heap lock is recursive.
unsigned GC_new_kind_inner(void **free_list, GC_word descriptor, int adds_size, int clears)
    ALIAS_OF(GC_new_kind);
unsigned GC_new_proc_inner(GC_mark_proc procedure) ALIAS_OF(GC_new_proc);
void **GC_new_free_list_inner(void) ALIAS_OF(GC_new_free_list);
