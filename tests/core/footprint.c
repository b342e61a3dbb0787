// Memory that must stay bounded under default settings: external buffers, and fragmentation.
#include <sys/mman.h>

#include "support/support.h"

static size_t external_bytes;

static void release_buffer(void *, void *) {
  external_bytes -= MIB;
  tine_report_external(-(ptrdiff_t)MIB);
}

CASE(external_memory_stays_within_the_growth_factor) {
  constexpr size_t buffer_count = 64;
  const size_t heap_bytes = 48 * MIB;
  void **list = nullptr, **wrappers = tine_malloc(buffer_count * sizeof *wrappers);
  for (size_t size_bytes = 0; size_bytes < heap_bytes; size_bytes += 64) {
    void **node = tine_malloc(64);
    *node = list;
    list = node;
  }
  size_t peak_bytes = 0;
  for (size_t i = 0; i < 1500; i++) {
    wrappers[i % buffer_count] = tine_malloc_data(8);
    tine_set_finalizer(wrappers[i % buffer_count], release_buffer, nullptr);
    external_bytes += MIB;
    tine_report_external((ptrdiff_t)MIB);
    if (external_bytes > peak_bytes) peak_bytes = external_bytes;
  }
  assert_in_range(heap_bytes + peak_bytes, 0, (heap_bytes + buffer_count * MIB) * 18 / 10);
  TINE_KEEP_ALIVE(list);
}

CASE(a_fragmented_heap_compacts_by_itself) {
  case_skip_if_sanitized("the case allocates 400 MiB");
  void **kept = nullptr;
  for (size_t word_count = 4; word_count <= 50; word_count += 2) {
    size_t count = 16 * MIB / sizeof(void *) / word_count;
    void **table = new_array(count);
    for (size_t i = 0; i < count; i++) TINE_WRITE(table[i], new_array(word_count));
    for (size_t i = 0; i < count; i += 50) {
      TINE_WRITE(*(void **)table[i], kept);
      kept = table[i];
    }
    TINE_KEEP_ALIVE(table);
  }
  assert_true(get_stats().compactions > 0);
  assert_in_range(get_stats().block_bytes, 0, 100 * MIB);
  TINE_KEEP_ALIVE(kept);
}

enum { SPIKE_COUNT = 12, SPIKE_BYTES = 48 * 1024 * 1024, BUFFER_BYTES = 200 * 1024 };
static atomic_bool are_spikes_over;

// A block that was decommitted while in use would read as zeros.
static void *fill_and_check_buffers(void *) {
  for (unsigned round = 0; !are_spikes_over; round++) {
    char *buffer = memset(tine_malloc_data(BUFFER_BYTES), 1, BUFFER_BYTES);
    if (round % 64 == 0) run_in_child(collect);
    assert_null(memchr(buffer, 0, BUFFER_BYTES));
  }
  return nullptr;
}

CASE(threads_allocate_and_fork_while_another_returns_memory, .environment = "TINE_VERIFY=1") {
  pthread_t thread = start_thread(fill_and_check_buffers, nullptr);
  for (int i = 0; i < SPIKE_COUNT; i++) {
    tine_free(memset(tine_malloc_data(SPIKE_BYTES), 1, SPIKE_BYTES));
    compact();
  }
  are_spikes_over = true;
  join_thread(thread);
  assert_true(get_stats().released_bytes >= (size_t)SPIKE_COUNT / 2 * SPIKE_BYTES);
}

CASE(locked_memory_does_not_count_as_released) {
  case_skip_if_sanitized("the sanitizer ignores mlock");
  case_skip_if_emulated("the emulator ignores a failed madvise");
  enum { OBJECT_BYTES = 1024 * 1024 };
  void *object = memset(tine_malloc_data(OBJECT_BYTES), 1, OBJECT_BYTES);
  if (mlock(object, OBJECT_BYTES) != 0) case_skip("RLIMIT_MEMLOCK is below 1 MiB");
  tine_free(object);
  tine_stats before = get_stats();
  for (int i = 0; i < 3; i++) tine_compact();
  assert_int_equal(get_stats().released_bytes, before.released_bytes);
  assert_int_equal(get_stats().resident_bytes, before.resident_bytes);
}
