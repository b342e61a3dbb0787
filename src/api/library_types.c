#include "api/library_types.h"

#include "runtime/embedder.h"

static NOINLINE const tine_type *define_type(struct library_type *type) {
  if (!runtime_start()) return nullptr;
  HOLD_HEAP_LOCK;
  if (type->defined) return type->defined;
  const struct object_type *added = types_add(&type->layout);
  if (added)
    STORE_RELEASE(type->defined, &added->public);
  else
    report_error("out of memory while defining type %s", type->layout.name);
  return type->defined;
}

void *library_type_new(struct library_type *type, size_t count) {
  const tine_type *defined = LOAD_ACQUIRE(type->defined);
  if (UNLIKELY(!defined) && !(defined = define_type(type))) return nullptr;
  return count ? tine_new_array(defined, count) : tine_new(defined);
}
