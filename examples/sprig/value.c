#include "value.h"

#include <math.h>
#include <string.h>

#include "error.h"

value one_byte_strings[256];

static struct string *allocate_string(size_t length) {
  struct string *string = tine_new_array(types.string, length + 1);
  string->kind = KIND_STRING;
  string->length = length;
  return string;
}

value new_string(const char *bytes, size_t length) {
  struct string *string = allocate_string(length);
  if (length) memcpy(string->bytes, bytes, length);
  return (value)string;
}

void strings_init() {
  for (int byte = 0; byte < 256; byte++)
    one_byte_strings[byte] = new_string(&(char){(char)byte}, 1);
}

value concatenate_strings(const struct string *left, const struct string *right) {
  struct string *string = allocate_string(left->length + right->length);
  memcpy(string->bytes, left->bytes, left->length);
  memcpy(string->bytes + left->length, right->bytes, right->length);
  TINE_KEEP_ALIVE(string);
  return (value)string;
}

value new_symbol(const char *bytes, size_t length) {
  const tine_string *text = tine_intern(bytes, length);
  if (!text) fail("%s", tine_error());
  return (value)text + SYMBOL_TAG;
}

value intern_symbol(const char *name) {
  return new_symbol(name, strlen(name));
}

// Converts a float with an integral value to the equal integer.
INLINE value normalise_number(value v) {
  if (!has_kind(v, KIND_FLOAT)) return v;
  double number = to_double(v);
  bool is_in_range = number >= -0x1p62 && number < 0x1p62;
  return is_in_range && number == (double)(int64_t)number ? from_int((int64_t)number) : v;
}

bool values_equal(value left, value right) {
  if (has_kind(left, KIND_STRING) && has_kind(right, KIND_STRING))
    return strings_equal((struct string *)left, (struct string *)right);
  left = normalise_number(left), right = normalise_number(right);
  if (has_kind(left, KIND_FLOAT) && has_kind(right, KIND_FLOAT))
    return to_double(left) == to_double(right);
  return left == right;
}

static bool is_nan(value v) {
  return has_kind(v, KIND_FLOAT) && isnan(to_double(v));
}

bool keys_equal(value left, value right) {
  return values_equal(left, right) || (is_nan(left) && is_nan(right));
}

static uint32_t hash_bytes(const void *bytes, size_t length) {
  uint64_t hash = 0xcbf29ce484222325; // FNV-1a
  for (size_t i = 0; i < length; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
  TINE_KEEP_ALIVE(bytes);
  return (uint32_t)(hash ^ hash >> 32);
}

// Fibonacci hashing. The shifts make every bit of `word` affect the low bits of the result.
static uint32_t hash_word(uint64_t word) {
  uint64_t product = (word ^ word >> 32) * 0x9e3779b97f4a7c15;
  return (uint32_t)(product >> 32 ^ product >> 47);
}

uint32_t hash_value(value v) {
  v = normalise_number(v);
  switch (get_kind(v)) {
  case KIND_SYMBOL:
    return get_symbol_text(v)->hash;
  case KIND_FLOAT:
    return is_nan(v) ? 0 : hash_bytes(&((struct boxed_float *)v)->number, sizeof(double));
  case KIND_STRING:
    return hash_bytes(((struct string *)v)->bytes, ((struct string *)v)->length);
  default:
    // An object's address is not a stable hash, because the object may move.
    return is_object(v) ? tine_identity_hash((void *)v) : hash_word(v);
  }
}
