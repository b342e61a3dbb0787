// Toggle references: the client says before each collection whether each is strong or weak.
#include "libgc/hooks.h"

// Of void *. The strong ones are listed twice.
static struct vector toggles, strong_toggles;
static GC_toggleref_func decide;

LOCKED_ACCESSORS(GC_toggleref_func, toggleref_func, decide)

// There is always room for every toggle to be strong, so a collection needs no memory for them.
int GC_toggleref_add(void *object, int strong) {
  HOLD_HEAP_LOCK;
  if (!decide) return GC_SUCCESS;
  void **added = vector_reserve(&strong_toggles, (toggles.count + 1) * sizeof object)
                     ? VECTOR_ADD(&toggles, void *)
                     : nullptr;
  if (!added) return GC_NO_MEMORY;
  *added = object;
  if (strong) ((void **)strong_toggles.items)[strong_toggles.count++] = object;
  return GC_SUCCESS;
}

void libgc_update_toggle_references(void) {
  if (!decide) return;
  size_t kept_count = strong_toggles.count = 0;
  for (size_t i = 0; i < toggles.count; i++) {
    void *object = ((void **)toggles.items)[i];
    GC_ToggleRefStatus status = object ? decide(object) : GC_TOGGLE_REF_DROP;
    if (status != GC_TOGGLE_REF_DROP) ((void **)toggles.items)[kept_count++] = object;
    if (status == GC_TOGGLE_REF_STRONG)
      ((void **)strong_toggles.items)[strong_toggles.count++] = object;
  }
  toggles.count = kept_count;
}

void libgc_push_toggle_references(void) {
  void **objects = strong_toggles.items;
  if (objects) GC_push_all_eager(objects, objects + strong_toggles.count);
}

void libgc_remove_dead_toggle_references(const struct trace *trace) {
  VECTOR_EACH(void *, object, &toggles)
    if (liveness_is_dead(trace, (uintptr_t)*object)) *object = nullptr;
}
