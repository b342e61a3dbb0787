// Iterating over the heap, and Ruby's questions about one object.
//
// A walk holds no lock and keeps only an address, so its callback may allocate, collect or raise.
#include "ruby/module.h"

uintptr_t ruby_get_heap_end(void) {
  return block_get_address(LOAD_ACQUIRE(heap.block_count));
}

VALUE ruby_find_object(uintptr_t address, uintptr_t end) {
  while ((address = cooperative_find_object(address, end)) && get_builtin_type(address) == T_NONE)
    address++;
  return address;
}

void rb_gc_impl_each_objects(void *, int (*visit)(void *, void *, size_t, void *), void *context) {
  uintptr_t end = ruby_get_heap_end();
  for (VALUE object = heap.base; (object = ruby_find_object(object + 1, end));) {
    size_t slot_bytes = rb_gc_impl_obj_slot_size(object);
    if (visit((void *)object, (char *)object + slot_bytes, slot_bytes, context)) return;
  }
}

// ObjectSpace.count_objects counts free slots too, by their flags.
void rb_gc_impl_each_object(void *, void (*visit)(VALUE, void *), void *context) {
  static const struct ruby_object free_slot;
  HOLD_VM_LOCK;
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span) {
    for (size_t slot = 0; slot < heap.spans[span].slot_count; slot++) {
      VALUE object = object_from_slot(span, slot).address;
      visit(rb_gc_impl_garbage_object_p(nullptr, object) ? (VALUE)&free_slot : object, context);
    }
  }
}

bool rb_gc_impl_pointer_to_heap_p(void *, const void *pointer) {
  return pointer && object_find_slot((uintptr_t)pointer).address == (uintptr_t)pointer;
}

bool rb_gc_impl_garbage_object_p(void *, VALUE value) {
  if (!heap_contains(value)) return false;
  struct object object = object_find(value);
  return object.address != value || get_builtin_type(value) == T_NONE ||
         (!ruby_collector.visitor && object_is_unmarked(object));
}

// For ObjectSpace.dump.
size_t rb_gc_impl_obj_flags(void *, VALUE object, ID *flags, size_t capacity) {
  size_t count = 0;
  if (count < capacity && !remembered_set_is_unbarriered(object))
    flags[count++] = rb_intern("wb_protected");
  if (count < capacity && address_is_old(object)) flags[count++] = rb_intern("old");
  return count;
}
