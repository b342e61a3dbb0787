// tine.h: finalizers and weak links.
#include "runtime/embedder.h"

bool tine_set_finalizer(void *object, tine_finalizer_fn finalizer, void *data) {
  HOLD_HEAP_LOCK;
  if (!object || object_find((uintptr_t)object).address != (uintptr_t)object)
    return report_error("%p is not the start of an object, so it cannot have a finalizer", object);
  if (finalizer) object_record_weak_referent((uintptr_t)object);
  return finalizers_set((uintptr_t)object, (struct finalizer){finalizer, data}, FINALIZE_UNORDERED,
                        nullptr) ||
         report_error("out of memory while setting a finalizer");
}

void tine_set_manual_finalizers(bool manual) {
  finalizer_calls_set_manual(manual);
}

void tine_on_finalizers_due(tine_finalizers_due_fn notifier, void *data) {
  finalizer_calls_set_notifier(notifier, data);
}

size_t tine_run_finalizers(void) {
  return runtime_attach_thread() ? finalizers_run() : 0;
}

bool tine_add_weak_link(void **link, const void *target) {
  if (!link || (uintptr_t)link % WORD_BYTES)
    return report_error("a weak link must be an aligned word");
  HOLD_HEAP_LOCK;
  if (!object_find((uintptr_t)target).address)
    return report_error("%p is not in an object, so it cannot be a weak link's target", target);
  object_record_weak_referent((uintptr_t)target);
  object_record_weak_referent((uintptr_t)link);
  return weak_links_add(LINK_BEFORE_FINALIZERS, link, target) != LINK_OUT_OF_MEMORY ||
         report_error("out of memory while adding a weak link");
}

void tine_remove_weak_link(void **link) {
  HOLD_HEAP_LOCK;
  weak_links_remove(LINK_BEFORE_FINALIZERS, link);
}
