// A value is one tagged word:
//
//   ...xx1  a 63-bit integer
//   ...x10  true, false, or an internal sentinel
//   ...100  a symbol: the address of a string in tine's pool, plus 4
//   ...000  the address of an object, which starts with its kind; or nil, so zeroed memory is nil
#pragma once

#include <stdint.h>

#include "heap.h"

// For functions that must be folded into their callers, where their arguments are constants.
#define INLINE [[gnu::always_inline]] static inline

typedef uintptr_t value;

enum : value {
  NIL = 0,
  FALSE = 2,
  TRUE = 6,
  SYMBOL_TAG = 4,
  // Sentinels, which are never visible to a program.
  ABSENT = 10,  // A removed map entry, or an uninitialised global.
  PROCEED = 14, // This and the next two are the completions of a statement that does not return.
  BREAK = 18,
  CONTINUE = 22,
  UNBOXED = 26,  // A float in a register. See frame.h.
  REPLACED = 30, // The completion of a compiled loop that has been recompiled.
};

enum kind {
  KIND_NIL,
  KIND_BOOL,
  KIND_INT,
  KIND_SYMBOL,
  KIND_FLOAT, // This and later kinds are objects.
  KIND_STRING,
  KIND_LIST, // This and later kinds are compared by identity.
  KIND_MAP,
  KIND_WEAK_MAP,
  KIND_FUNCTION,
  KIND_WORKER,
  KIND_CLASS,
  KIND_INSTANCE, // This and later kinds have a class pointer.
  KIND_PROXY,
};

struct boxed_float {
  enum kind kind;
  double number;
};

struct string {
  enum kind kind;
  size_t length;
  char bytes[]; // Null-terminated.
};

INLINE bool is_int(value v) {
  return v & 1;
}
INLINE bool is_object(value v) {
  return v != NIL && (v & 7) == 0;
}
INLINE bool is_true(value v) {
  return v != NIL && v != FALSE;
}

INLINE enum kind get_kind(value v) {
  if (is_object(v)) return *(enum kind *)v;
  if (is_int(v)) return KIND_INT;
  if (v == NIL) return KIND_NIL;
  return (v & 7) == SYMBOL_TAG ? KIND_SYMBOL : KIND_BOOL;
}

// Cheaper than comparing the result of get_kind when `kind` is a constant.
INLINE bool has_kind(value v, enum kind kind) {
  if (kind >= KIND_FLOAT) return is_object(v) && *(enum kind *)v == kind;
  return kind == KIND_INT ? is_int(v) : !is_object(v) && get_kind(v) == kind;
}

INLINE bool is_number(value v) {
  return is_int(v) || has_kind(v, KIND_FLOAT);
}

INLINE value from_bool(bool condition) {
  return condition ? TRUE : FALSE;
}
INLINE value from_int(int64_t number) {
  return (value)number << 1 | 1;
}
INLINE int64_t to_int(value v) {
  return (int64_t)v >> 1;
}
INLINE bool fits_int(int64_t number) {
  return to_int(from_int(number)) == number;
}
INLINE bool truncates_to_int(double number) {
  return __builtin_fabs(number) < 0x1p62;
}

// `v` must be an integer or a float.
INLINE double to_double(value v) {
  return is_int(v) ? (double)to_int(v) : ((struct boxed_float *)v)->number;
}

INLINE value new_float(double number) {
  struct boxed_float *box = tine_new(types.boxed_float);
  box->kind = KIND_FLOAT;
  box->number = number;
  return (value)box;
}

INLINE bool strings_equal(const struct string *left, const struct string *right) {
  return left == right || (left->length == right->length && left->bytes[0] == right->bytes[0] &&
                           __builtin_memcmp(left->bytes, right->bytes, left->length) == 0);
}

extern value one_byte_strings[256];

// `index` must be less than the length of `string`.
INLINE value string_get(const struct string *string, size_t index) {
  unsigned char byte = string->bytes[index];
  TINE_KEEP_ALIVE(string);
  return one_byte_strings[byte];
}

static inline const tine_string *get_symbol_text(value symbol) {
  return (const tine_string *)(symbol - SYMBOL_TAG);
}

static inline const char *get_symbol_name(value symbol) {
  return get_symbol_text(symbol)->bytes;
}

void strings_init();
value new_string(const char *bytes, size_t length);
value concatenate_strings(const struct string *left, const struct string *right);
value new_symbol(const char *bytes, size_t length);
value intern_symbol(const char *name);

// Numbers and strings are compared by content, and all other values by identity.
bool values_equal(value left, value right);

// Equality of map keys, which differs from values_equal only in that NaN equals NaN. Equal keys
// have equal hashes.
bool keys_equal(value left, value right);
uint32_t hash_value(value v);
