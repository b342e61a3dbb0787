// Freeing what dead objects own. Their slots are never written, so a worker keeps sharing them.
#include "ruby/module.h"

static uint64_t freed_counts[SIZE_COUNT];

uint64_t ruby_count_freed_objects(size_t size_index) {
  return LOAD_RELAXED(freed_counts[size_index]);
}

// Whether the object has no buffer, and is in no table. It uses & and | so as not to branch.
static bool owns_nothing(VALUE flags) {
  VALUE kind = flags & (T_MASK | FL_FINALIZE | FL_SEEN_OBJ_ID | FL_EXIVAR);
  bool is_plain_string = (kind == T_STRING) & !(flags & RSTRING_FSTR) &
                         ((flags & (RSTRING_NOEMBED | ELTS_SHARED)) != RSTRING_NOEMBED);
  bool is_plain_array = (kind == T_ARRAY) & ((flags & (RARRAY_EMBED_FLAG | ELTS_SHARED)) != 0);
  bool is_plain_object = (kind == T_OBJECT) & ((flags & ROBJECT_EMBED) != 0) &
                         (flags >> SHAPE_FLAG_SHIFT != OBJ_TOO_COMPLEX_SHAPE_ID);
  bool is_plain_hash = (kind == T_HASH) & !(flags & RHASH_ST_TABLE_FLAG);
  bool is_plain_struct = (kind == T_STRUCT) & ((flags & RSTRUCT_EMBED_LEN_MASK) != 0);
  return is_plain_string | is_plain_array | is_plain_object | is_plain_hash | is_plain_struct |
         (kind == T_FLOAT) | (kind == T_NONE);
}

void ruby_free_object(VALUE object) {
  rb_gc_obj_free_vm_weak_references(object);
  rb_gc_obj_free(&ruby_collector, object);
  if (get_fields(object)->flags & FL_SEEN_OBJ_ID) ruby_remove_object_id(object);
}

void ruby_free_dead_objects(uintptr_t start, size_t slot_bytes, uint64_t slots) {
  ruby_begin_collecting();
  freed_counts[rb_gc_impl_heap_id_for_size(nullptr, slot_bytes)] += count_bits(slots);
  bool has_hook = rb_gc_event_hook_required_p(RUBY_INTERNAL_EVENT_FREEOBJ);
  // This loop has no unpredictable branch, so its cache misses overlap.
  uint64_t owners = 0;
  for (uint64_t rest = slots; rest; rest &= rest - 1) {
    unsigned slot = find_lowest_bit(rest);
    owners |= (uint64_t)!owns_nothing(get_fields(start + slot * slot_bytes)->flags) << slot;
  }
  for (uint64_t rest = has_hook ? slots : owners; rest; rest &= rest - 1) {
    VALUE object = start + find_lowest_bit(rest) * slot_bytes;
    if (get_builtin_type(object) == T_NONE) continue;
    if (has_hook) rb_gc_event_hook(object, RUBY_INTERNAL_EVENT_FREEOBJ);
    ruby_free_object(object);
  }
}
