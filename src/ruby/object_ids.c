// Object#object_id and ObjectSpace._id2ref.
#include "ruby/module.h"

constexpr size_t ID_STEP = 8; // Immediate values have the IDs between these.

struct id_entry {
  struct table_entry entry;
  VALUE value;
};

static struct table ids_by_object = TABLE_OF(struct id_entry);
static struct table objects_by_id = TABLE_OF(struct id_entry);
static bool has_objects_by_id; // Few programs need it, so it is built on first use.
static size_t last_id;

static void add_entry(struct table *table, VALUE key, VALUE value) {
  ((struct id_entry *)require_memory(table_add(table, key)))->value = value;
}

VALUE rb_gc_impl_object_id(void *, VALUE object) {
  HOLD_VM_LOCK;
  struct id_entry *known = table_find(&ids_by_object, object);
  if (known) return known->value;
  VALUE id = make_fixnum(last_id += ID_STEP);
  add_entry(&ids_by_object, object, id);
  if (has_objects_by_id) add_entry(&objects_by_id, id, object);
  get_fields(object)->flags |= FL_SEEN_OBJ_ID;
  return id;
}

void ruby_remove_object_id(VALUE object) {
  struct id_entry *known = table_find(&ids_by_object, object);
  if (!known) return;
  if (has_objects_by_id) table_remove(&objects_by_id, table_find(&objects_by_id, known->value));
  table_remove(&ids_by_object, known);
}

// Qundef if no live object has the ID.
static VALUE find_object_by_id(VALUE id) {
  HOLD_VM_LOCK;
  if (!has_objects_by_id)
    VECTOR_EACH(struct id_entry, known, &ids_by_object.entries)
      add_entry(&objects_by_id, known->value, known->entry.key);
  has_objects_by_id = true;
  struct id_entry *known = table_find(&objects_by_id, id);
  return known && !rb_gc_impl_garbage_object_p(nullptr, known->value) ? known->value : Qundef;
}

VALUE rb_gc_impl_object_id_to_ref(void *, VALUE id) {
  VALUE object = find_object_by_id(id);
  if (object != Qundef) return object;
  bool was_assigned = is_fixnum(id) && get_fixnum_value(id) <= (long)LOAD_RELAXED(last_id);
  volatile VALUE digits = rb_inspect(id);
  rb_raise(rb_eRangeError, "\"%s\" is %s", rb_string_value_cstr(&digits),
           was_assigned ? "recycled object" : "not id value");
}
