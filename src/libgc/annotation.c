#include "libgc/annotation.h"

#include <stdlib.h>

#include "libgc/kinds.h"

constexpr int GUARD_BYTE = 0xc5;
constexpr int FREED_BYTE = 0xdf;

static GC_describe_type_fn describers[MAX_KINDS];
static bool has_found_fault;

static uint32_t compute_signature(const struct annotation *annotation) {
  return (uint32_t)((uintptr_t)annotation * 0x9e3779b97f4a7c15 >> 32) % (UINT32_MAX - 1) + 1;
}

static unsigned char *get_body(struct annotation *annotation) {
  return (unsigned char *)(annotation + 1);
}

static void write_guards(struct annotation *annotation) {
  memset(annotation->guard, GUARD_BYTE, WORD_BYTES);
  memset(get_body(annotation) + annotation->size_bytes, GUARD_BYTE, WORD_BYTES);
}

static bool is_filled(const unsigned char *bytes, int fill_byte, size_t count) {
  return !count || (*bytes == fill_byte && memcmp(bytes, bytes + 1, count - 1) == 0);
}

void *annotation_write(void *start, size_t size_bytes, const char *file, int line) {
  struct annotation *annotation = start;
  annotation->file = file;
  annotation->line = line;
  annotation->size_bytes = size_bytes;
  write_guards(annotation);
  STORE_RELEASE(annotation->signature, compute_signature(annotation)); // Pairs with get_annotation.
  return get_body(annotation);
}

bool annotation_is_freed(const struct annotation *annotation) {
  return LOAD_RELAXED(annotation->signature) == ~compute_signature(annotation);
}

struct annotation *get_annotation(struct object object) {
  struct annotation *annotation = (struct annotation *)object.address;
  if (object.size_bytes < ANNOTATION_EXTRA_BYTES || !object_get_type(object)->zeroed)
    return nullptr;
  bool has_signature = LOAD_ACQUIRE(annotation->signature) == compute_signature(annotation) ||
                       annotation_is_freed(annotation);
  return has_signature && annotation->size_bytes <= object.size_bytes - ANNOTATION_EXTRA_BYTES
             ? annotation
             : nullptr;
}

void annotation_mark_freed(struct annotation *annotation) {
  annotation->signature = ~compute_signature(annotation);
  memset(get_body(annotation), FREED_BYTE, annotation->size_bytes);
}

void GC_register_describe_type_fn(int kind, GC_describe_type_fn describe) {
  libgc_get_kind_type(kind); // Refuses an unknown one.
  HOLD_HEAP_LOCK;
  describers[kind] = describe;
}

static void report_object(const char *problem, struct object object) {
  const struct object_type *type = object_get_type(object);
  const struct annotation *annotation = get_annotation(object);
  void *body = (void *)(object.address + (annotation ? sizeof *annotation : 0));
  char description[GC_TYPE_DESCR_LEN + 1] = "";
  GC_describe_type_fn describe = describers[libgc_get_kind(type)];
  if (describe) describe(body, description);
  const char *name = describe ? description : type->name;
  if (annotation)
    report_line("%s %p (%zu bytes, %s), allocated at %s:%d", problem, body, annotation->size_bytes,
                name, annotation->file ? annotation->file : "unknown", annotation->line);
  else
    report_line("%s %p (at most %zu bytes, %s)", problem, body, object.size_bytes, name);
  has_found_fault = true;
}

void annotation_check(struct annotation *annotation) {
  bool before = !is_filled(annotation->guard, GUARD_BYTE, WORD_BYTES);
  bool after = !is_filled(get_body(annotation) + annotation->size_bytes, GUARD_BYTE, WORD_BYTES);
  if (!before && !after) return;
  report_object(after ? "write past the end of" : "write before the start of",
                object_find_slot((uintptr_t)annotation));
  write_guards(annotation);
}

void annotation_report_leak(struct object object) {
  struct annotation *annotation = get_annotation(object);
  if (!annotation || !annotation_is_freed(annotation))
    report_object("leaked object", object);
  else if (!is_filled(get_body(annotation), FREED_BYTE, annotation->size_bytes))
    report_object("write to the freed object", object);
}

static void check_live_object(struct object object, void *) {
  struct annotation *annotation = get_annotation(object);
  if (annotation && !annotation_is_freed(annotation)) annotation_check(annotation);
}

static void check_live_objects(const struct event *event) {
  if (event_is_old_collection(event)) liveness_each_survivor(check_live_object, nullptr);
}

void annotation_start(void) {
  static struct event_listener listener = {.on_event = check_live_objects};
  events_listen(&listener);
}

void annotation_abort_on_fault(void) {
  if (has_found_fault && secure_getenv("GC_ABORT_ON_LEAK"))
    report_fatal("GC_ABORT_ON_LEAK: an object was leaked or damaged");
}
