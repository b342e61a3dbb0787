// tine.h: allocating, resizing and freeing, and the barrier's larger forms.
#include <stdckdint.h>

#include "runtime/embedder.h"

static void *check_allocation(void *object, size_t size_bytes) {
  return LIKELY(object) ? object : allocate_failed(size_bytes);
}

static NOINLINE void *allocate_builtin_or_fail(enum builtin_type type, size_t size_bytes) {
  return check_allocation(
      runtime_attach_thread() ? allocate(type_get_builtin(type), size_bytes) : nullptr, size_bytes);
}

void *tine_malloc(size_t size_bytes) {
  return allocate_untyped(TYPE_WORDS, size_bytes, 0, allocate_builtin_or_fail);
}

void *tine_malloc_data(size_t size_bytes) {
  return allocate_untyped(TYPE_BYTES, size_bytes, 0, allocate_builtin_or_fail);
}

void *tine_new_slowly(const tine_type *type, size_t count) {
  if (UNLIKELY(count && !type->element_bytes)) {
    report_error("%s has no elements, so there are no arrays of it", tine_type_name(type));
    return nullptr;
  }
  size_t size_bytes;
  if (ckd_mul(&size_bytes, count, type->element_bytes) ||
      ckd_add(&size_bytes, size_bytes, type->size_bytes))
    size_bytes = SIZE_MAX;
  return check_allocation(allocate(type_from_public(type), size_bytes), size_bytes);
}

static struct object require_object(const void *start, const char *caller) {
  struct object object = object_find((uintptr_t)start);
  if (UNLIKELY(object.address != (uintptr_t)start))
    report_fatal("%s: %p is not the start of an allocated object", caller, start);
  return object;
}

void *tine_realloc(void *object, size_t size_bytes) {
  if (!object) return tine_malloc(size_bytes);
  struct object old = require_object(object, __func__);
  const struct object_type *type = object_get_type(old);
  if (!type->public.element_bytes || size_bytes < type->public.size_bytes) {
    report_error("a %s object cannot be resized to %zu bytes", type->name, size_bytes);
    return nullptr;
  }
  return check_allocation(allocate_resized(old, size_bytes, size_bytes), size_bytes);
}

void tine_free(void *object) {
  if (object && !allocate_free((uintptr_t)object)) require_object(object, __func__);
}

void *tine_object_start(const void *address) {
  return (void *)object_find((uintptr_t)address).address;
}

size_t tine_object_size(const void *object) {
  return object_get_slot_bytes((uintptr_t)object);
}

void tine_on_out_of_memory(tine_out_of_memory_fn handler) {
  embedder.out_of_memory = handler;
}

void tine_copy(void *destination, const void *source, size_t size_bytes) {
  copy_with_barrier(destination, source, size_bytes);
}

void tine_written(const void *object) {
  object_mark_dirty((uintptr_t)object);
}
