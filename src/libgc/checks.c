// Checked pointer arithmetic and stores.
#include "libgc/adapter.h"

static void report_different_objects(void *first, void *second) {
  report_fatal("GC_same_obj: %p and %p are not in the same object", first, second);
}

static void report_invalid_displacement(void *address) {
  report_fatal("GC_is_valid_displacement: %p would not keep its object alive", address);
}

static void report_invisible_address(void *address) {
  report_fatal("GC_is_visible: the collector would not see a pointer stored at %p", address);
}

void (*GC_same_obj_print_proc)(void *, void *) = report_different_objects;
void (*GC_is_valid_displacement_print_proc)(void *) = report_invalid_displacement;
void (*GC_is_visible_print_proc)(void *) = report_invisible_address;

void *GC_same_obj(void *first, void *second) {
  struct object object = object_find_slot((uintptr_t)first);
  if (object.address ? (uintptr_t)second - object.address >= object.size_bytes : !!GC_base(second))
    GC_same_obj_print_proc(first, second);
  return first;
}

void *GC_is_valid_displacement(void *address) {
  uintptr_t start = (uintptr_t)GC_base(address);
  if (start ? !interior_is_valid_in_heap((uintptr_t)address - start) : GC_is_heap_ptr(address))
    GC_is_valid_displacement_print_proc(address);
  return address;
}

// Any aligned word outside the heap may be on some thread's stack. libgc, when it is built for
// threads, does not look at an object's layout either.
void *GC_is_visible(void *address) {
  if ((uintptr_t)address % WORD_BYTES) GC_is_visible_print_proc(address);
  return address;
}

void *GC_pre_incr(void **pointer, ptrdiff_t step_bytes) {
  return *pointer = GC_is_valid_displacement(GC_same_obj((char *)*pointer + step_bytes, *pointer));
}

void *GC_post_incr(void **pointer, ptrdiff_t step_bytes) {
  void *before = *pointer;
  GC_pre_incr(pointer, step_bytes);
  return before;
}

void GC_ptr_store_and_dirty(void *slot, const void *value) {
  *(const void **)slot = value;
}

void GC_debug_ptr_store_and_dirty(void *slot, const void *value) {
  GC_ptr_store_and_dirty(GC_is_visible(slot), GC_is_valid_displacement((void *)value));
}

// Writes are found without the client's help.
void GC_end_stubborn_change(const void *) {}

void GC_change_stubborn(const void *object) ALIAS_OF(GC_end_stubborn_change);
void GC_debug_change_stubborn(const void *object) ALIAS_OF(GC_end_stubborn_change);

void GC_debug_end_stubborn_change(const void *object) {
  if (!GC_base((void *)object)) report_fatal("%s: %p is not in an object", __func__, object);
}

// Passing the word keeps it in a register up to the call, which is its only purpose.
void GC_noop1(GC_word) {}
