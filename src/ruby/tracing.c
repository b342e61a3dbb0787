// Reporting Ruby's references to the collector: roots, objects, weak references and barriers.
#include "ruby/module.h"

enum { HOLDER_WAS_TRACED = 1 }; // In this pause.

// Ruby's mark functions pass no context. Guarded by the heap lock.
static struct {
  VALUE object;                        // The one being traced.
  VALUE last_holder;                   // The last to be recorded in weak_holders.
  const struct trace *completed_trace; // Set while weak references are cleared.
} tracing;

// The objects that have reported weak references. Ruby frees the slots themselves without notice,
// so each holder is traced once more to clear them.
static struct table weak_holders = TABLE_OF(struct table_entry);

static void visit_object(tine_visitor *visitor, VALUE object) {
  visitor->reference(visitor, object, nullptr);
}

static void visit_values(tine_visitor *visitor, const VALUE *values, size_t count) {
  if (LIKELY(visitor->words))
    visitor->words(visitor, (struct range){(uintptr_t)values, (uintptr_t)(values + count)});
  else
    tine_visit_range(visitor, values, count * sizeof *values);
}

// How many words after the class hold all of the object's other references, if it is of a common
// kind that keeps them there. Otherwise SIZE_MAX.
static size_t count_embedded_words(VALUE flags) {
  switch (flags & (T_MASK | FL_EXIVAR)) {
  case T_ARRAY:
    return flags & RARRAY_EMBED_FLAG ? (flags & RARRAY_EMBED_LEN_MASK) >> RARRAY_EMBED_LEN_SHIFT
                                     : SIZE_MAX;
  case T_STRUCT:
    return flags & RSTRUCT_EMBED_LEN_MASK
               ? (flags & RSTRUCT_EMBED_LEN_MASK) >> RSTRUCT_EMBED_LEN_SHIFT
               : SIZE_MAX;
  case T_OBJECT:
    uint32_t shape_id = (uint32_t)(flags >> SHAPE_FLAG_SHIFT);
    if (!(flags & ROBJECT_EMBED) || shape_id == OBJ_TOO_COMPLEX_SHAPE_ID) return SIZE_MAX;
    return ((const struct ruby_shape *)rb_shape_get_shape_by_id(shape_id))->field_count;
  case T_HASH:
    // A small hash has its default value, a word of hints, and its pairs. A deleted pair is stale.
    size_t pair_count = (flags & RHASH_AR_TABLE_BOUND_MASK) >> RHASH_AR_TABLE_BOUND_SHIFT;
    bool is_dense = pair_count == (flags & RHASH_AR_TABLE_SIZE_MASK) >> RHASH_AR_TABLE_SIZE_SHIFT;
    return is_dense && !(flags & RHASH_ST_TABLE_FLAG) ? 2 + 2 * pair_count : SIZE_MAX;
  default:
    return SIZE_MAX;
  }
}

// Scanning the commonest objects here spares two indirect calls for each reference. The core
// classes are roots.
void ruby_trace_object(void *address, tine_visitor *visitor, void *) {
  VALUE object = (VALUE)address, flags = get_fields(object)->flags;
  const VALUE *klass = &get_fields(object)->klass;
  VALUE unshared_type = flags & (T_MASK | FL_EXIVAR | ELTS_SHARED);
  size_t word_count;
  if (unshared_type == T_STRING) {
    if (*klass != rb_cString) visit_object(visitor, *klass);
  } else if ((word_count = count_embedded_words(flags)) != SIZE_MAX) {
    size_t skipped_count = *klass == rb_cArray || *klass == rb_cHash;
    visit_values(visitor, klass + skipped_count, 1 + word_count - skipped_count);
  } else if (unshared_type == T_ARRAY) {
    visit_object(visitor, *klass);
    tine_visit_range(visitor, get_array_elements(object), get_array_length(object) * sizeof(VALUE));
  } else if (get_builtin_type(object) != T_NONE) {
    ruby_collector.visitor = ruby_is_dumping ? ruby_filter_for_dump(object, visitor) : visitor;
    tracing.object = object;
    rb_gc_mark_children(&ruby_collector, object);
    ruby_collector.visitor = nullptr;
  }
}

void ruby_trace_roots(void *, tine_visitor *visitor, void *) {
  ruby_collector.visitor = ruby_is_dumping ? ruby_filter_for_dump(Qfalse, visitor) : visitor;
  rb_gc_mark_roots(&ruby_collector, nullptr);
  ruby_collector.visitor = nullptr;
  ruby_visit_finalizers(visitor);
}

void rb_gc_impl_mark(void *, VALUE object) {
  visit_object(ruby_collector.visitor, object);
}

void rb_gc_impl_mark_and_pin(void *, VALUE object) {
  visit_object(ruby_collector.visitor, object);
}

void rb_gc_impl_mark_and_move(void *, VALUE *slot) {
  visit_object(ruby_collector.visitor, *slot);
}

void rb_gc_impl_mark_maybe(void *, VALUE word) {
  if (object_find(word).address != word || get_builtin_type(word) == T_NONE) return;
  // Ruby omits the barrier in some constructors, because its own GC promotes late.
  remembered_set_record_initializing(word);
  visit_object(ruby_collector.visitor, word);
}

// Objects never move.
bool rb_gc_impl_object_moved_p(void *, VALUE) {
  return false;
}

VALUE rb_gc_impl_location(void *, VALUE object) {
  return object;
}

// ---- Weak references

void rb_gc_impl_mark_weak(void *, VALUE *slot) {
  if (tracing.completed_trace) {
    if (trace_found_dead(tracing.completed_trace, *slot)) *slot = Qundef;
  } else if (tracing.object != tracing.last_holder) {
    struct table_entry *holder = table_find(&weak_holders, tracing.object);
    if (!holder) holder = require_memory(table_add(&weak_holders, tracing.object));
    holder->flags = HOLDER_WAS_TRACED;
    tracing.last_holder = tracing.object;
  }
}

void rb_gc_impl_remove_weak(void *, VALUE, VALUE *) {}

static void ignore_reference(tine_visitor *, uintptr_t, uintptr_t *) {}

// A holder that a minor collection did not trace has no weak reference to a dead young object.
void ruby_clear_weak_references(const struct trace *trace) {
  tracing.completed_trace = trace;
  for (size_t index = 0; index < table_count(&weak_holders);) {
    struct table_entry *holder = table_get_entry(&weak_holders, index);
    if (trace_found_dead(trace, holder->key)) {
      table_remove(&weak_holders, holder);
      continue;
    }
    if (!trace->is_young || holder->flags & HOLDER_WAS_TRACED)
      ruby_trace_object((void *)holder->key, &(tine_visitor){.reference = ignore_reference},
                        nullptr);
    if (holder->flags) holder->flags = 0;
    index++;
  }
  table_trim(&weak_holders);
  tracing.completed_trace = nullptr;
  tracing.last_holder = Qfalse;
}

// ---- Barriers

static size_t count_references(uintptr_t object) {
  VALUE type = get_builtin_type(object);
  return type == T_ARRAY  ? get_array_length(object)
         : type == T_HASH ? 2 * rb_hash_size_num(object)
                          : 0;
}

void rb_gc_impl_writebarrier(void *, VALUE parent, VALUE child) {
  remembered_set_record_store(parent, child, count_references);
}

void rb_gc_impl_writebarrier_remember(void *, VALUE object) {
  remembered_set_record_object(object);
}

void rb_gc_impl_writebarrier_unprotect(void *, VALUE object) {
  remembered_set_add_unbarriered(object);
}

void rb_gc_impl_copy_attributes(void *objspace, VALUE copy, VALUE original) {
  if (remembered_set_is_unbarriered(original)) remembered_set_add_unbarriered(copy);
  rb_gc_impl_copy_finalizer(objspace, copy, original);
}
