#include "runtime/cooperative.h"

#include "runtime/scheduler/maintenance.h"
#include "support/settings.h"
#include "trace/remembered_set.h"
#include "weak/liveness.h"

struct object_type *cooperative_define_type(const char *name, size_t size_bytes,
                                            tine_trace_fn trace, deaths_fn on_deaths) {
  ASSERT(embedder.is_cooperative && size_bytes <= MAX_SLOT_BYTES);
  if (!remembered_set_start()) return nullptr;
  struct object_type *type =
      type_define(&(tine_layout){.name = name, .size_bytes = size_bytes, .trace = trace}, nullptr);
  if (type) type->on_deaths = on_deaths;
  return type;
}

struct thread *cooperative_add_mutator(void) {
  struct vector allocators = {};
  if (!vector_reserve(&allocators, types.allocator_count * sizeof(struct allocator)))
    return nullptr;
  allocators.count = allocators.capacity_bytes / sizeof(struct allocator);
  struct thread *mutator = thread_add_unbound();
  if (mutator)
    mutator->allocators.allocators = allocators;
  else
    vector_free(&allocators);
  return mutator;
}

static void bind_mutator(struct thread *mutator) {
  current_thread = mutator;
  mutator ? thread_publish_cursors() : thread_hide_cursors();
}

struct thread *cooperative_enter(struct thread *mutator) {
  struct thread *previous_mutator = current_thread;
  bind_mutator(mutator);
  lock_heap();
  return previous_mutator;
}

void cooperative_leave(struct thread *previous_mutator) {
  unlock_heap();
  bind_mutator(previous_mutator);
}

bool cooperative_advance_allocator(struct thread *mutator, struct allocator *allocator) {
  if (UNLIKELY(settings.sample_allocations)) return false;
  if (allocator->claimed) return allocator_next_run(&mutator->allocators, allocator), true;
  return !maintenance_is_due() && allocator_advance(&mutator->allocators, allocator);
}

uintptr_t cooperative_find_object(uintptr_t address, uintptr_t end) {
  while (address < end) {
    struct object object = object_find_slot(address);
    if (object.address == address && object_has(object, BITMAP_ALLOCATED) &&
        !object_is_unmarked(object))
      return address;
    address = object.address ? object.address + object.size_bytes
                             : block_get_address(block_from_address(address) + 1);
  }
  return 0;
}
