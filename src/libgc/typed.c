// Objects and arrays with an exact layout. Each layout becomes one type, however often it is made.
#include <stdckdint.h>
#include <stdio.h>

#include "libgc/kinds.h"

struct bitmap_layout {
  const uint64_t *bits;
  size_t word_count;    // Up to the last word that holds a reference.
  size_t element_words; // Zero unless the layout repeats.
};

// Keyed by a hash of the layout, whose bits are the type's pattern.
struct interned_layout {
  struct table_entry entry;
  const struct object_type *type;
  struct bitmap_layout layout;
};

static struct table interned_layouts = TABLE_OF(struct interned_layout);

static uint64_t get_bitmap_word(struct bitmap_layout layout, size_t index) {
  return layout.bits[index] & make_low_mask(layout.word_count - index * 64);
}

static bool is_same_layout(struct bitmap_layout one, struct bitmap_layout other) {
  if (one.word_count != other.word_count || one.element_words != other.element_words) return false;
  for (size_t i = 0; i * 64 < one.word_count; i++)
    if (get_bitmap_word(one, i) != get_bitmap_word(other, i)) return false;
  return true;
}

// Without memory for the layout, scanning every word is inexact but safe.
static NOINLINE const struct object_type *define_type(struct bitmap_layout requested,
                                                      uintptr_t hash) {
  static struct vector offsets; // Of size_t.
  if (!vector_reserve(&offsets, requested.word_count * sizeof(size_t)))
    return type_get_builtin(TYPE_WORDS);
  size_t count = 0, element_words = requested.element_words;
  for (size_t word = 0; word < requested.word_count; word++)
    if (bit_test(requested.bits, word)) ((size_t *)offsets.items)[count++] = word * WORD_BYTES;
  char name[48];
  snprintf(name, sizeof name, "typed %zu", table_count(&interned_layouts) + 1);
  tine_layout layout = {
      .name = name, .element_bytes = max_size(element_words, 1) * WORD_BYTES, .flags = KIND_FLAGS};
  *(element_words ? &layout.element_references : &layout.references) = offsets.items;
  *(element_words ? &layout.element_reference_count : &layout.reference_count) = count;
  const struct object_type *type = libgc_define_type(layout);
  struct interned_layout *added = table_add(&interned_layouts, hash);
  requested.bits = type->pattern;
  if (added) added->type = type, added->layout = requested;
  return type;
}

static const struct object_type *intern_bitmap_type(const GC_word *bitmap, size_t word_count,
                                                    size_t element_words) {
  struct bitmap_layout requested = {bitmap, bits_find_last(bitmap, word_count, true),
                                    element_words};
  uintptr_t hash = element_words;
  for (size_t i = 0; i * 64 < requested.word_count; i++)
    hash = (hash + get_bitmap_word(requested, i)) * 0x9e3779b97f4a7c15;
  libgc_start();
  HOLD_HEAP_LOCK;
  struct interned_layout *found = table_find(&interned_layouts, hash);
  while (found && !is_same_layout(found->layout, requested))
    found = table_find_next(&interned_layouts, found);
  return found ? found->type : define_type(requested, hash);
}

// The result is a true mark descriptor, so it also serves a kind or a gcj class.
GC_descr GC_make_descriptor(const GC_word *bitmap, size_t word_count) {
  const struct object_type *type = intern_bitmap_type(bitmap, word_count, 0);
  if (type == type_get_builtin(TYPE_WORDS)) return word_count * WORD_BYTES | GC_DS_LENGTH;
  HOLD_HEAP_LOCK;
  if (libgc_typed_procedure == GC_MAX_MARK_PROCS)
    STORE_RELAXED(libgc_typed_procedure, GC_new_proc(nullptr));
  return GC_MAKE_PROC(libgc_typed_procedure, (GC_word)type);
}

static NOINLINE const struct object_type *intern_descriptor_type(GC_descr descriptor) {
  if (descriptor && (descriptor & GC_DS_TAGS) != GC_DS_BITMAP)
    return libgc_get_kind_type(GC_I_NORMAL);
  constexpr int BITMAP_WORDS_DESCRIBED = GC_WORDSZ - GC_DS_TAG_BITS;
  GC_word bitmap = 0;
  for (size_t word = 0; word < BITMAP_WORDS_DESCRIBED; word++)
    bitmap |= (descriptor >> (GC_WORDSZ - 1 - word) & 1) << word;
  return intern_bitmap_type(&bitmap, BITMAP_WORDS_DESCRIBED, 0);
}

static const struct object_type *get_descriptor_type(GC_descr descriptor) {
  const struct object_type *type = libgc_get_described_type(descriptor);
  return LIKELY(type) ? type : intern_descriptor_type(descriptor);
}

void *GC_malloc_explicitly_typed(size_t size_bytes, GC_descr descriptor) {
  return libgc_allocate(get_descriptor_type(descriptor), size_bytes);
}

void *GC_malloc_explicitly_typed_ignore_off_page(size_t size_bytes, GC_descr descriptor)
    ALIAS_OF(GC_malloc_explicitly_typed);

// Programs tend to make many arrays of one type in a row.
static const struct object_type *get_array_type(const struct object_type *element, size_t words) {
  static THREAD_LOCAL const struct object_type *last_element, *last_array;
  if (element != last_element || last_array->public.element_bytes != words * WORD_BYTES)
    last_array = intern_bitmap_type(element->pattern, min_size(element->fixed_words, words), words);
  last_element = element;
  return last_array;
}

void *GC_calloc_explicitly_typed(size_t count, size_t element_bytes, GC_descr descriptor) {
  size_t size_bytes;
  if (ckd_mul(&size_bytes, count, element_bytes)) return GC_oom_fn(SIZE_MAX);
  const struct object_type *type = get_descriptor_type(descriptor);
  if (count > 1 && type->fixed_words && size_bytes && size_bytes <= heap_get_capacity_bytes())
    type = element_bytes % WORD_BYTES ? type_get_builtin(TYPE_WORDS)
                                      : get_array_type(type, element_bytes / WORD_BYTES);
  return libgc_allocate(type, size_bytes);
}
