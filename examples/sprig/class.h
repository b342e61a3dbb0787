// Classes, interfaces, proxies and type annotations.
//
// Every value has a class, and classes are immutable once the program runs, so an inline cache
// compares nothing else. An interface is the class of its proxies.
#pragma once

#include "collections.h"

struct class {
  enum kind kind;
  enum kind instance_kind;        // KIND_PROXY for an interface.
  const tine_type *instance_type; // Only for a user-defined class.
  value name;
  struct map *members;            // From a symbol to a struct member.
  struct list *field_annotations; // For each field in order, a struct annotation or null.
  value constructor;              // For a callable built-in class.
};

enum role : uint8_t { MEMBER_FIELD, MEMBER_METHOD, MEMBER_DELEGATED };

struct member {
  enum role role;
  int field_index;
  struct annotation *annotation;
  struct function *method;
};

struct instance {
  enum kind kind;
  struct class *class;
  value fields[];
};

struct proxy {
  enum kind kind;
  struct class *interface;
  value target;
};

// An entry of an inline cache: a class, and the result of a member lookup in it.
struct cache_entry {
  enum kind instance_kind;
  struct member member;
  struct class *class;
  struct cache_entry *next;
};

// The `: Type` of a variable, parameter, field or result.
struct annotation {
  bool allows_nil;
  int cache_length;
  uint32_t version; // As in struct node.
  value subject;    // A symbol that describes the declaration in error messages.
  struct variable *type;
  struct cache_entry *cache; // Classes that have passed the check.
#ifdef SPRIG_COMPILED
  struct annotation *original;
#endif
};

extern struct class *builtin_classes[KIND_INSTANCE];

INLINE struct class *get_class(value v) {
  enum kind kind = get_kind(v);
  if (kind == KIND_INSTANCE) return ((struct instance *)v)->class;
  return kind == KIND_PROXY ? ((struct proxy *)v)->interface : builtin_classes[kind];
}

// Equivalent to `get_class(v) == entry->class`, but simplifies further for a constant `entry`.
INLINE bool matches_entry(value v, const struct cache_entry *entry) {
  enum kind kind = entry->instance_kind;
  if (kind == KIND_INSTANCE)
    return has_kind(v, KIND_INSTANCE) && ((struct instance *)v)->class == entry->class;
  return has_kind(v, kind) &&
         (kind != KIND_PROXY || ((struct proxy *)v)->interface == entry->class);
}

static inline const char *get_type_name(value v) {
  return get_symbol_name(get_class(v)->name);
}

struct class *new_class(value name, enum kind instance_kind);
struct member *class_add_member(struct class *class, value name, enum role role);
// Fails if `class` has no member `name`.
struct member *class_find_member(const struct class *class, value name);

// The caller has checked `fields` against the annotations of `class`.
INLINE value new_instance(const struct class *class, const value *fields, int field_count) {
  struct instance *instance = tine_new(class->instance_type);
  instance->kind = KIND_INSTANCE;
  TINE_WRITE(instance->class, class);
#pragma GCC unroll 16
  for (int i = 0; i < field_count; i++) TINE_WRITE(instance->fields[i], fields[i]);
  TINE_KEEP_ALIVE(instance);
  return (value)instance;
}

// A constant `index` cannot produce an address outside the instance, so it needs no keep-alive.
INLINE value load_field(value instance, int index, bool is_index_constant) {
  value v = ((struct instance *)instance)->fields[index];
  if (!is_index_constant) TINE_KEEP_ALIVE((void *)instance);
  return v;
}

INLINE void store_field(value instance, int index, bool is_index_constant, value v) {
  TINE_WRITE(((struct instance *)instance)->fields[index], v);
  if (!is_index_constant) TINE_KEEP_ALIVE((void *)instance);
}

// The semantics of `v is type` and `v as type`.
bool has_type(value v, value type);
value new_proxy(value v, value type);

// Fails unless `v` satisfies `annotation`.
void check_annotation(const struct annotation *annotation, value v);
