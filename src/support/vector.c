#include "support/vector.h"

#include "support/mapping.h"

constexpr size_t MIN_RETAINED_BYTES = 256 * KIB;

static bool resize(struct vector *vector, size_t capacity_bytes) {
  capacity_bytes = round_up(capacity_bytes, mapping_get_page_bytes());
  void *items = mapping_resize(vector->items, vector->capacity_bytes, capacity_bytes);
  if (!items) return false;
  mapping_remove_leak_roots(vector->items, vector->capacity_bytes);
  mapping_add_leak_roots(items, capacity_bytes);
  vector->items = items;
  vector->capacity_bytes = capacity_bytes;
  return true;
}

bool vector_reserve(struct vector *vector, size_t total_bytes) {
  return total_bytes <= vector->capacity_bytes ||
         resize(vector, max_size(total_bytes, 2 * vector->capacity_bytes)) ||
         resize(vector, total_bytes);
}

void vector_trim_to(struct vector *vector, size_t needed_bytes) {
  size_t target_bytes = max_size(2 * needed_bytes, MIN_RETAINED_BYTES);
  if (vector->capacity_bytes > 2 * target_bytes) resize(vector, target_bytes);
}

void vector_free(struct vector *vector) {
  mapping_remove_leak_roots(vector->items, vector->capacity_bytes);
  if (vector->items) mapping_destroy(vector->items, vector->capacity_bytes);
  *vector = (struct vector){0};
}
