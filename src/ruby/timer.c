// The collector's CPU time, as GC.total_time and GC.stat report it.
#include "ruby/module.h"

static struct {
  bool is_unmeasured, is_marking;
  uint64_t start_ns; // Of the thread's CPU time. Zero while the timer is stopped.
  uint64_t total_ns, marking_ns;
} timer;

void ruby_start_timer(void) {
  if (!timer.start_ns && !timer.is_unmeasured) timer.start_ns = clock_read_thread_cpu_ns();
}

void ruby_stop_timer(void) {
  uint64_t elapsed_ns = timer.start_ns ? clock_read_thread_cpu_ns() - timer.start_ns : 0;
  timer.total_ns += elapsed_ns;
  if (timer.is_marking) timer.marking_ns += elapsed_ns;
  timer.start_ns = 0;
  timer.is_marking = false;
}

void ruby_record_marking_slice(void) {
  timer.is_marking = true;
}

void rb_gc_impl_set_measure_total_time(void *, VALUE is_enabled) {
  timer.is_unmeasured = !is_truthy(is_enabled);
}

bool rb_gc_impl_get_measure_total_time(void *) {
  return !timer.is_unmeasured;
}

unsigned long long rb_gc_impl_get_total_time(void *) {
  return timer.total_ns;
}

void ruby_record_pause_time(const struct event *event) {
  uint64_t previous_total_ns = timer.total_ns;
  timer.is_marking = false;
  ruby_stop_timer();
  ruby_start_timer();
  double sweeping_share = (double)event->phase_ns[PHASE_SWEEP] / (double)event->duration_ns;
  timer.marking_ns +=
      (uint64_t)((double)(timer.total_ns - previous_total_ns) * (1 - sweeping_share));
}

uint64_t ruby_get_marking_ns(void) {
  return timer.marking_ns;
}
