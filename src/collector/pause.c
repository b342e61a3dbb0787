#include "collector/pause.h"

#include "heap/dirty_pages.h"
#include "mutator/world.h"
#include "platform/clock.h"
#include "platform/pinned_memory.h"
#include "platform/sandbox.h"
#include "platform/tools.h"
#include "support/settings.h"
#include "trace/background_marker.h"
#include "trace/marking.h"
#include "trace/roots.h"
#include "trace/worker_pool.h"
#include "weak/disclaim.h"
#include "weak/finalizers.h"

struct verifier_hooks verifier_hooks;

static bool running;

bool pause_is_running(void) {
  return LOAD_RELAXED(running); // Only a hint without the heap lock.
}

void pause_end_phase(struct pause *pause, enum pause_phase phase) {
  uint64_t now_ns = clock_now_ns();
  pause->event.phase_ns[phase] += now_ns - pause->phase_start_ns;
  pause->phase_start_ns = now_ns;
}

static uint64_t read_cpu_ns(void) {
  return clock_read_thread_cpu_ns() + worker_pool_get_cpu_ns();
}

void pause_measure(struct pause *pause) {
  pause->event.duration_ns = max_size(pause->phase_start_ns - pause->event.start_ns, 1);
  pause->cpu_ns = read_cpu_ns() - pause->start_cpu_ns;
}

void pause_set_write_tracking(bool tracks_writes) {
  if (tracks_writes)
    dirty_pages_rearm(threads_count_attached() + worker_pool_count_helpers() +
                      background_marker_count_threads());
  else
    dirty_pages_stop_tracking();
  if (settings.verify) verifier_hooks.hash_pages();
}

// A signal stack outside the thread's own is also handled, more slowly, as an unknown stack.
static void find_own_signal_stack(void) {
  if (sandbox_get_level() == SANDBOX_NONE) current_thread->signal_stack = os_get_signal_stack();
}

static void run_with_world_stopped(void *context) {
  struct pause *pause = context;
  struct event *event = &pause->event;
  sandbox_begin_caching();
  find_own_signal_stack();
  tools_declare_defined(block_get_range(0, heap.block_count));
  heap.collection_count++;
  pause->dirty_old_bytes = heap.dirty_old_bytes;
  heap.dirty_old_bytes = 0;
  bool drops_runs = event->collection != COLLECTION_NONE; // A look may come from a signal handler.
  EACH_THREAD(thread)
    allocators_withdraw(&thread->allocators,
                        drops_runs && (thread == current_thread || thread->blocked));
  event->before_bytes = heap.used_bytes;
  roots_collect_from_embedder();
  pause_end_phase(pause, PHASE_STOP);

  pause->work(pause);

  if (settings.verify) verifier_hooks.check_tables();
  ASSERT_SLOW(spans_match_accounting());
  event->after_bytes = heap.used_bytes;
  event->marker_threads = marking_take_thread_count();
  EACH_THREAD(thread) allocators_restore(&thread->allocators);
  if (event->collection != COLLECTION_NONE) pause_set_write_tracking(pause->tracks_writes);
  if (embedder.before_resume) embedder.before_resume();
  worker_pool_dismiss();
  sandbox_end_caching();
  world_resume();
}

static void *run_with_context_saved(void *pause) {
  world_stop_and_run(run_with_world_stopped, pause);
  return nullptr;
}

void pause_run(struct pause *pause) {
  ASSERT(current_thread && !running);
  STORE_RELAXED(running, true);
  int cancel_state; // Hooks may reach a cancellation point.
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  if (embedder.before_pause) embedder.before_pause();
  struct event *event = &pause->event;
  event->kind = EVENT_PAUSE;
  pause->start_cpu_ns = read_cpu_ns();
  event->start_ns = pause->phase_start_ns = clock_now_ns();
  background_marker_park();
  worker_pool_start(pause->worker_count > 1 ? pause->worker_count - 1 : 0, marking_help);
  STORE_RELAXED(world_probes_threads,
                pinned_memory_needs_thread_probes() && dirty_pages_can_track());
  thread_call_with_context_saved(run_with_context_saved, pause);
  worker_pool_join();
  background_marker_resume();
  pause_end_phase(pause, PHASE_RESUME);
  pause_measure(pause);
  pause->on_resumed(pause);
  finalizers_warn_of_cycles();
  pause->disclaimed_bytes = disclaim_run_callbacks();
  if (embedder.after_pause) embedder.after_pause();
  pthread_setcancelstate(cancel_state, nullptr);
  STORE_RELAXED(running, false);
}
