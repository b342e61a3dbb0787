// The hooks of the collector's pauses, and Ruby's ways to request or prevent them.
#include "ruby/module.h"

constexpr size_t INITIAL_HEAP_BYTES = 6 * MIB; // Spares the collections while Ruby starts.
constexpr size_t NURSERY_WITHOUT_MAJORS_BYTES = 8 * MIB;
constexpr size_t MIN_REQUESTED_DECOMMIT_BYTES = 16 * MIB;

static bool has_ended_marking; // In this pause.

static bool may_collect(void) {
  return ruby_collector.is_ready && ruby_collector.trigger != TRIGGER_NONE &&
         (!ruby_collector.is_disabled || ruby_collector.trigger == TRIGGER_METHOD);
}

static void begin_marking_slice(void) {
  ruby_begin_collecting();
  ruby_record_marking_slice();
}

static void begin_pause(void) {
  ruby_begin_collecting();
  has_ended_marking = false;
  if (!ruby_is_dumping) rb_gc_event_hook(Qfalse, RUBY_INTERNAL_EVENT_GC_START);
}

static void end_marking(const struct trace *trace) {
  ruby_clear_weak_references(trace);
  if (!has_ended_marking) rb_gc_event_hook(Qfalse, RUBY_INTERNAL_EVENT_GC_END_MARK);
  has_ended_marking = true;
}

static void handle_event(const struct event *event) {
  if (event_is_old_collection(event) && event->cause != CAUSE_OUT_OF_MEMORY)
    ruby_close_reserve_if_unused();
  if (event->kind != EVENT_PAUSE || event->collection == COLLECTION_NONE) return;
  ruby_record_collection(event);
  rb_gc_event_hook(Qfalse, RUBY_INTERNAL_EVENT_GC_END_SWEEP);
}

static void configure_collector(void) {
  if (!settings_is_explicit("initial-heap") && !settings.max_heap_bytes)
    settings.initial_heap_bytes = INITIAL_HEAP_BYTES;
  // Every Ruby object has a barrier or is always rescanned, so the kernel has nothing to track.
  settings.kernel_tracking = false;
}

struct embedder_hooks embedder = {.is_cooperative = true,
                                  .configure = configure_collector,
                                  .may_collect = may_collect,
                                  .stop_threads = begin_marking_slice,
                                  .before_pause = begin_pause,
                                  .remove_dead = end_marking,
                                  .before_resume = ruby_report_buffers};

void ruby_start_collector(void) {
  ruby_collector.shared_mutator = require_memory(cooperative_add_mutator());
  if (!roots_add_tracer("Ruby VM", ruby_trace_roots, nullptr)) require_memory(nullptr);
  static struct event_listener listener = {.on_event = handle_event};
  events_listen(&listener);
}

// ---- Requests

static void collect_minor(void *) {
  scheduler_collect_minor(CAUSE_REQUEST);
}

// GC.start must raise GC.count, and a cycle begins without a pause.
static void begin_major(void *) {
  scheduler_begin_major(CAUSE_REQUEST);
  if (scheduler_is_in_cycle()) scheduler_collect_minor(CAUSE_REQUEST);
}

static void collect_major(void *) {
  scheduler_collect_full(CAUSE_REQUEST, false);
  size_t free_bytes = saturating_subtract(heap.resident_bytes, heap.used_bytes);
  maintenance_decommit_on_request(free_bytes >=
                                  max_size(MIN_REQUESTED_DECOMMIT_BYTES, heap.used_bytes));
  ruby_trim_buffers(false);
}

void rb_gc_impl_start(void *, bool is_major, bool marks_at_once, bool, bool) {
  ruby_call_collector(nullptr, TRIGGER_METHOD,
                      !is_major       ? collect_minor
                      : marks_at_once ? collect_major
                                      : begin_major,
                      nullptr);
  ruby_run_finalizers();
}

void rb_gc_impl_gc_enable(void *) {
  STORE_RELAXED(ruby_collector.is_disabled, false);
}

void rb_gc_impl_gc_disable(void *, bool finishes_sweep) {
  if (finishes_sweep) ruby_end_cycle(false);
  STORE_RELAXED(ruby_collector.is_disabled, true);
}

bool rb_gc_impl_gc_enabled_p(void *) {
  return !LOAD_RELAXED(ruby_collector.is_disabled);
}

// ---- GC.config

// The policy starts no major collection below initial-heap.
static void forbid_majors(void *context) {
  static size_t initial_heap_bytes, young_bytes;
  bool is_forbidden = *(bool *)context;
  if (is_forbidden == ruby_collector.forbids_majors) return;
  ruby_collector.forbids_majors = is_forbidden;
  if (is_forbidden) {
    scheduler_end_cycle(true);
    initial_heap_bytes = settings.initial_heap_bytes;
    young_bytes = settings.young_bytes;
    settings.initial_heap_bytes = heap_get_limit_bytes();
    if (!young_bytes && settings.generational) settings.young_bytes = NURSERY_WITHOUT_MAJORS_BYTES;
  } else {
    settings.initial_heap_bytes = initial_heap_bytes;
    settings.young_bytes = young_bytes;
  }
  scheduler_update();
}

VALUE rb_gc_impl_config_get(void *) {
  VALUE hash = rb_hash_new();
  rb_hash_aset(hash, make_symbol("rgengc_allow_full_mark"),
               make_boolean(!ruby_collector.forbids_majors));
  return hash;
}

void rb_gc_impl_config_set(void *, VALUE hash) {
  if (is_immediate(hash) || get_builtin_type(hash) != T_HASH)
    rb_raise(rb_eArgError, "expected keyword arguments");
  VALUE allows_majors = rb_hash_lookup2(hash, make_symbol("rgengc_allow_full_mark"), Qundef);
  if (allows_majors != Qundef)
    ruby_call_collector(nullptr, TRIGGER_NONE, forbid_majors, &(bool){!is_truthy(allows_majors)});
}
