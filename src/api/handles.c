// tine.h: exact roots, handles, pins, identity hashes and coroutine stacks.
#include "api/library_types.h"
#include "runtime/embedder.h"

// As a permanent object with a barrier, a handle needs nothing that the heap does not have already.
static struct library_type handle_type = {
    .layout = {.name = "tine_handle",
               .size_bytes = sizeof(tine_handle),
               .references = (const size_t[]){offsetof(tine_handle, target)},
               .reference_count = 1,
               .flags = TINE_TYPE_PERMANENT}};

tine_handle *tine_new_handle(void *target) {
  tine_handle *handle = library_type_new(&handle_type, 0);
  if (handle) tine_handle_set(handle, target);
  return handle;
}

void tine_free_handle(tine_handle *handle) {
  tine_free(handle);
}

bool tine_add_root_slot(void *slot) {
  if (!slot || (uintptr_t)slot % WORD_BYTES || heap_contains((uintptr_t)slot))
    return report_error("a root slot must be an aligned word outside the heap");
  HOLD_HEAP_LOCK;
  return pins_add_slot((uintptr_t)slot) || report_error("out of memory while adding roots");
}

void tine_remove_root_slot(void *slot) {
  HOLD_HEAP_LOCK;
  pins_remove_slot((uintptr_t)slot);
}

bool tine_pin(const void *object) {
  if (!runtime_attach_thread()) return false;
  HOLD_HEAP_LOCK;
  uintptr_t start = object_find((uintptr_t)object).address;
  if (!start) return report_error("%p is not in an object, so it cannot be pinned", object);
  object_record_weak_referent(start); // Or tine_free would pass the pin to the slot's next object.
  return pins_add(start) || report_error("out of memory while pinning an object");
}

bool tine_unpin(const void *object) {
  HOLD_HEAP_LOCK;
  return pins_remove(object_find((uintptr_t)object).address) ||
         report_error("%p is not in a pinned object", object);
}

uint32_t tine_identity_hash(const void *object) {
  runtime_attach_thread();
  return identity_get_hash((uintptr_t)object);
}

tine_stack *tine_add_stack(void *start, size_t size_bytes) {
  struct range range = {(uintptr_t)start, (uintptr_t)start + size_bytes};
  if (!start || range.end <= range.start || heap_contains(range.start)) {
    report_error("%zu bytes at %p is not a range of memory outside the heap", size_bytes, start);
    return nullptr;
  }
  if (!runtime_attach_thread()) return nullptr;
  HOLD_HEAP_LOCK;
  return coroutines_add(range);
}

void tine_remove_stack(tine_stack *stack) {
  HOLD_HEAP_LOCK;
  if (stack) coroutines_remove(stack);
}

void tine_switch_stack(tine_stack *from, void (*switch_away)(void *), void *argument) {
  runtime_attach_thread();
  coroutines_switch(from, switch_away, argument);
}
