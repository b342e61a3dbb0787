// Objects whose first word points to a class, with a mark descriptor in the class's second word.
#include <stdlib.h>

#include "libgc/kinds.h"

int GC_gcj_kind, GC_gcj_debug_kind;

constexpr int DESCRIPTOR_OFFSET = WORD_BYTES;
constexpr int WITH_DEBUG_HEADER = 1;

static int create_kind(GC_word descriptor) {
  bool conservative = secure_getenv("GC_IGNORE_GCJ_INFO");
  return (int)GC_new_kind(nullptr, conservative ? GC_DS_LENGTH : descriptor, conservative, true);
}

void GC_init_gcj_malloc(int index, void *procedure) {
  libgc_start();
  HOLD_HEAP_LOCK;
  if (GC_gcj_kind) return;
  libgc_set_procedure((unsigned)index, (GC_mark_proc)procedure);
  GC_gcj_kind =
      create_kind(-(GC_word)(DESCRIPTOR_OFFSET + GC_INDIR_PER_OBJ_BIAS) | GC_DS_PER_OBJECT);
  GC_gcj_debug_kind = create_kind(GC_MAKE_PROC((GC_word)index, WITH_DEBUG_HEADER));
}

static int require_kind(int kind) {
  if (UNLIKELY(!kind)) report_fatal("GC_init_gcj_malloc must come before the first gcj object");
  return kind;
}

static void *set_class(void **object, void *class) {
  if (object) *object = class;
  return object;
}

void *GC_gcj_malloc(size_t size_bytes, void *class) {
  return set_class(GC_generic_malloc(size_bytes, require_kind(GC_gcj_kind)), class);
}

void *GC_gcj_malloc_ignore_off_page(size_t size_bytes, void *class) ALIAS_OF(GC_gcj_malloc);

void *GC_debug_gcj_malloc(size_t size_bytes, void *class, const char *file, int line) {
  return set_class(
      GC_debug_generic_or_special_malloc(size_bytes, require_kind(GC_gcj_debug_kind), file, line),
      class);
}
