// Kinds and descriptors, as the collector's types. Kinds and types are never undefined.
#pragma once

#include "libgc/adapter.h"

enum { KIND_UNCOLLECTABLE = 2, KIND_ATOMIC_UNCOLLECTABLE, FIRST_NEW_KIND, MAX_KINDS = 256 };
constexpr int KIND_FLAGS = TYPE_AMBIGUOUS | TINE_TYPE_NO_BARRIER;

// GC_make_descriptor names this mark procedure, with a type's address as its environment.
// Its first call allocates the index; until then this is one that no descriptor can hold.
extern unsigned libgc_typed_procedure;

// Null unless the descriptor comes from GC_make_descriptor.
static inline const struct object_type *libgc_get_described_type(GC_word descriptor) {
  constexpr int SCALE = GC_MAX_MARK_PROCS << GC_DS_TAG_BITS;
  bool typed = descriptor % SCALE == GC_MAKE_PROC(LOAD_RELAXED(libgc_typed_procedure), 0);
  return typed ? (const struct object_type *)(descriptor / SCALE) : nullptr;
}

// An unknown kind ends the process.
const struct object_type *libgc_get_kind_type(int kind);

// Typed objects count as the built-in kind that is most like them.
int libgc_get_kind(const struct object_type *type);

// Under the heap lock. Running out of memory ends the process.
const struct object_type *libgc_define_type(tine_layout layout);

// Adds the padding, and asks the client's handler if it fails.
void *libgc_allocate(const struct object_type *type, size_t size_bytes);

void libgc_set_procedure(unsigned index, GC_mark_proc procedure);

// While a mark procedure runs, where its references go.
extern tine_visitor *libgc_procedure_visitor;
