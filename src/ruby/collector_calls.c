// Calling the collector from a Ruby thread: the locks, the stop of other Ractors, and GC.stress.
#include "ruby/module.h"

// Bits of an Integer given to GC.stress=.
constexpr long STRESS_NO_MAJOR = 1;

struct ruby_collector ruby_collector;

static VALUE stress_mode;

void ruby_begin_collecting(void) {
  if (ruby_collector.is_collecting) return;
  rb_gc_vm_barrier();
  ruby_start_timer();
  STORE_RELAXED(ruby_collector.is_collecting, true);
  rb_gc_event_hook(Qfalse, RUBY_INTERNAL_EVENT_GC_ENTER);
}

static void end_collecting(void) {
  if (ruby_collector.is_collecting) rb_gc_event_hook(Qfalse, RUBY_INTERNAL_EVENT_GC_EXIT);
  STORE_RELAXED(ruby_collector.is_collecting, false);
  ruby_stop_timer();
}

// Ruby scans the stack from this frame up. The setjmp with which it saves the registers scrambles
// the frame pointer, so they are spilled here too.
NOINLINE void ruby_call_collector(struct thread *mutator, enum ruby_trigger trigger,
                                  void (*action)(void *), void *context) {
  __builtin_unwind_init();
  HOLD_VM_LOCK;
  if (heap_lock_depth) return; // An event hook or a C extension's free function has called back in.
  if (ruby_collector.is_ready) rb_gc_save_machine_context();
  ruby_collector.trigger = trigger;
  struct thread *previous_mutator =
      cooperative_enter(mutator ? mutator : ruby_collector.shared_mutator);
  if (scheduler_is_in_cycle()) ruby_start_timer();
  ruby_report_buffers();
  action(context);
  ruby_report_buffers();
  ruby_trim_buffers_if_due();
  end_collecting();
  ruby_collector.trigger = TRIGGER_NONE;
  cooperative_leave(previous_mutator);
}

bool rb_gc_impl_during_gc_p(void *) {
  return LOAD_RELAXED(ruby_collector.is_collecting);
}

static void end_cycle(void *abandons_marking) {
  scheduler_end_cycle(*(bool *)abandons_marking);
}

void ruby_end_cycle(bool abandons_marking) {
  ruby_call_collector(nullptr, TRIGGER_NONE, end_cycle, &abandons_marking);
}

// ---- GC.stress

void rb_gc_impl_stress_set(void *, VALUE mode) {
  // The mode is not a root, so any other object reads back as true.
  STORE_RELAXED(stress_mode, is_immediate(mode) ? mode : Qtrue);
  STORE_RELAXED(ruby_collector.is_stressed, is_truthy(mode));
}

VALUE rb_gc_impl_stress_get(void *) {
  return LOAD_RELAXED(stress_mode);
}

void ruby_apply_stress(void) {
  if (!ruby_collector.is_stressed) return;
  if (ruby_collector.forbids_majors ||
      (is_fixnum(stress_mode) && get_fixnum_value(stress_mode) & STRESS_NO_MAJOR))
    scheduler_collect_minor(CAUSE_STRESS);
  else
    scheduler_collect_full(CAUSE_STRESS, false);
}
