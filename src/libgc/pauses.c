// Each pause is a collection to libgc's clients, and tells them of the same steps.
#include "libgc/annotation.h"
#include "libgc/hooks.h"

GC_word GC_gc_no;

static GC_start_callback_proc on_start;
static GC_on_collection_event_proc on_event;
static GC_on_thread_event_proc on_thread_event;
static size_t finalizers_due_before;
static bool has_marking_ended; // In the current pause.

LOCKED_ACCESSORS(GC_start_callback_proc, start_callback, on_start)
LOCKED_ACCESSORS(GC_on_collection_event_proc, on_collection_event, on_event)
LOCKED_ACCESSORS(GC_on_thread_event_proc, on_thread_event, on_thread_event)

GC_word GC_get_gc_no(void) {
  return LOAD_RELAXED(GC_gc_no);
}

static void notify(GC_EventType event) {
  if (on_event) on_event(event);
}

static void notify_for_thread(pthread_t handle, void *event) {
  on_thread_event(*(const GC_EventType *)event, (void *)handle);
}

static void notify_for_stopped_threads(GC_EventType event) {
  if (on_thread_event) threads_each_stopped(notify_for_thread, &event);
}

void libgc_before_pause(void) {
  heap_lock_wait_for_handoffs(); // See GC_call_with_alloc_lock.
  libgc_apply_variables();
  notify(GC_EVENT_START);
  if (on_start) on_start();
  libgc_update_toggle_references();
  has_marking_ended = false;
  finalizers_due_before = finalizers_count_due();
  notify(GC_EVENT_PRE_STOP_WORLD);
}

void libgc_push_roots(void) {
  notify_for_stopped_threads(GC_EVENT_THREAD_SUSPENDED);
  notify(GC_EVENT_POST_STOP_WORLD);
  notify(GC_EVENT_MARK_START);
  libgc_push_toggle_references();
  libgc_push_corrected_stacks();
  libgc_call_roots_hook();
}

void libgc_after_marking(tine_visitor *visitor) {
  has_marking_ended = true;
  STORE_RELAXED(GC_gc_no, GC_gc_no + 1);
  libgc_clear_client_marks();
  libgc_set_late_mark_visitor(visitor);
  notify(GC_EVENT_MARK_END);
  libgc_set_late_mark_visitor(nullptr);
}

void libgc_before_resume(void) {
  if (!has_marking_ended) libgc_after_marking(nullptr);
  libgc_clear_client_marks();
  notify(GC_EVENT_PRE_START_WORLD);
  notify_for_stopped_threads(GC_EVENT_THREAD_UNSUSPENDED);
}

// Sweeping is over by now, but clients expect its events while the program runs.
void libgc_after_pause(void) {
  libgc_record_collection();
  notify(GC_EVENT_POST_START_WORLD);
  notify(GC_EVENT_RECLAIM_START);
  libgc_notify_due_finalizers(finalizers_due_before);
  libgc_notify_heap_size();
  notify(GC_EVENT_RECLAIM_END);
  notify(GC_EVENT_END);
  annotation_abort_on_fault();
}
