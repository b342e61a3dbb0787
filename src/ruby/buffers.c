// The buffers that Ruby's objects own. They count toward collections as external memory.
//
// They come from malloc, because Ruby and its extensions pass some of them to free and
// malloc_usable_size. Any thread may call the exported functions, with or without the GVL.
#include <malloc.h>
#include <stdlib.h>

#include "ruby/module.h"

// A thread publishes its changes in batches, and then checks whether a collection is due.
constexpr ptrdiff_t BATCH_BYTES = 64 * KIB;

static void record_change(ptrdiff_t change_bytes) {
  ruby_unpublished_bytes += change_bytes;
  if (UNLIKELY(ruby_unpublished_bytes < -BATCH_BYTES)) ruby_publish_buffer_changes();
}

// Ruby runs mark and free functions under the heap lock, and they may allocate buffers.
static bool may_enter_collector(void) {
  return LOAD_RELAXED(ruby_collector.is_ready) && !heap_lock_depth && ruby_thread_has_gvl_p();
}

struct buffer_request {
  size_t size_bytes;
  bool is_resize, has_room;
};

static void collect_for_buffer(void *context) {
  struct buffer_request *request = context;
  ruby_apply_stress();
  // As on Ruby's own GC, resizing a buffer starts no ordinary collection.
  if (!request->is_resize) {
    if (maintenance_is_due()) maintenance_run(false);
    scheduler_collect_if_due(0); // A large request would call for a major collection in one pause.
  }
  request->has_room = ruby_make_room(request->size_bytes);
}

static NOINLINE bool prepare_buffer_slowly(size_t size_bytes, bool is_resize) {
  ruby_publish_buffer_changes();
  struct buffer_request request = {size_bytes, is_resize, true};
  if (may_enter_collector())
    ruby_call_collector(nullptr, TRIGGER_MALLOC, collect_for_buffer, &request);
  return request.has_room;
}

// Collects if that is due. False if max-heap leaves no room for the buffer.
ALWAYS_INLINE bool prepare_buffer(size_t size_bytes, bool is_resize) {
  return LIKELY(size_bytes < (size_t)BATCH_BYTES &&
                ruby_unpublished_bytes + (ptrdiff_t)size_bytes < BATCH_BYTES &&
                !LOAD_RELAXED(ruby_collector.is_stressed)) ||
         prepare_buffer_slowly(size_bytes, is_resize);
}

static void collect_after_failure(void *) {
  scheduler_collect_full(CAUSE_OUT_OF_MEMORY, false);
  maintenance_decommit_on_request(true);
}

// After malloc has failed. Returns whether to try again.
static NOINLINE bool release_memory(void) {
  if (!may_enter_collector()) return false;
  ruby_call_collector(nullptr, TRIGGER_MALLOC, collect_after_failure, nullptr);
  return true;
}

static void *record_buffer(void *buffer) {
  ruby_unpublished_bytes += (ptrdiff_t)malloc_usable_size(buffer);
  return buffer;
}

void *rb_gc_impl_malloc(void *, size_t size_bytes) {
  if (!prepare_buffer(size_bytes, false)) return nullptr;
  void *buffer = malloc(size_bytes);
  if (UNLIKELY(!buffer) && release_memory()) buffer = malloc(size_bytes);
  return record_buffer(buffer);
}

void *rb_gc_impl_calloc(void *, size_t size_bytes) {
  if (!prepare_buffer(size_bytes, false)) return nullptr;
  void *buffer = calloc(1, size_bytes);
  if (UNLIKELY(!buffer) && release_memory()) buffer = calloc(1, size_bytes);
  return record_buffer(buffer);
}

void *rb_gc_impl_realloc(void *objspace, void *buffer, size_t size_bytes, size_t) {
  if (!buffer) return rb_gc_impl_malloc(objspace, size_bytes);
  size_bytes = max_size(size_bytes, 1); // realloc would free the buffer and return null.
  size_t old_size_bytes = malloc_usable_size(buffer);
  if (size_bytes > old_size_bytes && !prepare_buffer(size_bytes - old_size_bytes, true))
    return nullptr;
  void *resized = realloc(buffer, size_bytes);
  if (UNLIKELY(!resized) && release_memory()) resized = realloc(buffer, size_bytes);
  if (resized) record_change((ptrdiff_t)(malloc_usable_size(resized) - old_size_bytes));
  return resized;
}

void rb_gc_impl_free(void *, void *buffer, size_t) {
  record_change(-(ptrdiff_t)malloc_usable_size(buffer));
  free(buffer);
}

void rb_gc_impl_adjust_memory_usage(void *, ssize_t change_bytes) {
  record_change(change_bytes);
}
