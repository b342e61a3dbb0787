// Allocating, resizing and freeing, and asking about an address.
#include <errno.h>

#include "libgc/kinds.h"

void *libgc_allocate(const struct object_type *type, size_t size_bytes) {
  // What is never collected needs no byte to keep it alive.
  bool is_exact = type->permanent && libgc_is_small(size_bytes);
  void *object = allocate(type, is_exact ? size_bytes : libgc_pad_size(size_bytes));
  return LIKELY(object) ? object : allocate_failed(size_bytes);
}

// Starting comes first, since it decides the padding.
static NOINLINE void *allocate_builtin_or_fail(enum builtin_type type, size_t size_bytes) {
  if (UNLIKELY(!thread_is_attached())) libgc_start();
  return libgc_allocate(type_get_builtin(type), size_bytes);
}

void *GC_malloc(size_t size_bytes) {
  return allocate_untyped(TYPE_WORDS, size_bytes, libgc_extra_bytes, allocate_builtin_or_fail);
}

void *GC_malloc_atomic(size_t size_bytes) {
  return allocate_untyped(TYPE_BYTES, size_bytes, libgc_extra_bytes, allocate_builtin_or_fail);
}

// A pointer into any page of an object counts here, which is allowed and safer.
void *GC_malloc_ignore_off_page(size_t size_bytes) ALIAS_OF(GC_malloc);
void *GC_malloc_atomic_ignore_off_page(size_t size_bytes) ALIAS_OF(GC_malloc_atomic);
void *GC_malloc_stubborn(size_t size_bytes) ALIAS_OF(GC_malloc);

void *GC_malloc_uncollectable(size_t size_bytes) {
  return allocate_builtin_or_fail(TYPE_PERMANENT_WORDS, size_bytes);
}

void *GC_malloc_atomic_uncollectable(size_t size_bytes) {
  return allocate_builtin_or_fail(TYPE_PERMANENT_BYTES, size_bytes);
}

void *GC_generic_malloc(size_t size_bytes, int kind) {
  return libgc_allocate(libgc_get_kind_type(kind), size_bytes);
}

void *GC_malloc_kind(size_t size_bytes, int kind) ALIAS_OF(GC_generic_malloc);
void *GC_malloc_kind_global(size_t size_bytes, int kind) ALIAS_OF(GC_generic_malloc);
void *GC_generic_malloc_ignore_off_page(size_t size_bytes, int kind) ALIAS_OF(GC_generic_malloc);
void *GC_generic_or_special_malloc(size_t size_bytes, int kind) ALIAS_OF(GC_generic_malloc);

// In libgc, too, only the kind decides whether the object is collected.
void *GC_generic_malloc_uncollectable(size_t size_bytes, int kind) ALIAS_OF(GC_generic_malloc);

// The result is the first multiple of `alignment` in a new object of `total_bytes`.
static void *allocate_displaced(size_t alignment, size_t total_bytes) {
  uintptr_t start = (uintptr_t)GC_malloc(total_bytes), aligned = round_up(start, alignment);
  HOLD_HEAP_LOCK;
  interior_allow_offset(aligned - start);
  __asm__ volatile("" : : "r"(start)); // Until its displacement is valid.
  return (void *)aligned;
}

// Spans start on a block, so slots whose size is a multiple of the alignment are aligned.
void *GC_memalign(size_t alignment, size_t size_bytes) {
  if (alignment <= GRANULE_BYTES) return GC_malloc(size_bytes);
  if (size_bytes > SIZE_MAX / 4 || alignment > SIZE_MAX / 4) return allocate_failed(size_bytes);
  libgc_start();
  if (alignment & (alignment - 1)) return allocate_displaced(alignment, size_bytes + alignment);
  if (alignment > BLOCK_BYTES)
    return allocate_displaced(alignment, max_size(size_bytes, MAX_SLOT_BYTES) + alignment);
  size_t slot_bytes = round_up(max_size(libgc_pad_size(size_bytes), 1), alignment);
  return GC_malloc(slot_bytes - libgc_extra_bytes);
}

int GC_posix_memalign(void **result, size_t alignment, size_t size_bytes) {
  if (alignment < WORD_BYTES || alignment & (alignment - 1)) return EINVAL;
  void *object = GC_memalign(alignment, size_bytes);
  if (object) *result = object;
  return object ? 0 : ENOMEM;
}

// A small size already includes any padding, and its failure is left to the caller to handle.
void GC_generic_malloc_many(size_t size_bytes, int kind, void **result) {
  const struct object_type *type = libgc_get_kind_type(kind);
  if (UNLIKELY(!libgc_is_small(size_bytes))) {
    void *object = libgc_allocate(type, size_bytes);
    if (object) GC_NEXT(object) = nullptr;
    *result = object;
  } else if (UNLIKELY(!allocate_list(type, max_size(size_bytes, WORD_BYTES), result))) {
    allocate_record_failure(size_bytes);
    report_warning("%s", report_get_last_error());
  }
}

void *GC_malloc_many(size_t size_bytes) {
  libgc_start();
  void *list;
  size_bytes = min_size(size_bytes, SIZE_MAX - GRANULE_BYTES) + libgc_extra_bytes;
  GC_generic_malloc_many(round_up(size_bytes, GRANULE_BYTES), GC_I_NORMAL, &list);
  return list;
}

void GC_free(void *start) {
  // libgc lets an object that it has already collected be freed again.
  allocate_free((uintptr_t)start);
}

// `old` points inside `object`, as a result of GC_memalign may. The collector frees the original.
static void *resize_displaced(void *old, struct object object, size_t size_bytes) {
  void *resized = libgc_allocate(object_get_type(object), size_bytes);
  size_t old_bytes = object.address + object.size_bytes - (uintptr_t)old;
  return resized ? memcpy(resized, old, min_size(size_bytes, old_bytes)) : nullptr;
}

void *GC_realloc(void *old, size_t size_bytes) {
  if (!old) return GC_malloc(size_bytes);
  if (!size_bytes) return GC_free(old), nullptr;
  struct object object = object_find_slot((uintptr_t)old);
  if (!object.address) report_fatal("GC_realloc: %p is not in an object", old);
  if (object.address != (uintptr_t)old) return resize_displaced(old, object, size_bytes);
  void *resized = allocate_resized(object, size_bytes, libgc_pad_size(size_bytes));
  return LIKELY(resized) ? resized : allocate_failed(size_bytes);
}

char *GC_strndup(const char *text, size_t max_length) {
  size_t length = strnlen(text, max_length);
  char *copy = GC_malloc_atomic(length + 1);
  if (copy) *(char *)mempcpy(copy, text, length) = '\0';
  return copy;
}

char *GC_strdup(const char *text) {
  return text ? GC_strndup(text, strlen(text)) : nullptr;
}

void *GC_base(void *address) {
  return (void *)object_find_slot((uintptr_t)address).address;
}

size_t GC_size(const void *start) {
  return object_get_slot_bytes((uintptr_t)start);
}

int GC_is_heap_ptr(const void *address) {
  return address_is_in_span((uintptr_t)address);
}

void GC_register_displacement(size_t offset) {
  if (offset > MAX_NAMED_OFFSET) report_fatal("GC_register_displacement: %zu is too large", offset);
  HOLD_HEAP_LOCK;
  interior_allow_offset(offset);
}
