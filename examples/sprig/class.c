#include "class.h"

#include "node.h"

struct class *builtin_classes[KIND_INSTANCE];

struct class *new_class(value name, enum kind instance_kind) {
  struct class *class = tine_new(types.class);
  class->kind = KIND_CLASS;
  class->instance_kind = instance_kind;
  TINE_WRITE(class->name, name);
  TINE_WRITE(class->members, new_map());
  TINE_WRITE(class->field_annotations, new_list(0));
  return class;
}

struct member *class_add_member(struct class *class, value name, enum role role) {
  if (map_find(class->members, name))
    fail("%s already has a member '%s'", get_symbol_name(class->name), get_symbol_name(name));
  struct member *member = tine_new(types.member);
  member->role = role;
  map_set(class->members, name, (value)member);
  return member;
}

struct member *class_find_member(const struct class *class, value name) {
  struct entry *entry = map_find(class->members, name);
  if (!entry) fail("%s has no member '%s'", get_symbol_name(class->name), get_symbol_name(name));
  return (struct member *)entry->item;
}

static struct class *expect_class(value type) {
  if (get_kind(type) != KIND_CLASS)
    fail("expected a class or an interface, not %s", get_type_name(type));
  return (struct class *)type;
}

// Returns the name of a method of `interface` that `v` lacks, or nil.
static value find_missing_method(value v, const struct class *interface) {
  for (uint32_t i = 0; i < interface->members->used; i++) {
    value name = map_get_entry(interface->members, i).key;
    struct entry *found = map_find(get_class(v)->members, name);
    if (!found || ((struct member *)found->item)->role == MEMBER_FIELD) return name;
  }
  return NIL;
}

bool has_type(value v, value type) {
  struct class *class = expect_class(type);
  return get_class(v) == class ||
         (class->instance_kind == KIND_PROXY && find_missing_method(v, class) == NIL);
}

value new_proxy(value v, value type) {
  struct class *interface = expect_class(type);
  const char *name = get_symbol_name(interface->name);
  if (interface->instance_kind != KIND_PROXY)
    fail("'as' needs an interface, and %s is a class", name);
  value missing = find_missing_method(v, interface);
  if (missing != NIL)
    fail("cannot use %s as %s: it has no method '%s'", get_type_name(v), name,
         get_symbol_name(missing));
  struct proxy *proxy = tine_new(types.proxy);
  proxy->kind = KIND_PROXY;
  TINE_WRITE(proxy->interface, interface);
  // A proxy's target has all of its methods, so proxies never nest.
  TINE_WRITE(proxy->target, has_kind(v, KIND_PROXY) ? ((struct proxy *)v)->target : v);
  return (value)proxy;
}

void check_annotation(const struct annotation *annotation, value v) {
  if (v == NIL && annotation->allows_nil) return;
  value type = get_global(annotation->type);
  if (has_type(v, type)) return;
  const char *subject = get_symbol_name(annotation->subject);
  struct class *class = expect_class(type);
  if (class->instance_kind == KIND_PROXY)
    fail("%s must be %s, but %s has no method '%s'", subject, get_symbol_name(class->name),
         get_type_name(v), get_symbol_name(find_missing_method(v, class)));
  fail("%s must be %s, not %s", subject, get_symbol_name(class->name), get_type_name(v));
}
