// The debugging forms of allocation and finalization.
#include <stdlib.h>

#include "libgc/annotation.h"
#include "libgc/kinds.h"

size_t GC_debug_header_size = sizeof(struct annotation);

size_t GC_get_debug_header_size(void) {
  return sizeof(struct annotation);
}

void GC_debug_register_displacement(size_t offset) {
  GC_register_displacement(offset);
  GC_register_displacement(offset + sizeof(struct annotation));
}

// Zeroed substitutes for the two pointer-free kinds, indexed by whether they are permanent.
static const struct object_type *data_types[2];

static void start_debugging(void) {
  libgc_start();
  HOLD_HEAP_LOCK;
  if (data_types[0]) return;
  GC_debug_register_displacement(0);
  annotation_start();
  tine_layout layout = {
      .name = "permanent data", .element_bytes = 1, .flags = KIND_FLAGS | TINE_TYPE_PERMANENT};
  data_types[1] = libgc_define_type(layout);
  layout.name = "data", layout.flags = KIND_FLAGS;
  STORE_RELEASE(data_types[0], libgc_define_type(layout));
}

void *GC_debug_generic_or_special_malloc(size_t size_bytes, int kind, const char *file, int line) {
  if (UNLIKELY(!LOAD_ACQUIRE(data_types[0]))) start_debugging();
  const struct object_type *type = libgc_get_kind_type(kind);
  size_t total_bytes =
      min_size(size_bytes, SIZE_MAX - ANNOTATION_EXTRA_BYTES) + ANNOTATION_EXTRA_BYTES;
  void *start = libgc_allocate(type->zeroed ? type : data_types[type->permanent], total_bytes);
  return start ? annotation_write(start, size_bytes, file, line) : nullptr;
}

#define ALLOCATOR(name, kind)                                                                      \
  void *name(size_t size_bytes, const char *file, int line) {                                      \
    return GC_debug_generic_or_special_malloc(size_bytes, kind, file, line);                       \
  }

ALLOCATOR(GC_debug_malloc, GC_I_NORMAL)
ALLOCATOR(GC_debug_malloc_ignore_off_page, GC_I_NORMAL)
ALLOCATOR(GC_debug_malloc_stubborn, GC_I_NORMAL)
ALLOCATOR(GC_debug_malloc_atomic, GC_I_PTRFREE)
ALLOCATOR(GC_debug_malloc_atomic_ignore_off_page, GC_I_PTRFREE)
ALLOCATOR(GC_debug_malloc_uncollectable, KIND_UNCOLLECTABLE)
ALLOCATOR(GC_debug_malloc_atomic_uncollectable, KIND_ATOMIC_UNCOLLECTABLE)

void *GC_debug_malloc_replacement(size_t size_bytes) {
  return GC_debug_malloc(size_bytes, nullptr, 0);
}

char *GC_debug_strndup(const char *text, size_t max_length, const char *file, int line) {
  size_t length = strnlen(text, max_length);
  char *copy = GC_debug_malloc_atomic(length + 1, file, line);
  return copy ? memcpy(copy, text, length) : nullptr;
}

char *GC_debug_strdup(const char *text, const char *file, int line) {
  return text ? GC_debug_strndup(text, strlen(text), file, line) : nullptr;
}

// Null for an object from plain allocation, which the debugging forms accept too.
static struct annotation *find_annotation(void *body, const char *caller) {
  struct object object = object_find_slot((uintptr_t)body);
  if (!object.address) report_fatal("%s: %p is not in an object", caller, body);
  if (object.address == (uintptr_t)body) return nullptr;
  if (object.address + sizeof(struct annotation) != (uintptr_t)body)
    report_fatal("%s: %p is not the start of an object", caller, body);
  struct annotation *annotation = get_annotation(object);
  if (!annotation) report_fatal("%s: the header before %p has been overwritten", caller, body);
  return annotation;
}

// A collectable object is left to the collector, so that a stale pointer finds only the pattern.
void GC_debug_free(void *body) {
  if (!body) return;
  HOLD_HEAP_LOCK;
  struct annotation *annotation = find_annotation(body, __func__);
  if (!annotation) return GC_free(body);
  if (annotation_is_freed(annotation))
    return report_line("%s: %p was freed before", __func__, body);
  annotation_check(annotation);
  annotation_mark_freed(annotation);
  static int delays_free = -1;
  if (delays_free < 0) delays_free = secure_getenv("GC_FINDLEAK_DELAY_FREE") != nullptr;
  bool permanent = object_get_type(object_find_slot((uintptr_t)body))->permanent;
  if (permanent || (GC_find_leak && !delays_free)) GC_free(annotation);
}

void *GC_debug_realloc(void *old, size_t size_bytes, const char *file, int line) {
  if (!old) return GC_debug_malloc(size_bytes, file, line);
  if (!size_bytes) return GC_debug_free(old), nullptr;
  struct annotation *annotation = find_annotation(old, __func__);
  if (!annotation) return GC_realloc(old, size_bytes);
  void *resized = GC_debug_generic_or_special_malloc(
      size_bytes, GC_get_kind_and_size(annotation, nullptr), file, line);
  if (!resized) return nullptr;
  memcpy(resized, old, min_size(size_bytes, annotation->size_bytes));
  GC_debug_free(old);
  return resized;
}

void *GC_debug_realloc_replacement(void *old, size_t size_bytes) {
  return GC_debug_realloc(old, size_bytes, nullptr, 0);
}

// The finalizer is registered on the annotation, so its call goes through this.
static void finalize_body(void *start, void *data) {
  const struct GC_finalizer_closure *closure = data;
  closure->proc(GC_USR_PTR_FROM_BASE(start), closure->cd);
}

static void set_finalizer(typeof(GC_register_finalizer) *registrar, void *body,
                          struct GC_finalizer_closure finalizer,
                          GC_finalization_proc *previous_function, void **previous_data) {
  void *start = GC_base(body);
  struct GC_finalizer_closure previous = {0};
  if (GC_find_leak) return;
  if (finalizer.proc && start && start != body) {
    struct GC_finalizer_closure *closure = GC_malloc(sizeof *closure);
    if (!closure) return;
    *closure = finalizer;
    finalizer = (struct GC_finalizer_closure){finalize_body, closure};
  }
  registrar(start, finalizer.proc, finalizer.cd, &previous.proc, &previous.cd);
  if (previous.proc == finalize_body) previous = *(struct GC_finalizer_closure *)previous.cd;
  if (previous_function) *previous_function = previous.proc;
  if (previous_data) *previous_data = previous.cd;
}

#define REGISTRAR(name)                                                                            \
  void GC_debug_##name(void *body, GC_finalization_proc function, void *data,                      \
                       GC_finalization_proc *previous_function, void **previous_data) {            \
    set_finalizer(GC_##name, body, (struct GC_finalizer_closure){function, data},                  \
                  previous_function, previous_data);                                               \
  }

REGISTRAR(register_finalizer)
REGISTRAR(register_finalizer_ignore_self)
REGISTRAR(register_finalizer_no_order)
REGISTRAR(register_finalizer_unreachable)
