// Loading the module into Ruby, and what it adds to the GC module.
#include <unistd.h>

#include "ruby/module.h"

// It runs before Ruby looks up the module's functions, whose set differs between versions.
[[gnu::constructor]] static void check_ruby_version(void) {
  if (!&ruby_api_version) return; // The process is not Ruby, so nothing will call the module.
  int major = ruby_api_version[0], minor = ruby_api_version[1];
  if (major == SUPPORTED_MAJOR_VERSION && minor == SUPPORTED_MINOR_VERSION) return;
  report_line("librubygc.tine.so supports Ruby %d.%d only, but this is Ruby %d.%d; "
              "unset RUBY_GC_LIBRARY to use Ruby's default GC",
              SUPPORTED_MAJOR_VERSION, SUPPORTED_MINOR_VERSION, major, minor);
  _exit(1);
}

// A process has one heap, so the module ignores the objspace that Ruby passes back.
void *rb_gc_impl_objspace_alloc(void) {
  return &ruby_collector;
}

void rb_gc_impl_objspace_init(void *) {
  ruby_start_dumps();
  if (!runtime_start()) {
    report_line("%s", report_get_last_error());
    _exit(1);
  }
  HOLD_HEAP_LOCK;
  ruby_start_slot_sizes();
  ruby_define_types();
  ruby_start_collector();
  ruby_start_finalizers();
}

void rb_gc_impl_objspace_free(void *) {
  ruby_collector.is_ready = false;
}

// The RUBY_GC_* variables tune the default GC. tine has read its TINE_* variables already.
void rb_gc_impl_set_params(void *) {
  if (settings.recorder) ruby_trap_dump_signal();
}

// Ruby is asked about each event when it occurs.
void rb_gc_impl_set_event_hook(void *, uint32_t) {}

const char *rb_gc_impl_active_gc_name(void) {
  return "tine";
}

static void define_constants(void) {
  const struct {
    const char *name;
    VALUE value;
  } constants[] = {{"DEBUG", Qfalse},
                   {"BASE_SLOT_SIZE", make_fixnum(ruby_slot_sizes[0])},
                   {"RVALUE_OVERHEAD", make_fixnum(0)},
                   {"HEAP_PAGE_SIZE", make_fixnum(BLOCK_BYTES)},
                   {"HEAP_PAGE_OBJ_LIMIT", make_fixnum(BLOCK_BYTES / ruby_slot_sizes[0])},
                   {"HEAP_COUNT", make_fixnum(SIZE_COUNT)},
                   {"RVARGC_MAX_ALLOCATE_SIZE", make_fixnum(MAX_OBJECT_BYTES)},
                   {"RVALUE_OLD_AGE", make_fixnum(max_size(2, settings.tenuring_threshold))}};
  VALUE hash = rb_hash_new();
  for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
    rb_hash_aset(hash, make_symbol(constants[i].name), constants[i].value);
  rb_define_const(rb_mGC, "INTERNAL_CONSTANTS", rb_obj_freeze(hash));
  rb_define_const(rb_mGC, "OPTS", rb_obj_freeze(rb_ary_new()));
}

static void collect_with_verifier(void *) {
  uint64_t was_verifying = settings.verify;
  settings.verify = true;
  scheduler_collect_minor(CAUSE_REQUEST);
  settings.verify = was_verifying;
}

static VALUE verify_internal_consistency(VALUE) {
  ruby_call_collector(nullptr, TRIGGER_METHOD, collect_with_verifier, nullptr);
  return Qnil;
}

void rb_gc_impl_init(void) {
  define_constants();
  DEFINE_METHOD(rb_mGC, "verify_internal_consistency", verify_internal_consistency, 0);
  DEFINE_METHOD(rb_mGC, "compact", rb_f_notimplement, 0);
  DEFINE_METHOD(rb_mGC, "auto_compact", rb_f_notimplement, 0);
  DEFINE_METHOD(rb_mGC, "auto_compact=", rb_f_notimplement, 1);
  DEFINE_METHOD(rb_mGC, "latest_compact_info", rb_f_notimplement, 0);
  DEFINE_METHOD(rb_mGC, "verify_compaction_references", rb_f_notimplement, -1);
  ruby_define_profiler();
  ruby_start_statistics();
  ruby_collector.is_ready = true;
}
