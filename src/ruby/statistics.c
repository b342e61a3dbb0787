// GC.stat, GC.stat_heap and GC.latest_gc_info.
//
// The keys are those of the default GC that have a meaning here. A page is one of tine's blocks.
#include "ruby/module.h"

constexpr size_t ALL_SIZES = SIZE_MAX;

static size_t minor_count, major_count;
static struct {
  VALUE major_reason, trigger;
  bool was_swept_at_once;
} latest = {Qnil, Qnil, false};

// A collection may not intern a symbol, since that allocates.
static struct {
  VALUE triggers[TRIGGER_METHOD + 1], force, oldgen, nofree, none, marking, sweeping;
} symbols;

size_t rb_gc_impl_gc_count(void *) {
  return minor_count + major_count;
}

static VALUE get_major_reason(enum collection_cause cause) {
  if (cause == CAUSE_OUT_OF_MEMORY) return symbols.nofree;
  return cause == CAUSE_REQUEST || cause == CAUSE_PREFORK || cause == CAUSE_STRESS ? symbols.force
                                                                                   : symbols.oldgen;
}

// The pause that ends an incremental cycle's marking counts as the major collection.
void ruby_record_collection(const struct event *event) {
  bool is_major = event->collection != COLLECTION_MINOR || event->finished_cycle;
  ++*(is_major ? &major_count : &minor_count);
  latest = (typeof(latest)){is_major ? get_major_reason(event->cause) : Qnil,
                            symbols.triggers[ruby_collector.trigger], !event->finished_cycle};
  ruby_record_profile(event, latest.major_reason, latest.trigger);
  ruby_record_pause_time(event);
}

// ---- Each getter takes the index of a slot size, or ALL_SIZES.

static size_t sum_over_sizes(uint64_t (*count)(size_t), size_t size_index) {
  size_t total = 0;
  for (size_t index = 0; index < SIZE_COUNT; index++)
    if (size_index == ALL_SIZES || size_index == index) total += count(index);
  return total;
}

static size_t count_allocated(size_t size_index) {
  return sum_over_sizes(ruby_count_allocated_objects, size_index);
}

static size_t count_freed(size_t size_index) {
  return sum_over_sizes(ruby_count_freed_objects, size_index);
}

static size_t count_live(size_t size_index) {
  return saturating_subtract(count_allocated(size_index), count_freed(size_index));
}

struct span_totals {
  size_t page_count, slot_count;
};

static struct span_totals sum_spans(size_t size_index) {
  struct span_totals totals = {};
  HOLD_VM_LOCK;
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span) {
    if (size_index != ALL_SIZES && heap.infos[span].slot_bytes != ruby_slot_sizes[size_index])
      continue;
    totals.page_count += heap.spans[span].block_count;
    totals.slot_count += heap.spans[span].slot_count;
  }
  return totals;
}

static size_t count_pages(size_t size_index) {
  return size_index == ALL_SIZES ? heap.span_bytes / BLOCK_BYTES : sum_spans(size_index).page_count;
}

static size_t count_slots(size_t size_index) {
  return sum_spans(size_index).slot_count;
}

static size_t count_free_slots(size_t size_index) {
  return saturating_subtract(count_slots(size_index), count_live(size_index));
}

static size_t count_old_objects(size_t) {
  size_t count = 0;
  HOLD_VM_LOCK;
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span) {
    if (!heap.spans[span].has_old) continue;
    count += heap.spans[span].slot_count - heap.spans[span].free_slots;
    if (bit_test(heap.blocks[BLOCKS_YOUNG_SPAN], span))
      count -= bits_count(span_get_bitmap(BITMAP_YOUNG, span), 0, heap.spans[span].slot_count);
  }
  return count;
}

// How many of the smallest objects would bring the heap to its target size.
static size_t count_allocatable_slots(size_t) {
  HOLD_VM_LOCK;
  return saturating_subtract(scheduler_get_metrics().target_bytes, heap.span_bytes) /
         ruby_slot_sizes[0];
}

#define DEFINE_GETTER(name, expression)                                                            \
  static size_t name([[maybe_unused]] size_t size_index) {                                         \
    return expression;                                                                             \
  }
DEFINE_GETTER(count_collections, minor_count + major_count)
DEFINE_GETTER(count_minors, minor_count)
DEFINE_GETTER(count_majors, major_count)
DEFINE_GETTER(get_total_ms, rb_gc_impl_get_total_time(nullptr) / MILLISECOND_NS)
DEFINE_GETTER(get_marking_ms, ruby_get_marking_ns() / MILLISECOND_NS)
DEFINE_GETTER(get_sweeping_ms,
              (rb_gc_impl_get_total_time(nullptr) - ruby_get_marking_ns()) / MILLISECOND_NS)
DEFINE_GETTER(count_empty_pages, heap.idle_bytes / BLOCK_BYTES)
DEFINE_GETTER(count_unbarriered, remembered_set_count_unbarriered())
DEFINE_GETTER(get_buffer_bytes, ruby_get_buffer_bytes())
DEFINE_GETTER(get_resident_bytes, heap.resident_bytes)
DEFINE_GETTER(get_slot_bytes, ruby_slot_sizes[size_index])
DEFINE_GETTER(get_zero, 0) // No object moves, and a dead object's slot is freed at once.

static size_t get_latest_major_reason(size_t) {
  return latest.major_reason;
}

static size_t get_trigger(size_t) {
  return latest.trigger;
}

static size_t get_immediate_sweep(size_t) {
  return make_boolean(latest.was_swept_at_once);
}

static size_t get_state(size_t) {
  HOLD_VM_LOCK;
  return !scheduler_is_in_cycle()    ? symbols.none
         : liveness_is_marking_old() ? symbols.marking
                                     : symbols.sweeping;
}

// A server that forbids automatic major collections polls this, to run them between requests.
static size_t get_needed_major_reason(size_t) {
  HOLD_VM_LOCK;
  struct scheduler_metrics metrics = scheduler_get_metrics();
  constexpr size_t default_growth_percent = 200; // As for the old objects of Ruby's own GC.
  size_t growth_percent =
      settings.growth_percent ? settings.growth_percent : default_growth_percent;
  bool is_needed = metrics.tenured_bytes > (metrics.live_bytes + MIB) / 100 * growth_percent;
  return ruby_collector.forbids_majors && is_needed ? symbols.oldgen : Qnil;
}

// ---- Each list of keys ends with an empty one.

struct key {
  const char *name;
  size_t (*get_value)(size_t size_index);
  VALUE symbol;
};

#define KEY(key_name, getter) {.name = #key_name, .get_value = (getter)}

static struct key stat_keys[] = {KEY(count, count_collections),
                                 KEY(time, get_total_ms),
                                 KEY(marking_time, get_marking_ms),
                                 KEY(sweeping_time, get_sweeping_ms),
                                 KEY(heap_allocated_pages, count_pages),
                                 KEY(heap_empty_pages, count_empty_pages),
                                 KEY(heap_allocatable_slots, count_allocatable_slots),
                                 KEY(heap_available_slots, count_slots),
                                 KEY(heap_live_slots, count_live),
                                 KEY(heap_free_slots, count_free_slots),
                                 KEY(heap_final_slots, get_zero),
                                 KEY(heap_eden_pages, count_pages),
                                 KEY(total_allocated_objects, count_allocated),
                                 KEY(total_freed_objects, count_freed),
                                 KEY(minor_gc_count, count_minors),
                                 KEY(major_gc_count, count_majors),
                                 KEY(compact_count, get_zero),
                                 KEY(total_moved_objects, get_zero),
                                 KEY(remembered_wb_unprotected_objects, count_unbarriered),
                                 KEY(old_objects, count_old_objects),
                                 KEY(heap_resident_bytes, get_resident_bytes),
                                 KEY(malloc_bytes, get_buffer_bytes),
                                 {}};

static struct key heap_keys[] = {
    KEY(slot_size, get_slot_bytes),        KEY(heap_eden_pages, count_pages),
    KEY(heap_eden_slots, count_slots),     KEY(total_allocated_objects, count_allocated),
    KEY(total_freed_objects, count_freed), {}};

// These getters return Ruby values.
static struct key info_keys[] = {KEY(major_by, get_latest_major_reason),
                                 KEY(need_major_by, get_needed_major_reason),
                                 KEY(gc_by, get_trigger),
                                 KEY(immediate_sweep, get_immediate_sweep),
                                 KEY(state, get_state),
                                 {}};

// Returns one key's value, or Qundef for an unknown key; or fills the hash and returns it.
static VALUE read_keys(const struct key *keys, size_t size_index, VALUE hash_or_key) {
  bool is_hash = !is_immediate(hash_or_key) && get_builtin_type(hash_or_key) == T_HASH;
  for (const struct key *key = keys; key->name; key++) {
    if (!is_hash && key->symbol != hash_or_key) continue;
    VALUE value = key->get_value(size_index);
    if (keys != info_keys) value = make_fixnum(value);
    if (!is_hash) return value;
    rb_hash_aset(hash_or_key, key->symbol, value);
  }
  return is_hash ? hash_or_key : Qundef;
}

VALUE rb_gc_impl_stat(void *, VALUE hash_or_key) {
  return read_keys(stat_keys, ALL_SIZES, hash_or_key);
}

VALUE rb_gc_impl_latest_gc_info(void *, VALUE hash_or_key) {
  return read_keys(info_keys, ALL_SIZES, hash_or_key);
}

VALUE rb_gc_impl_stat_heap(void *, VALUE heap_index, VALUE hash_or_key) {
  if (heap_index != Qnil) {
    long index = get_fixnum_value(heap_index);
    if (index < 0 || index >= SIZE_COUNT) rb_raise(rb_eArgError, "size pool index out of range");
    return read_keys(heap_keys, (size_t)index, hash_or_key);
  }
  for (size_t index = 0; index < SIZE_COUNT; index++) {
    VALUE hash = rb_hash_lookup2(hash_or_key, make_fixnum(index), Qnil);
    if (is_immediate(hash) || get_builtin_type(hash) != T_HASH)
      rb_hash_aset(hash_or_key, make_fixnum(index), hash = rb_hash_new());
    read_keys(heap_keys, index, hash);
  }
  return hash_or_key;
}

void ruby_start_statistics(void) {
  struct key *lists[] = {stat_keys, heap_keys, info_keys};
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
    for (struct key *key = lists[i]; key->name; key++) key->symbol = make_symbol(key->name);
  symbols = (typeof(symbols)){
      .triggers = {Qnil, make_symbol("newobj"), make_symbol("malloc"), make_symbol("method")},
      .force = make_symbol("force"),
      .oldgen = make_symbol("oldgen"),
      .nofree = make_symbol("nofree"),
      .none = make_symbol("none"),
      .marking = make_symbol("marking"),
      .sweeping = make_symbol("sweeping")};
}
