#include "heap.h"

#include "builtins.h"
#include "node.h"

struct types types;

// A word whose two low bits are zero is a reference, after the symbol tag is stripped.
static const tine_tagging tagging = {.tag_mask = 3, .reference_tag = 0, .strip_mask = SYMBOL_TAG};

static const tine_type *define_type(tine_layout layout) {
  layout.tagging = tagging;
  layout.flags = TINE_TYPE_MOVABLE;
  const tine_type *type = tine_define_type(&layout);
  if (!type) fail("%s", tine_error());
  return type;
}

// Defines a struct that holds values from `first_offset` to its end.
static const tine_type *define_struct(const char *name, size_t size_bytes, size_t first_offset) {
  size_t offsets[size_bytes / sizeof(value)], count = 0;
  for (size_t offset = first_offset; offset < size_bytes; offset += sizeof(value))
    offsets[count++] = offset;
  return define_type((tine_layout){
      .name = name, .size_bytes = size_bytes, .references = offsets, .reference_count = count});
}

static const tine_type *define_value_array(const char *name) {
  return define_type((tine_layout){.name = name,
                                   .element_bytes = sizeof(value),
                                   .element_references = (size_t[]){0},
                                   .element_reference_count = 1});
}

const tine_type *heap_define_instance_type(const char *class_name, size_t field_count) {
  return define_struct(class_name, sizeof(struct instance) + field_count * sizeof(value),
                       offsetof(struct instance, class));
}

static void *handle_out_of_memory(size_t size_bytes) {
  fail("out of memory: the heap has no room for %zu more bytes", size_bytes);
}

#define DEFINE_STRUCT(name, tag, first)                                                            \
  define_struct(name, sizeof(struct tag), offsetof(struct tag, first))

void heap_init() {
  tine_on_out_of_memory(handle_out_of_memory);

  types.boxed_float =
      define_type((tine_layout){.name = "Float", .size_bytes = sizeof(struct boxed_float)});
  types.string = define_type(
      (tine_layout){.name = "String", .size_bytes = sizeof(struct string), .element_bytes = 1});
  types.bytes = define_type((tine_layout){.name = "sprig bytes", .element_bytes = 1});
  types.values = define_value_array("sprig values");
  types.frame = define_value_array("sprig frame");

  types.list = DEFINE_STRUCT("List", list, items);
  types.map = DEFINE_STRUCT("Map", map, entries);
  types.weak_map = DEFINE_STRUCT("WeakMap", weak_map, entries);
  types.worker = DEFINE_STRUCT("Worker", worker, reply);
  types.function = DEFINE_STRUCT("Function", function, code);
  types.class = DEFINE_STRUCT("Class", class, name);
  types.proxy = DEFINE_STRUCT("sprig proxy", proxy, interface);
  types.member = DEFINE_STRUCT("sprig member", member, annotation);
  types.annotation = DEFINE_STRUCT("sprig annotation", annotation, subject);
  types.variable = DEFINE_STRUCT("sprig variable", variable, name);
  types.code = DEFINE_STRUCT("sprig code", code, name);
  types.node = DEFINE_STRUCT("sprig node", node, first);
  types.cache_entry = DEFINE_STRUCT("sprig inline cache", cache_entry, member.annotation);
}
