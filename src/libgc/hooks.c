// The hooks that the collector calls.
#include "libgc/hooks.h"

#include "libgc/messages.h"

static void configure(void) {
  GC_least_plausible_heap_addr = (void *)heap_get_address_range().start;
  GC_greatest_plausible_heap_addr = (void *)heap_get_address_range().end;
  libgc_redirect_messages();
  libgc_read_environment();
  libgc_apply_variables();
  struct thread *thread = runtime_attach_thread();
  if (thread) libgc_set_registered(true);
  if (!thread || !thread_is_main(thread)) return;
  if (!GC_stackbottom) GC_stackbottom = (char *)thread_get_stack_end(thread);
  thread_bind_stack_end(thread, (const uintptr_t *)&GC_stackbottom);
}

static bool may_collect(void) {
  return !GC_dont_gc;
}

static void handle_due_finalizers(void) {
  static GC_word notified_collection;
  GC_word collection = LOAD_RELAXED(GC_gc_no);
  if (!GC_finalize_on_demand) return finalizer_calls_run_automatically(BACKOFF_ATTEMPTS);
  GC_finalizer_notifier_proc notifier = GC_finalizer_notifier;
  if (notifier &&
      __atomic_exchange_n(&notified_collection, collection, __ATOMIC_RELAXED) != collection)
    notifier();
}

static void *handle_out_of_memory(size_t size_bytes) {
  libgc_start();
  report_warning("%s", report_get_last_error());
  return GC_oom_fn(size_bytes);
}

struct embedder_hooks embedder = {.uses_public_signal = true,
                                  .on_thread_start = libgc_start_thread,
                                  .on_thread_finish = libgc_finish_thread,
                                  .configure = configure,
                                  .may_collect = may_collect,
                                  .defers_collection = libgc_defers_collection,
                                  .before_pause = libgc_before_pause,
                                  .push_roots = libgc_push_roots,
                                  .after_marking = libgc_after_marking,
                                  .before_resume = libgc_before_resume,
                                  .after_pause = libgc_after_pause,
                                  .remove_dead = libgc_remove_dead_toggle_references,
                                  .after_refill = libgc_notify_heap_size,
                                  .finalizers_due = handle_due_finalizers,
                                  .out_of_memory = handle_out_of_memory};
