// tine.h: defining types, and describing their fast paths.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "runtime/embedder.h"

constexpr int MAX_STRUCT_REFERENCES = 12;
constexpr size_t MAX_STRUCT_NAME_BYTES = 128;
constexpr size_t MAX_LAYOUT_BYTES = 1024 * MIB;
constexpr int PUBLIC_FLAGS =
    TINE_TYPE_MOVABLE | TINE_TYPE_PERMANENT | TINE_TYPE_NO_BARRIER | TINE_TYPE_UNZEROED;

static bool check_offsets(const char *name, const char *part, const size_t *offsets, size_t count,
                          size_t size_bytes) {
  if (count && !offsets) return report_error("type %s: the offsets of %s are missing", name, part);
  for (size_t i = 0; i < count; i++) {
    if (offsets[i] % WORD_BYTES)
      return report_error("type %s: the reference at offset %zu of %s is not aligned to %d bytes",
                          name, offsets[i], part, WORD_BYTES);
    if (offsets[i] >= round_down(size_bytes, WORD_BYTES))
      return report_error("type %s: the reference at offset %zu lies outside %s (%zu bytes)", name,
                          offsets[i], part, size_bytes);
  }
  return true;
}

static const char *find_contradiction(const tine_layout *layout) {
  bool lists_references = layout->reference_count || layout->element_reference_count;
  const tine_tagging *tagging = &layout->tagging;
  if (!layout->size_bytes && !layout->element_bytes) return "it has neither a size nor elements";
  if (layout->size_bytes > MAX_LAYOUT_BYTES || layout->element_bytes > MAX_LAYOUT_BYTES)
    return "its fixed part or element is larger than 1 GiB";
  if (layout->flags & ~(unsigned)PUBLIC_FLAGS) return "it has unknown flags";
  if (layout->flags & TINE_TYPE_MOVABLE && layout->flags & TINE_TYPE_PERMANENT)
    return "it is both TINE_TYPE_MOVABLE and TINE_TYPE_PERMANENT";
  if (layout->trace && lists_references)
    return "it has both a trace function and reference offsets";
  if (layout->trace && (tagging->tag_mask || tagging->strip_mask))
    return "tagging applies to reference offsets, not to a trace function";
  if (layout->flags & TINE_TYPE_UNZEROED && (layout->trace || lists_references || layout->on_death))
    return "only a type without references or on_death can be TINE_TYPE_UNZEROED";
  if (tagging->reference_tag & ~tagging->tag_mask)
    return "its reference_tag has bits outside tag_mask";
  if (layout->element_reference_count && (layout->size_bytes | layout->element_bytes) % WORD_BYTES)
    return "elements with references need a fixed part and an element that are multiples of 8 "
           "bytes";
  return nullptr;
}

static bool check_layout(const tine_layout *layout) {
  if (!layout || !layout->name || !*layout->name) return report_error("a type needs a name");
  const char *name = layout->name, *contradiction = find_contradiction(layout);
  if (contradiction) return report_error("type %s: %s", name, contradiction);
  return check_offsets(name, "the fixed part", layout->references, layout->reference_count,
                       layout->size_bytes) &&
         check_offsets(name, "an element", layout->element_references,
                       layout->element_reference_count, layout->element_bytes);
}

static const tine_type *define_type(const tine_layout *layout, typeof(types_add) *add_type) {
  if (!check_layout(layout) || !runtime_start()) return nullptr;
  HOLD_HEAP_LOCK;
  const struct object_type *type = add_type(layout);
  if (!type) report_error("out of memory while defining type %s", layout->name);
  return type ? &type->public : nullptr;
}

const tine_type *tine_define_type(const tine_layout *layout) {
  return define_type(layout, types_add_mixable);
}

// `text` is the macro's arguments: the struct's name, and then those of its fields.
const tine_type *tine_define_struct_(unsigned flags, const char *text, size_t size_bytes, int count,
                                     ...) {
  size_t references[MAX_STRUCT_REFERENCES];
  va_list arguments;
  va_start(arguments, count);
  for (int i = 0; i < count; i++) references[i] = va_arg(arguments, size_t);
  va_end(arguments);
  char name[MAX_STRUCT_NAME_BYTES];
  const char *fields = strchrnul(text, ',');
  snprintf(name, sizeof name, "%.*s", (int)(fields - text), text);
  tine_layout layout = {.name = name,
                        .size_bytes = size_bytes,
                        .references = references,
                        .reference_count = (size_t)count,
                        .flags = flags,
                        .reference_names = fields};
  // Code that repeats the macro would otherwise cost a type and a block each time.
  return define_type(&layout, types_intern_struct);
}

const char *tine_type_name(const tine_type *type) {
  return type_from_public(type)->name;
}

const tine_type *tine_type_of(const void *address) {
  struct object object = object_find((uintptr_t)address);
  return object.address ? &object_get_type(object)->public : nullptr;
}

bool tine_describe_fast_paths(const tine_type *type, tine_fast_paths *paths) {
  if (type->element_bytes || !type->slot_bytes)
    return report_error("%s has no one fast path, since it is an array or very large",
                        tine_type_name(type));
  if (!types_require_pools(type_from_public(type)))
    return report_error("out of memory while giving %s a fast path", tine_type_name(type));
  *paths = (tine_fast_paths){.thread_offset = thread_get_cursor_table_offset(),
                             .cursor_offset = type->cursor_offset,
                             .slot_bytes = type->slot_bytes,
                             .card_base = tine_card_base_,
                             .card_shift = TINE_CARD_SHIFT_,
                             .card_value = TINE_CARD_DIRTY_};
  return true;
}
