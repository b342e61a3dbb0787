// The sizes of Ruby's slots. Ruby embeds a string, array or object's fields if they fit one.
#include "ruby/module.h"

// Multiples of the base size, as Ruby's tools expect. An array's embedded length has seven bits,
// which bounds the largest. The list ends with zero.
size_t ruby_slot_sizes[SIZE_COUNT + 1] = {40,  80,  120, 160, 200, 240,
                                          320, 400, 520, 640, 800, MAX_OBJECT_BYTES};

static uint8_t size_indices[MAX_OBJECT_BYTES / WORD_BYTES + 1]; // By the size in words.

void ruby_start_slot_sizes(void) {
  for (size_t index = 0, words = 0; index < SIZE_COUNT; index++)
    while (words <= ruby_slot_sizes[index] / WORD_BYTES) size_indices[words++] = (uint8_t)index;
}

size_t *rb_gc_impl_heap_sizes(void *) {
  return ruby_slot_sizes;
}

bool rb_gc_impl_size_allocatable_p(size_t size_bytes) {
  return size_bytes <= MAX_OBJECT_BYTES;
}

size_t rb_gc_impl_heap_id_for_size(void *, size_t size_bytes) {
  return size_indices[divide_up(size_bytes, WORD_BYTES)];
}

size_t rb_gc_impl_obj_slot_size(VALUE object) {
  return heap.infos[block_from_address(object)].slot_bytes;
}
