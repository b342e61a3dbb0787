// How much memory Ruby's buffers take, and returning malloc's surplus to the kernel.
#include <malloc.h>

#include "ruby/module.h"

constexpr uint64_t TRIM_WINDOW_NS = SECOND_NS;
constexpr size_t MIN_TRIM_BYTES = 4 * MIB;

THREAD_LOCAL ptrdiff_t ruby_unpublished_bytes;
static ptrdiff_t published_bytes; // Atomic. It may be negative, since some frees have no malloc.

// Guarded by the heap lock.
static struct {
  ptrdiff_t reported_bytes;
  size_t untrimmed_peak_bytes, window_peak_bytes;
  uint64_t window_end_ns;
} usage;

void ruby_publish_buffer_changes(void) {
  __atomic_add_fetch(&published_bytes, ruby_unpublished_bytes, __ATOMIC_RELAXED);
  ruby_unpublished_bytes = 0;
}

size_t ruby_get_buffer_bytes(void) {
  ptrdiff_t size_bytes = LOAD_RELAXED(published_bytes) + ruby_unpublished_bytes;
  return size_bytes > 0 ? (size_t)size_bytes : 0;
}

void ruby_report_buffers(void) {
  ruby_publish_buffer_changes();
  ptrdiff_t size_bytes = LOAD_RELAXED(published_bytes);
  scheduler_report_external(size_bytes - usage.reported_bytes);
  usage.reported_bytes = size_bytes;
  usage.window_peak_bytes = max_size(usage.window_peak_bytes, ruby_get_buffer_bytes());
  usage.untrimmed_peak_bytes = max_size(usage.untrimmed_peak_bytes, usage.window_peak_bytes);
}

static void trim_to(size_t needed_bytes, bool is_forced) {
  if (!is_forced && saturating_subtract(usage.untrimmed_peak_bytes, needed_bytes) <
                        max_size(MIN_TRIM_BYTES, needed_bytes / 2))
    return;
#ifdef __GLIBC__
  ruby_start_timer();
  malloc_trim(0);
#endif
  usage.untrimmed_peak_bytes = usage.window_peak_bytes = needed_bytes;
}

void ruby_trim_buffers(bool is_forced) {
  trim_to(ruby_get_buffer_bytes(), is_forced);
}

void ruby_trim_buffers_if_due(void) {
  uint64_t now_ns = clock_read_coarse_ns();
  if (now_ns < usage.window_end_ns) return;
  trim_to(usage.window_peak_bytes, false);
  usage.window_peak_bytes = ruby_get_buffer_bytes();
  usage.window_end_ns = now_ns + TRIM_WINDOW_NS;
}
