// Allocating objects. Each Ractor has a cache, which holds a mutator's allocators.
#include <stdio.h>
#include <stdlib.h>

#include "ruby/module.h"

static const struct object_type *slot_types[SIZE_COUNT];

struct ractor_cache {
  struct {
    struct allocator *allocator;
    uint64_t allocated_count; // Other Ractors read it without a lock.
  } sizes[SIZE_COUNT];
  struct thread *mutator; // Null until the first allocation.
  struct ractor_cache *next;
  bool is_in_use;
};

// Ruby creates and frees caches where the VM lock cannot be taken. So the list only grows, by
// compare-and-swap, and a freed cache waits for another Ractor.
static struct ractor_cache *caches;

void ruby_define_types(void) {
  for (size_t index = 0; index < SIZE_COUNT; index++) {
    char name[32];
    snprintf(name, sizeof name, "Ruby slot of %zu", ruby_slot_sizes[index]);
    slot_types[index] = require_memory(cooperative_define_type(
        name, ruby_slot_sizes[index], ruby_trace_object, ruby_free_dead_objects));
  }
}

void *rb_gc_impl_ractor_cache_alloc(void *, void *) {
  for (struct ractor_cache *cache = LOAD_ACQUIRE(caches); cache; cache = cache->next)
    if (!__atomic_exchange_n(&cache->is_in_use, true, __ATOMIC_ACQUIRE)) return cache;
  static struct allocator empty_allocator;
  struct ractor_cache *cache = require_memory(calloc(1, sizeof *cache));
  for (size_t index = 0; index < SIZE_COUNT; index++)
    cache->sizes[index].allocator = &empty_allocator;
  cache->is_in_use = true;
  cache->next = LOAD_RELAXED(caches);
  while (!__atomic_compare_exchange_n(&caches, &cache->next, cache, true, __ATOMIC_RELEASE,
                                      __ATOMIC_RELAXED))
    continue;
  return cache;
}

void rb_gc_impl_ractor_cache_free(void *, void *cache) {
  STORE_RELEASE(((struct ractor_cache *)cache)->is_in_use, false);
}

uint64_t ruby_count_allocated_objects(size_t size_index) {
  uint64_t count = 0;
  for (struct ractor_cache *cache = LOAD_ACQUIRE(caches); cache; cache = cache->next)
    count += LOAD_RELAXED(cache->sizes[size_index].allocated_count);
  return count;
}

static void attach_mutator(void *context) {
  struct ractor_cache *cache = context;
  cache->mutator = require_memory(cooperative_add_mutator());
  for (size_t index = 0; index < SIZE_COUNT; index++)
    cache->sizes[index].allocator = cooperative_get_allocator(cache->mutator, slot_types[index]);
}

struct slot_request {
  size_t size_index;
  void *slot;
};

static void allocate_slot(void *context) {
  struct slot_request *request = context;
  const struct object_type *type = slot_types[request->size_index];
  size_t size_bytes = ruby_slot_sizes[request->size_index];
  ruby_apply_stress();
  if (!ruby_make_room(size_bytes) || (request->slot = allocate(type, size_bytes))) return;
  if (!rb_memerror_reentered()) return ruby_open_reserve(size_bytes);
  // Ruby exits if it cannot allocate the NoMemoryError itself.
  uint64_t max_heap_bytes = settings.max_heap_bytes;
  settings.max_heap_bytes = 0;
  request->slot = allocate(type, size_bytes);
  settings.max_heap_bytes = max_heap_bytes;
}

static NOINLINE void *allocate_slot_with_lock(struct ractor_cache *cache, size_t size_index) {
  if (!cache->mutator) ruby_call_collector(nullptr, TRIGGER_NONE, attach_mutator, cache);
  if (heap_lock_depth) rb_bug("an object was allocated during garbage collection");
  struct slot_request request = {size_index, nullptr};
  ruby_call_collector(cache->mutator, TRIGGER_NEWOBJ, allocate_slot, &request);
  if (!request.slot) rb_memerror();
  return request.slot;
}

ALWAYS_INLINE VALUE initialize_object(struct ractor_cache *cache, size_t size_index, void *slot,
                                      struct ruby_object fields) {
  uint64_t *count = &cache->sizes[size_index].allocated_count;
  STORE_RELAXED(*count, *count + 1);
  *(struct ruby_object *)slot = fields;
  return (VALUE)slot;
}

// It has the same parameters as its caller so that the fast path needs no stack frame.
static NOINLINE VALUE allocate_object_slowly(void *, void *context, VALUE klass, VALUE flags,
                                             VALUE word0, VALUE word1, VALUE word2,
                                             bool has_barrier, size_t size_bytes) {
  struct ractor_cache *cache = context;
  size_t size_index = rb_gc_impl_heap_id_for_size(nullptr, size_bytes);
  struct allocator *allocator = cache->sizes[size_index].allocator;
  bool has_slot = !LOAD_RELAXED(ruby_collector.is_stressed) && cache->mutator &&
                  (allocator->cursor.next != allocator->cursor.limit ||
                   cooperative_advance_allocator(cache->mutator, allocator));
  void *slot = has_slot ? allocator_bump(allocator) : allocate_slot_with_lock(cache, size_index);
  VALUE object = initialize_object(cache, size_index, slot,
                                   (struct ruby_object){flags, klass, {word0, word1, word2}});
  if (!has_barrier) remembered_set_add_unbarriered(object);
  return object;
}

VALUE rb_gc_impl_new_obj(void *objspace, void *cache, VALUE klass, VALUE flags, VALUE word0,
                         VALUE word1, VALUE word2, bool has_barrier, size_t size_bytes) {
  size_t size_index = rb_gc_impl_heap_id_for_size(objspace, size_bytes);
  struct allocator *allocator = ((struct ractor_cache *)cache)->sizes[size_index].allocator;
  if (UNLIKELY(allocator->cursor.next == allocator->cursor.limit || !has_barrier ||
               LOAD_RELAXED(ruby_collector.is_stressed)))
    return allocate_object_slowly(objspace, cache, klass, flags, word0, word1, word2, has_barrier,
                                  size_bytes);
  return initialize_object(cache, size_index, allocator_bump(allocator),
                           (struct ruby_object){flags, klass, {word0, word1, word2}});
}
