#include "libgc/disclaim.h"

#include "libgc/annotation.h"
#include "libgc/hooks.h"
#include "libgc/kinds.h"

static struct disclaimer {
  GC_disclaim_proc should_retain;
  enum disclaim_order order;
} disclaimers[MAX_KINDS];

static enum disclaim_order get_order(const struct object_type *type) {
  if (!type->ambiguous) return DISCLAIM_NEVER; // It comes from tine.h, and is never freed by hand.
  return GC_find_leak ? DISCLAIM_UNORDERED : disclaimers[libgc_get_kind(type)].order;
}

// libgc takes an object with neither low bit set in its first word for a free-list entry.
static bool is_root(struct object object) {
  return *(const GC_word *)object.address & 3;
}

static bool should_retain(struct object object) {
  if (GC_find_leak) return annotation_report_leak(object), false;
  if (libgc_is_marked_by_client(object.address)) return true;
  GC_disclaim_proc procedure = disclaimers[libgc_get_kind(object_get_type(object))].should_retain;
  return procedure && procedure((void *)object.address);
}

void libgc_start_disclaim(void) {
  static const struct disclaim_callbacks disclaim_callbacks = {get_order, is_root, should_retain};
  disclaim_set_callbacks(&disclaim_callbacks);
}

[[gnu::destructor]] static void find_leaks_at_exit(void) {
  if (GC_find_leak && heap_has_started()) GC_gcollect();
}

void GC_register_disclaim_proc(int kind, GC_disclaim_proc procedure, int marks_from_all) {
  libgc_get_kind_type(kind); // Refuses an unknown one.
  HOLD_HEAP_LOCK;
  if (GC_find_leak) return;
  disclaimers[kind] =
      (struct disclaimer){procedure, marks_from_all ? DISCLAIM_ORDERED : DISCLAIM_UNORDERED};
  libgc_start_disclaim();
}

// A finalized object starts one word before the client's part, with a tagged pointer to its
// closure.
constexpr int CLOSURE_TAG = 1;
static int finalized_kind;

static int call_closure(void *start) {
  GC_word *words = start;
  const struct GC_finalizer_closure *closure = (void *)(*words & ~(GC_word)CLOSURE_TAG);
  if (*words & CLOSURE_TAG) closure->proc(words + 1, closure->cd);
  return false;
}

void GC_init_finalized_malloc(void) {
  libgc_start();
  HOLD_HEAP_LOCK;
  if (finalized_kind) return;
  GC_register_displacement(WORD_BYTES);
  GC_debug_register_displacement(CLOSURE_TAG);
  int kind = (int)GC_new_kind(nullptr, GC_DS_LENGTH, true, true);
  GC_register_disclaim_proc(kind, call_closure, true);
  STORE_RELEASE(finalized_kind, kind);
}

void *GC_finalized_malloc(size_t size_bytes, const struct GC_finalizer_closure *closure) {
  if (UNLIKELY(!LOAD_ACQUIRE(finalized_kind))) GC_init_finalized_malloc();
  GC_word *words =
      GC_generic_malloc(min_size(size_bytes, SIZE_MAX - WORD_BYTES) + WORD_BYTES, finalized_kind);
  if (!words) return nullptr;
  *words = (GC_word)closure | CLOSURE_TAG;
  return words + 1;
}
