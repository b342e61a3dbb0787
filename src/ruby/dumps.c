// Heap dumps: class names, buffer sizes, and a named root for each constant and global variable.
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "ruby/module.h"

enum { ROOT_NAME_BYTES = 112 };

bool ruby_is_dumping;

// The values that have a named root, each under the first name found.
static struct table named_values = TABLE_OF(struct table_entry);
// Symbols and their values, alternating. Qfalse for a dump that cannot wait for a safepoint.
static VALUE global_variables;
static unsigned postponed_job;

static bool is_module(VALUE object) {
  return get_builtin_type(object) == T_CLASS || get_builtin_type(object) == T_MODULE;
}

// Null for an anonymous one.
static const char *get_module_name(VALUE module) {
  VALUE path = rb_class_path_cached(module);
  return is_immediate(path) ? nullptr : get_string_bytes(path);
}

static const char *describe_object(uintptr_t object, size_t *external_bytes) {
  VALUE type = get_builtin_type(object);
  *external_bytes =
      saturating_subtract(rb_obj_memsize_of(object), rb_gc_impl_obj_slot_size(object));
  if (type == T_IMEMO || type == T_ICLASS) return "(VM internal)";
  VALUE klass = rb_class_real(get_fields(object)->klass);
  if (!klass)
    return type == T_STRING  ? "(hidden String)"
           : type == T_ARRAY ? "(hidden Array)"
                             : "(VM internal)";
  const char *name = get_module_name(klass);
  return name ? name : "(anonymous class)";
}

// ---- Named roots

static void visit_named_value(void *, tine_visitor *visitor, void *value) {
  tine_visit_pinned(visitor, value);
}

// If memory runs out, the value keeps only its ordinary references.
static void add_named_root(const char *name, VALUE value) {
  if (is_immediate(value) || table_find(&named_values, value) ||
      !roots_add_tracer(name, visit_named_value, (void *)value))
    return;
  if (!table_add(&named_values, value)) roots_remove_tracer(visit_named_value, (void *)value);
}

static int add_constant(VALUE id, VALUE constant, VALUE module) {
  const char *prefix = module == rb_cObject ? "" : get_module_name(module);
  char name[ROOT_NAME_BYTES];
  snprintf(name, sizeof name, "%s%s%s", prefix ? prefix : "(anonymous)",
           module == rb_cObject ? "" : "::", rb_id2name(id));
  add_named_root(name, ((const struct ruby_constant *)constant)->value);
  return 0; // ST_CONTINUE
}

// The table of named values is also the queue of a breadth-first search from Object.
static void add_named_roots(void) {
  ruby_begin_collecting();
  ruby_is_dumping = true;
  add_named_root("Object", rb_cObject);
  for (size_t index = 0; index < table_count(&named_values); index++) {
    VALUE value = ((struct table_entry *)table_get_entry(&named_values, index))->key;
    if (!is_module(value)) continue;
    struct st_table *constants = rb_mod_const_at(value, nullptr);
    rb_st_foreach(constants, add_constant, value);
    rb_st_free_table(constants);
  }
  for (size_t index = 0; global_variables && index < get_array_length(global_variables);
       index += 2) {
    const VALUE *pair = get_array_elements(global_variables) + index;
    add_named_root(rb_id2name(rb_sym2id(pair[0])), pair[1]);
  }
}

static void remove_named_roots(void) {
  for (size_t index = table_count(&named_values); index-- > 0;)
    roots_remove_tracer(visit_named_value,
                        (void *)((struct table_entry *)table_get_entry(&named_values, index))->key);
  table_free(&named_values);
  ruby_is_dumping = false;
}

static tine_visitor *filtered_visitor;

static void visit_unless_named(tine_visitor *, uintptr_t target, uintptr_t *slot) {
  if (!table_find(&named_values, target))
    filtered_visitor->reference(filtered_visitor, target, slot);
}

// References to a named value from modules, caches and stacks are left out, so that the name alone
// retains it.
tine_visitor *ruby_filter_for_dump(VALUE holder, tine_visitor *visitor) {
  static tine_visitor filter = {.reference = visit_unless_named};
  filtered_visitor = visitor;
  bool is_internal = !holder || is_module(holder) || get_builtin_type(holder) == T_IMEMO ||
                     get_builtin_type(holder) == T_DATA;
  return is_internal ? &filter : visitor;
}

// ---- Answering `tine dump`

// Reading Ruby's special variables can have side effects, as $FILENAME has.
static bool is_user_variable(const char *name) {
  return (isalpha((unsigned char)name[1]) || (name[1] == '_' && name[2])) &&
         strcmp(name, "$FILENAME") != 0;
}

static VALUE read_global_variables(VALUE) {
  volatile VALUE names = rb_f_global_variables();
  VALUE pairs = rb_ary_new();
  for (size_t index = 0; index < get_array_length(names); index++) {
    VALUE symbol = get_array_elements(names)[index];
    const char *name = rb_id2name(rb_sym2id(symbol));
    if (is_user_variable(name)) rb_ary_push(rb_ary_push(pairs, symbol), rb_gv_get(name));
  }
  return pairs;
}

static void check_request(void *is_pending) {
  *(bool *)is_pending = dump_request_is_pending();
}

static void serve_request(void *pairs) {
  global_variables = *(VALUE *)pairs;
  dump_request_serve();
  global_variables = Qfalse;
}

static void serve_request_at_safepoint(void *) {
  bool is_pending = false;
  ruby_call_collector(nullptr, TRIGGER_NONE, check_request, &is_pending);
  if (!is_pending || !ruby_collector.is_ready) return;
  VALUE previous_exception = rb_errinfo();
  int has_raised;
  VALUE pairs = rb_protect(read_global_variables, Qnil, &has_raised);
  if (has_raised) {
    rb_set_errinfo(previous_exception);
    pairs = Qfalse;
  }
  ruby_call_collector(nullptr, TRIGGER_NONE, serve_request, &pairs);
}

static void schedule_dump(void) {
  rb_postponed_job_trigger(postponed_job);
}

void ruby_start_dumps(void) {
  postponed_job = rb_postponed_job_preregister(0, serve_request_at_safepoint, nullptr);
  embedder.before_dump = add_named_roots;
  embedder.after_dump = remove_named_roots;
  embedder.describe_object = describe_object;
  embedder.schedule_dump = schedule_dump;
}

static VALUE handle_dump_signal(VALUE, VALUE, int, const VALUE *, VALUE) {
  serve_request_at_safepoint(nullptr);
  return Qnil;
}

// Only Ruby's own signal handling can wake a sleeping main thread.
void ruby_trap_dump_signal(void) {
  VALUE arguments[] = {rb_str_new_cstr("URG"), rb_proc_new(handle_dump_signal, Qnil)};
  rb_funcallv(rb_path2class("Signal"), rb_intern("trap"), 2, arguments);
}
