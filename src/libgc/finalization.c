// Finalizers and disappearing links.
#include "libgc/hooks.h"

static void set_finalizer(void *object, struct finalizer finalizer, enum finalizer_order order,
                          GC_finalization_proc *previous_function, void **previous_data) {
  struct finalizer previous = {0};
  HOLD_HEAP_LOCK;
  if (GC_find_leak) return;
  // What is not in the heap is never collected, so its finalizer would never run.
  if (GC_base(object) && !finalizers_set((uintptr_t)object, finalizer, order, &previous))
    return report_warning("out of memory: a finalizer was not registered");
  if (previous_function) *previous_function = previous.function;
  if (previous_data) *previous_data = previous.data;
}

#define REGISTRAR(name, order)                                                                     \
  void name(void *object, GC_finalization_proc function, void *data,                               \
            GC_finalization_proc *previous_function, void **previous_data) {                       \
    set_finalizer(object, (struct finalizer){function, data}, order, previous_function,            \
                  previous_data);                                                                  \
  }

REGISTRAR(GC_register_finalizer, FINALIZE_ORDERED)
REGISTRAR(GC_register_finalizer_ignore_self, FINALIZE_ORDERED_IGNORING_SELF)
REGISTRAR(GC_register_finalizer_no_order, FINALIZE_UNORDERED)
REGISTRAR(GC_register_finalizer_unreachable, FINALIZE_LAST)

int GC_should_invoke_finalizers(void) {
  return finalizers_are_due();
}

int GC_invoke_finalizers(void) {
  return finalizers_are_due() && runtime_attach_thread() ? (int)finalizers_run() : 0;
}

void GC_finalize_all(void) {
  do {
    HOLD_HEAP_LOCK;
    if (!finalizers_queue_all() && !finalizers_are_due())
      return report_warning("out of memory: some finalizers were not run");
  } while (GC_invoke_finalizers());
}

static GC_await_finalize_proc on_due;
LOCKED_ACCESSORS(GC_await_finalize_proc, await_finalize_proc, on_due)

void libgc_notify_due_finalizers(size_t first) {
  for (size_t i = first; on_due && i < finalizers_count_due(); i++)
    on_due((void *)finalizers_get_due_object(i));
}

static const int link_statuses[] = {[LINK_DONE] = GC_SUCCESS,
                                    [LINK_EXISTED] = GC_DUPLICATE,
                                    [LINK_UNKNOWN] = GC_NOT_FOUND,
                                    [LINK_OUT_OF_MEMORY] = GC_NO_MEMORY};

static void **check_link(void **link) {
  if (!link || (uintptr_t)link % WORD_BYTES)
    report_fatal("a disappearing link must be an aligned word, which %p is not", (void *)link);
  return link;
}

static int add_link(enum link_timing timing, void **link, const void *target) {
  HOLD_HEAP_LOCK;
  if (GC_find_leak) return GC_UNIMPLEMENTED;
  return link_statuses[weak_links_add(timing, check_link(link), target)];
}

static int move_link(enum link_timing timing, void **link, void **new_link) {
  HOLD_HEAP_LOCK;
  return link_statuses[weak_links_move(timing, link, check_link(new_link))];
}

static int remove_link(enum link_timing timing, void **link) {
  HOLD_HEAP_LOCK;
  return weak_links_remove(timing, link) == LINK_DONE;
}

int GC_register_disappearing_link(void **link) {
  void *holder = GC_base(link);
  if (!holder) report_fatal("GC_register_disappearing_link: %p is not in an object", (void *)link);
  return add_link(LINK_BEFORE_FINALIZERS, link, holder);
}

int GC_general_register_disappearing_link(void **link, const void *target) {
  return add_link(LINK_BEFORE_FINALIZERS, link, target);
}

int GC_move_disappearing_link(void **link, void **new_link) {
  return move_link(LINK_BEFORE_FINALIZERS, link, new_link);
}

int GC_unregister_disappearing_link(void **link) {
  return remove_link(LINK_BEFORE_FINALIZERS, link);
}

int GC_register_long_link(void **link, const void *target) {
  return add_link(LINK_AFTER_FINALIZERS, link, target);
}

int GC_move_long_link(void **link, void **new_link) {
  return move_link(LINK_AFTER_FINALIZERS, link, new_link);
}

int GC_unregister_long_link(void **link) {
  return remove_link(LINK_AFTER_FINALIZERS, link);
}
