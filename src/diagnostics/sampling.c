#include "diagnostics/sampling.h"

#include <errno.h>

#include "mutator/heap_lock.h"
#include "platform/clock.h"
#include "platform/memory.h"
#include "support/table.h"
#include "weak/side_table.h"

constexpr int MAX_FRAMES = 8; // The collector's own among them.
constexpr int FILTER_BITS = 18;
constexpr int MAX_SHIFT_SLOTS = 32;
// The interval grows while sampling takes more than 1 / OVERHEAD_DIVISOR of a thread's time.
constexpr int OVERHEAD_DIVISOR = 100;
constexpr int MAX_INTERVAL_FACTOR = 256;
constexpr uint64_t TIME_ALLOWANCE_NS = 2 * MILLISECOND_NS;

// Keyed by a hash of the frames. Sites are never removed, so their indices last.
struct site {
  struct table_entry entry;
  void *frames[MAX_FRAMES]; // Innermost first, and then zeros.
  uint64_t allocated_bytes;
};

// Keyed by its object; its flags are the index of its site. It is promoted once the object is old.
struct sample {
  struct table_entry entry;
  uint64_t weight_bytes;
};

static struct table sites = TABLE_OF(struct site), samples = TABLE_OF(struct sample);
uint8_t *sampling_filter;

static THREAD_LOCAL struct {
  uint64_t gap_bytes; // The mean of the gap that led to the next threshold.
  uint64_t random;
  uint64_t budget_end_ns; // When the samples so far will be within the overhead budget.
} sampler;

static void remove_dead_samples(const struct trace *trace);
static void forward_addresses(forward_fn forward);

static uint64_t get_random_below(uint64_t limit) {
  sampler.random = sampler.random * 6364136223846793005 + 1442695040888963407;
  return (uint64_t)((unsigned __int128)sampler.random * limit >> 64);
}

static uint8_t *get_filter_counter(uintptr_t object) {
  return &LOAD_ACQUIRE(sampling_filter)[object * 0x9e3779b97f4a7c15 >> (64 - FILTER_BITS)];
}

// A count that has reached its maximum stays there.
static void filter_change(uintptr_t object, int change) {
  uint8_t *count = get_filter_counter(object);
  if (*count != UINT8_MAX) STORE_RELAXED(*count, (uint8_t)(*count + change));
}

static struct site *find_site(void *const frames[MAX_FRAMES]) {
  uintptr_t hash = checksum_add(CHECKSUM_SEED, frames, MAX_FRAMES * sizeof *frames);
  struct site *site = table_find(&sites, hash);
  while (site && memcmp(site->frames, frames, sizeof site->frames) != 0)
    site = table_find_next(&sites, site);
  if (!site && (site = table_add(&sites, hash))) memcpy(site->frames, frames, sizeof site->frames);
  return site;
}

static void record_sample(uintptr_t object, void *const frames[MAX_FRAMES], uint64_t weight_bytes) {
  if (!sampling_filter) STORE_RELEASE(sampling_filter, (uint8_t *)mapping_create(1 << FILTER_BITS));
  struct site *site = sampling_filter ? find_site(frames) : nullptr;
  if (!site) return;
  side_table = (struct side_table_hooks){remove_dead_samples, sampling_remove, forward_addresses};
  site->allocated_bytes += weight_bytes;
  struct sample *sample = table_find(&samples, object); // It may have grown where it lies.
  if (!sample && (sample = table_add(&samples, object))) filter_change(object, 1);
  if (!sample) return;
  sample->entry.flags = (uint32_t)(site - (struct site *)table_get_entry(&sites, 0));
  sample->weight_bytes += weight_bytes;
}

// Only the first object of a run is ever sampled. Were all runs of one length, only one of two
// alternating sites might ever be sampled, so this shortens the run by a few slots.
static void shift_next_run(struct object object) {
  const struct pool *pool = heap.spans[object.span].pool;
  struct allocator *allocator = pool->slot_bytes ? get_own_allocator(pool->allocator) : nullptr;
  if (!allocator) return;
  tine_cursor *cursor = &allocator->cursor;
  size_t left = (size_t)(cursor->limit - cursor->next) / pool->slot_bytes;
  for (size_t count = get_random_below(min_size(left, MAX_SHIFT_SLOTS) + 1); count; count--) {
    cursor->limit -= pool->slot_bytes;
    current_thread->allocators.allocated_bytes -= pool->slot_bytes;
    span_free_slots(slot_group_from_object(object_find_slot((uintptr_t)cursor->limit)));
  }
}

// Advances the threshold past `allocated_bytes`, and returns the weight of the thresholds crossed.
static uint64_t advance_threshold(uint64_t allocated_bytes, uint64_t next_gap_bytes) {
  uint64_t whole_gaps = (allocated_bytes - current_thread->next_sample_bytes) / next_gap_bytes;
  uint64_t weight_bytes = sampler.gap_bytes + whole_gaps * next_gap_bytes;
  current_thread->next_sample_bytes += whole_gaps * next_gap_bytes;
  sampler.gap_bytes = next_gap_bytes;
  for (;; weight_bytes += next_gap_bytes) {
    current_thread->next_sample_bytes += next_gap_bytes / 2 + get_random_below(next_gap_bytes) + 1;
    if (current_thread->next_sample_bytes > allocated_bytes) return weight_bytes;
  }
}

static uint64_t choose_gap_bytes(uint64_t start_ns) {
  uint64_t now_ns = clock_now_ns(), allowance_ns = TIME_ALLOWANCE_NS * OVERHEAD_DIVISOR;
  // One slow sample, such as the first, which loads the unwinder, must not spend it all.
  uint64_t cost_ns = min_size(now_ns - start_ns, TIME_ALLOWANCE_NS / 32);
  sampler.budget_end_ns = max_size(sampler.budget_end_ns, now_ns) + cost_ns * OVERHEAD_DIVISOR;
  size_t doublings =
      saturating_subtract(sampler.budget_end_ns - now_ns, allowance_ns) / (allowance_ns / 8);
  return settings.sample_interval_bytes *
         min_size(1ULL << min_size(doublings, 63), MAX_INTERVAL_FACTOR);
}

// The unwinder may take the loader's lock, so it runs before the heap lock is taken.
static NOINLINE void take_sample(uintptr_t address) {
  int saved_errno = errno;
  uint64_t start_ns = clock_now_ns();
  void *frames[MAX_FRAMES] = {0};
  if (backtrace) backtrace(frames, MAX_FRAMES);
  HOLD_HEAP_LOCK;
  struct object object = object_find_slot(address);
  // A pause may have lowered the count meanwhile, by taking back unused slots.
  uint64_t allocated_bytes =
      max_size(current_thread->allocators.allocated_bytes, current_thread->next_sample_bytes);
  bool is_always_sampled =
      object.size_bytes > 2 * sampler.gap_bytes && !table_find(&samples, address);
  // What was allocated while sampling was off does not count.
  uint64_t max_weight_bytes = object.size_bytes + 2 * sampler.gap_bytes + MAX_SLOT_BYTES;
  uint64_t weight_bytes =
      min_size(advance_threshold(allocated_bytes, choose_gap_bytes(start_ns)), max_weight_bytes);
  record_sample(address, frames, is_always_sampled ? object.size_bytes : weight_bytes);
  shift_next_run(object);
  errno = saved_errno;
}

void *sampling_check_threshold(void *object) {
  if (heap_lock_depth) return object;
  uint64_t allocated_bytes = current_thread->allocators.allocated_bytes;
  if (!current_thread->next_sample_bytes) {
    sampler.random = clock_now_ns();
    sampler.gap_bytes = settings.sample_interval_bytes;
    current_thread->next_sample_bytes =
        saturating_subtract(allocated_bytes, object_find_slot((uintptr_t)object).size_bytes) +
        get_random_below(sampler.gap_bytes) + 1;
  }
  if (allocated_bytes >= current_thread->next_sample_bytes) take_sample((uintptr_t)object);
  return object;
}

static void remove_sample(struct table_entry *sample) {
  filter_change(sample->key, -1);
  table_remove(&samples, sample);
}

void sampling_remove(uintptr_t object) {
  if (!LOAD_RELAXED(*get_filter_counter(object))) return;
  HOLD_HEAP_LOCK;
  struct table_entry *sample = table_find(&samples, object);
  if (sample) remove_sample(sample);
}

static void remove_dead_samples(const struct trace *trace) {
  for (size_t i = trace->is_young ? samples.old_count : 0; i < table_count(&samples);) {
    struct table_entry *sample = table_get_entry(&samples, i);
    if (trace_found_dead(trace, sample->key))
      remove_sample(sample);
    else if (i++ >= samples.old_count && address_is_old(sample->key))
      table_promote(&samples, sample);
  }
}

static void forward_addresses(forward_fn forward) {
  for (size_t i = 0; i < table_count(&samples); i++) {
    struct table_entry *sample = table_get_entry(&samples, i);
    uintptr_t moved = forward(sample->key);
    if (moved == sample->key) continue;
    filter_change(sample->key, -1);
    filter_change(moved, 1);
    table_rekey(&samples, sample, moved);
  }
}

void sampling_dump(struct dump_stream *stream, enum side_bitmap members) {
  for (size_t i = 0; i < table_count(&sites); i++) {
    const struct site *site = table_get_entry(&sites, i);
    dump_number(stream, max_size(site->allocated_bytes, 1));
    for (size_t frame = 0; frame < MAX_FRAMES && site->frames[frame]; frame++)
      dump_number(stream, (uintptr_t)site->frames[frame]);
    dump_number(stream, DUMP_LIST_END);
  }
  dump_number(stream, DUMP_LIST_END);
  for (size_t i = 0; i < table_count(&samples); i++) {
    const struct sample *sample = table_get_entry(&samples, i);
    struct object object = object_find_slot(sample->entry.key);
    if (object.address != sample->entry.key || !object_has(object, members)) continue;
    dump_number(stream, object.address);
    dump_number(stream, sample->entry.flags);
    dump_number(stream, sample->weight_bytes);
  }
  dump_number(stream, DUMP_LIST_END);
}
