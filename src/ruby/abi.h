// All that the module assumes about CRuby 3.4 on a 64-bit system: constants, layouts, the functions
// that it imports and those that it exports.
//
// Ruby installs no header for its GC interface, so declaring it here lets the module build without
// Ruby's source. tests/ruby checks these declarations against that source.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

constexpr int SUPPORTED_MAJOR_VERSION = 3;
constexpr int SUPPORTED_MINOR_VERSION = 4;

typedef unsigned long VALUE;
typedef unsigned long ID;

// ---- Constants

constexpr VALUE Qfalse = 0x00;
constexpr VALUE Qnil = 0x04;
constexpr VALUE Qtrue = 0x14;
constexpr VALUE Qundef = 0x24;

constexpr VALUE T_NONE = 0x00;
constexpr VALUE T_OBJECT = 0x01;
constexpr VALUE T_CLASS = 0x02;
constexpr VALUE T_MODULE = 0x03;
constexpr VALUE T_FLOAT = 0x04;
constexpr VALUE T_STRING = 0x05;
constexpr VALUE T_ARRAY = 0x07;
constexpr VALUE T_HASH = 0x08;
constexpr VALUE T_STRUCT = 0x09;
constexpr VALUE T_FILE = 0x0b;
constexpr VALUE T_DATA = 0x0c;
constexpr VALUE T_SYMBOL = 0x14;
constexpr VALUE T_IMEMO = 0x1a;
constexpr VALUE T_ICLASS = 0x1c;
constexpr VALUE T_MASK = 0x1f;

constexpr VALUE FL_FINALIZE = 1 << 7;
constexpr VALUE FL_SEEN_OBJ_ID = 1 << 9;
constexpr VALUE FL_EXIVAR = 1 << 10;
constexpr VALUE ELTS_SHARED = 1 << 12; // Of strings and arrays.
constexpr VALUE RSTRING_NOEMBED = 1 << 13;
constexpr VALUE RSTRING_FSTR = 1 << 29;
constexpr VALUE RARRAY_EMBED_FLAG = 1 << 13;
constexpr VALUE RARRAY_EMBED_LEN_SHIFT = 15;
constexpr VALUE RARRAY_EMBED_LEN_MASK = 127 << 15;
constexpr VALUE RSTRUCT_EMBED_LEN_SHIFT = 13;
constexpr VALUE RSTRUCT_EMBED_LEN_MASK = 127 << 13;
constexpr VALUE RHASH_ST_TABLE_FLAG = 1 << 15;
constexpr VALUE RHASH_AR_TABLE_SIZE_SHIFT = 16;
constexpr VALUE RHASH_AR_TABLE_SIZE_MASK = 15 << 16;
constexpr VALUE RHASH_AR_TABLE_BOUND_SHIFT = 20;
constexpr VALUE RHASH_AR_TABLE_BOUND_MASK = 15 << 20;
constexpr VALUE ROBJECT_EMBED = 1 << 13;
constexpr VALUE SHAPE_FLAG_SHIFT = 32;
constexpr VALUE OBJ_TOO_COMPLEX_SHAPE_ID = 2;

constexpr VALUE RUBY_INTERNAL_EVENT_FREEOBJ = 0x200000;
constexpr VALUE RUBY_INTERNAL_EVENT_GC_START = 0x400000;
constexpr VALUE RUBY_INTERNAL_EVENT_GC_END_MARK = 0x800000;
constexpr VALUE RUBY_INTERNAL_EVENT_GC_END_SWEEP = 0x1000000;
constexpr VALUE RUBY_INTERNAL_EVENT_GC_ENTER = 0x2000000;
constexpr VALUE RUBY_INTERNAL_EVENT_GC_EXIT = 0x4000000;

// ---- Layouts

// The smallest slot. An array that is not embedded has its length in words[0], and its elements'
// address in words[2]. One that is embedded has its elements from words[0] on.
struct ruby_object {
  VALUE flags, klass, words[3];
};

// A value in the table that rb_mod_const_at returns.
struct ruby_constant {
  int flags, line;
  VALUE value;
};

// The start of an object's shape.
struct ruby_shape {
  void *edges;
  ID edge_name;
  uint32_t field_count;
};

struct st_table;
struct rb_shape;

static inline struct ruby_object *get_fields(VALUE object) {
  return (struct ruby_object *)object;
}

static inline VALUE get_builtin_type(VALUE object) {
  return get_fields(object)->flags & T_MASK;
}

static inline bool is_truthy(VALUE value) {
  return value & ~Qnil;
}

static inline bool is_fixnum(VALUE value) {
  return value & 1;
}

static inline bool is_immediate(VALUE value) {
  return value & 7 || value == Qfalse;
}

static inline VALUE make_fixnum(size_t number) {
  return number << 1 | 1;
}

static inline long get_fixnum_value(VALUE fixnum) {
  return (long)fixnum >> 1;
}

static inline VALUE make_boolean(bool condition) {
  return condition ? Qtrue : Qfalse;
}

static inline size_t get_array_length(VALUE array) {
  VALUE flags = get_fields(array)->flags;
  return flags & RARRAY_EMBED_FLAG ? (flags & RARRAY_EMBED_LEN_MASK) >> RARRAY_EMBED_LEN_SHIFT
                                   : get_fields(array)->words[0];
}

static inline const VALUE *get_array_elements(VALUE array) {
  const struct ruby_object *fields = get_fields(array);
  return fields->flags & RARRAY_EMBED_FLAG ? fields->words : (const VALUE *)fields->words[2];
}

// A string has its length in words[0], and then its bytes or their address.
static inline const char *get_string_bytes(VALUE string) {
  const struct ruby_object *fields = get_fields(string);
  return fields->flags & RSTRING_NOEMBED
             ? (const char *)fields->words[1]
             : (const char *)string + offsetof(struct ruby_object, words[1]);
}

// ---- Imports

// They are weak so that the module loads into any Ruby, and can report a wrong version.
#define RUBY_IMPORT extern __attribute__((weak, visibility("default")))

RUBY_IMPORT const int ruby_api_version[3];
RUBY_IMPORT VALUE rb_mGC;
RUBY_IMPORT VALUE rb_cObject;
RUBY_IMPORT VALUE rb_cArray, rb_cHash, rb_cString;
RUBY_IMPORT VALUE rb_stdout;
RUBY_IMPORT VALUE rb_eArgError;
RUBY_IMPORT VALUE rb_eRangeError;

RUBY_IMPORT unsigned rb_gc_vm_lock(void);
RUBY_IMPORT void rb_gc_vm_unlock(unsigned level);
RUBY_IMPORT void rb_gc_vm_barrier(void);
RUBY_IMPORT void rb_gc_save_machine_context(void);
RUBY_IMPORT void rb_gc_mark_roots(void *objspace, const char **category);
RUBY_IMPORT void rb_gc_mark_children(void *objspace, VALUE object);
RUBY_IMPORT bool rb_gc_obj_free(void *objspace, VALUE object);
RUBY_IMPORT void rb_gc_obj_free_vm_weak_references(VALUE object);
RUBY_IMPORT void rb_gc_event_hook(VALUE object, uint32_t event);
RUBY_IMPORT bool rb_gc_event_hook_required_p(uint32_t event);
RUBY_IMPORT void rb_gc_run_obj_finalizer(VALUE id, long count, VALUE (*get_finalizer)(long, void *),
                                         void *context);
RUBY_IMPORT void rb_gc_set_pending_interrupt(void);
RUBY_IMPORT void rb_gc_unset_pending_interrupt(void);
RUBY_IMPORT bool rb_gc_shutdown_call_finalizer_p(VALUE object);
RUBY_IMPORT void rb_gc_prepare_heap_process_object(VALUE object);
RUBY_IMPORT bool ruby_free_at_exit_p(void);
RUBY_IMPORT int ruby_thread_has_gvl_p(void);
RUBY_IMPORT bool rb_memerror_reentered(void);
[[noreturn]] RUBY_IMPORT void rb_memerror(void);
[[noreturn]] RUBY_IMPORT void rb_bug(const char *format, ...);
[[noreturn]] RUBY_IMPORT void rb_raise(VALUE exception_class, const char *format, ...);
RUBY_IMPORT unsigned rb_postponed_job_preregister(unsigned flags, void (*job)(void *),
                                                  void *context);
RUBY_IMPORT void rb_postponed_job_trigger(unsigned job);
RUBY_IMPORT struct rb_shape *rb_shape_get_shape_by_id(uint32_t id);
RUBY_IMPORT int rb_thread_alone(void);
RUBY_IMPORT bool rb_gc_multi_ractor_p(void);
RUBY_IMPORT ID rb_intern(const char *name);
RUBY_IMPORT VALUE rb_id2sym(ID id);
RUBY_IMPORT VALUE rb_equal(VALUE first, VALUE second);
RUBY_IMPORT VALUE rb_obj_hide(VALUE object);
RUBY_IMPORT VALUE rb_obj_freeze(VALUE object);
RUBY_IMPORT VALUE rb_inspect(VALUE object);
RUBY_IMPORT VALUE rb_float_new(double number);
RUBY_IMPORT VALUE rb_ary_new(void);
RUBY_IMPORT VALUE rb_ary_push(VALUE array, VALUE element);
RUBY_IMPORT VALUE rb_hash_new(void);
RUBY_IMPORT VALUE rb_hash_aset(VALUE hash, VALUE key, VALUE value);
RUBY_IMPORT VALUE rb_hash_lookup2(VALUE hash, VALUE key, VALUE fallback);
RUBY_IMPORT size_t rb_hash_size_num(VALUE hash);
RUBY_IMPORT VALUE rb_str_new_cstr(const char *text);
RUBY_IMPORT VALUE rb_str_catf(VALUE string, const char *format, ...);
RUBY_IMPORT char *rb_string_value_cstr(volatile VALUE *string);
RUBY_IMPORT VALUE rb_io_write(VALUE io, VALUE string);
RUBY_IMPORT VALUE rb_define_module_under(VALUE outer, const char *name);
RUBY_IMPORT void rb_define_const(VALUE module, const char *name, VALUE value);
RUBY_IMPORT void rb_define_singleton_method(VALUE object, const char *name, VALUE (*method)(void),
                                            int argument_count);
RUBY_IMPORT VALUE rb_f_notimplement(int count, const VALUE *arguments, VALUE self, VALUE marker);
RUBY_IMPORT VALUE rb_funcallv(VALUE receiver, ID method, int count, const VALUE *arguments);
RUBY_IMPORT VALUE rb_proc_new(VALUE (*function)(VALUE, VALUE, int, const VALUE *, VALUE),
                              VALUE context);
RUBY_IMPORT VALUE rb_protect(VALUE (*function)(VALUE), VALUE argument, int *state);
RUBY_IMPORT VALUE rb_errinfo(void);
RUBY_IMPORT void rb_set_errinfo(VALUE exception);
RUBY_IMPORT VALUE rb_path2class(const char *path);
RUBY_IMPORT const char *rb_id2name(ID id);
RUBY_IMPORT ID rb_sym2id(VALUE symbol);
RUBY_IMPORT VALUE rb_class_real(VALUE klass);
RUBY_IMPORT VALUE rb_class_path_cached(VALUE klass);
RUBY_IMPORT size_t rb_obj_memsize_of(VALUE object);
RUBY_IMPORT VALUE rb_f_global_variables(void);
RUBY_IMPORT VALUE rb_gv_get(const char *name);
RUBY_IMPORT void *rb_mod_const_at(VALUE module, void *table);
RUBY_IMPORT int rb_st_foreach(struct st_table *table, int (*visit)(VALUE, VALUE, VALUE),
                              VALUE context);
RUBY_IMPORT void rb_st_free_table(struct st_table *table);

// ---- Exports

#pragma GCC visibility push(default)
void *rb_gc_impl_objspace_alloc(void);
void rb_gc_impl_objspace_init(void *objspace);
void rb_gc_impl_objspace_free(void *objspace);
void *rb_gc_impl_ractor_cache_alloc(void *objspace, void *ractor);
void rb_gc_impl_ractor_cache_free(void *objspace, void *cache);
void rb_gc_impl_set_params(void *objspace);
void rb_gc_impl_init(void);
size_t *rb_gc_impl_heap_sizes(void *objspace);
void rb_gc_impl_shutdown_free_objects(void *objspace);
void rb_gc_impl_start(void *objspace, bool is_major, bool marks_at_once, bool sweeps_at_once,
                      bool compacts);
bool rb_gc_impl_during_gc_p(void *objspace);
void rb_gc_impl_prepare_heap(void *objspace);
void rb_gc_impl_gc_enable(void *objspace);
void rb_gc_impl_gc_disable(void *objspace, bool finishes_sweep);
bool rb_gc_impl_gc_enabled_p(void *objspace);
void rb_gc_impl_stress_set(void *objspace, VALUE mode);
VALUE rb_gc_impl_stress_get(void *objspace);
VALUE rb_gc_impl_config_get(void *objspace);
void rb_gc_impl_config_set(void *objspace, VALUE hash);
VALUE rb_gc_impl_new_obj(void *objspace, void *cache, VALUE klass, VALUE flags, VALUE word0,
                         VALUE word1, VALUE word2, bool has_barrier, size_t size_bytes);
size_t rb_gc_impl_obj_slot_size(VALUE object);
size_t rb_gc_impl_heap_id_for_size(void *objspace, size_t size_bytes);
bool rb_gc_impl_size_allocatable_p(size_t size_bytes);
void *rb_gc_impl_malloc(void *objspace, size_t size_bytes);
void *rb_gc_impl_calloc(void *objspace, size_t size_bytes);
void *rb_gc_impl_realloc(void *objspace, void *buffer, size_t size_bytes, size_t old_size_bytes);
void rb_gc_impl_free(void *objspace, void *buffer, size_t size_bytes);
void rb_gc_impl_adjust_memory_usage(void *objspace, ssize_t change_bytes);
void rb_gc_impl_mark(void *objspace, VALUE object);
void rb_gc_impl_mark_and_move(void *objspace, VALUE *slot);
void rb_gc_impl_mark_and_pin(void *objspace, VALUE object);
void rb_gc_impl_mark_maybe(void *objspace, VALUE word);
void rb_gc_impl_mark_weak(void *objspace, VALUE *slot);
void rb_gc_impl_remove_weak(void *objspace, VALUE holder, VALUE *slot);
bool rb_gc_impl_object_moved_p(void *objspace, VALUE object);
VALUE rb_gc_impl_location(void *objspace, VALUE object);
void rb_gc_impl_writebarrier(void *objspace, VALUE parent, VALUE child);
void rb_gc_impl_writebarrier_unprotect(void *objspace, VALUE object);
void rb_gc_impl_writebarrier_remember(void *objspace, VALUE object);
void rb_gc_impl_each_objects(void *objspace, int (*visit)(void *, void *, size_t, void *),
                             void *context);
void rb_gc_impl_each_object(void *objspace, void (*visit)(VALUE, void *), void *context);
void rb_gc_impl_make_zombie(void *objspace, VALUE object, void (*free_data)(void *), void *data);
VALUE rb_gc_impl_define_finalizer(void *objspace, VALUE object, VALUE callable);
void rb_gc_impl_undefine_finalizer(void *objspace, VALUE object);
void rb_gc_impl_copy_finalizer(void *objspace, VALUE copy, VALUE original);
void rb_gc_impl_shutdown_call_finalizer(void *objspace);
VALUE rb_gc_impl_object_id(void *objspace, VALUE object);
VALUE rb_gc_impl_object_id_to_ref(void *objspace, VALUE id);
void rb_gc_impl_before_fork(void *objspace);
void rb_gc_impl_after_fork(void *objspace, pid_t child);
void rb_gc_impl_set_measure_total_time(void *objspace, VALUE is_enabled);
bool rb_gc_impl_get_measure_total_time(void *objspace);
unsigned long long rb_gc_impl_get_total_time(void *objspace);
size_t rb_gc_impl_gc_count(void *objspace);
VALUE rb_gc_impl_latest_gc_info(void *objspace, VALUE hash_or_key);
VALUE rb_gc_impl_stat(void *objspace, VALUE hash_or_key);
VALUE rb_gc_impl_stat_heap(void *objspace, VALUE heap_index, VALUE hash_or_key);
const char *rb_gc_impl_active_gc_name(void);
size_t rb_gc_impl_obj_flags(void *objspace, VALUE object, ID *flags, size_t capacity);
bool rb_gc_impl_pointer_to_heap_p(void *objspace, const void *pointer);
bool rb_gc_impl_garbage_object_p(void *objspace, VALUE value);
void rb_gc_impl_set_event_hook(void *objspace, uint32_t events);
void rb_gc_impl_copy_attributes(void *objspace, VALUE copy, VALUE original);
#pragma GCC visibility pop
