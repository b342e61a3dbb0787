// GC::Profiler, which monitoring agents read. It has a record for each pause.
#include "ruby/module.h"

struct profile_record {
  VALUE major_reason, trigger;
  double start_seconds, duration_seconds;
  size_t used_bytes, total_bytes;
};

static bool is_enabled;
static uint64_t process_start_ns;
static struct vector records; // Of struct profile_record.

void ruby_record_profile(const struct event *event, VALUE major_reason, VALUE trigger) {
  struct profile_record *record =
      is_enabled ? VECTOR_ADD(&records, struct profile_record) : nullptr;
  if (record)
    *record = (struct profile_record){major_reason,
                                      trigger,
                                      (double)(event->start_ns - process_start_ns) / SECOND_NS,
                                      (double)event->duration_ns / SECOND_NS,
                                      event->after_bytes,
                                      heap.span_bytes};
}

// It copies, because building the result may collect and so move the records.
static bool read_record(size_t index, struct profile_record *record) {
  HOLD_VM_LOCK;
  if (index >= records.count) return false;
  *record = ((struct profile_record *)records.items)[index];
  return true;
}

static VALUE get_enabled(VALUE) {
  return make_boolean(is_enabled);
}

static VALUE enable_profiler(VALUE) {
  is_enabled = true;
  return Qnil;
}

static VALUE disable_profiler(VALUE) {
  is_enabled = false;
  return Qnil;
}

static VALUE clear_records(VALUE) {
  HOLD_VM_LOCK;
  vector_free(&records);
  return Qnil;
}

static VALUE get_total_time(VALUE) {
  double total_seconds = 0;
  struct profile_record record;
  for (size_t i = 0; is_enabled && read_record(i, &record); i++)
    total_seconds += record.duration_seconds;
  return rb_float_new(total_seconds);
}

static VALUE get_raw_data(VALUE) {
  if (!is_enabled) return Qnil;
  VALUE list = rb_ary_new();
  struct profile_record record;
  for (size_t i = 0, count = records.count; i < count && read_record(i, &record); i++) {
    VALUE flags = rb_hash_new(), hash = rb_hash_new();
    rb_hash_aset(flags, make_symbol("major_by"), record.major_reason);
    rb_hash_aset(flags, make_symbol("gc_by"), record.trigger);
    rb_hash_aset(hash, make_symbol("GC_FLAGS"), flags);
    rb_hash_aset(hash, make_symbol("GC_TIME"), rb_float_new(record.duration_seconds));
    rb_hash_aset(hash, make_symbol("GC_INVOKE_TIME"), rb_float_new(record.start_seconds));
    rb_hash_aset(hash, make_symbol("HEAP_USE_SIZE"), make_fixnum(record.used_bytes));
    rb_hash_aset(hash, make_symbol("HEAP_TOTAL_SIZE"), make_fixnum(record.total_bytes));
    rb_hash_aset(hash, make_symbol("GC_IS_MARKED"), Qtrue);
    rb_ary_push(list, hash);
  }
  return list;
}

static VALUE format_result(VALUE) {
  VALUE text = rb_str_new_cstr("");
  struct profile_record record;
  for (size_t i = 0, count = records.count; is_enabled && i < count && read_record(i, &record);
       i++) {
    if (i == 0)
      rb_str_catf(text, "GC %zu invokes.\n%5s %19s %20s %20s %20s\n", rb_gc_impl_gc_count(nullptr),
                  "Index", "Invoke Time(sec)", "Use Size(byte)", "Total Size(byte)", "GC Time(ms)");
    rb_str_catf(text, "%5zu %19.3f %20zu %20zu %20.3f\n", i + 1, record.start_seconds,
                record.used_bytes, record.total_bytes, record.duration_seconds * 1000);
  }
  return text;
}

static VALUE write_report(int argument_count, const VALUE *arguments, VALUE self) {
  rb_io_write(argument_count ? arguments[0] : rb_stdout, format_result(self));
  return Qnil;
}

void ruby_define_profiler(void) {
  process_start_ns = clock_now_ns();
  VALUE profiler = rb_define_module_under(rb_mGC, "Profiler");
  DEFINE_METHOD(profiler, "enabled?", get_enabled, 0);
  DEFINE_METHOD(profiler, "enable", enable_profiler, 0);
  DEFINE_METHOD(profiler, "disable", disable_profiler, 0);
  DEFINE_METHOD(profiler, "clear", clear_records, 0);
  DEFINE_METHOD(profiler, "total_time", get_total_time, 0);
  DEFINE_METHOD(profiler, "raw_data", get_raw_data, 0);
  DEFINE_METHOD(profiler, "result", format_result, 0);
  DEFINE_METHOD(profiler, "report", write_report, -1);
}
