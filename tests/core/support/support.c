#include "support.h"

#include <sys/mman.h>

struct node *new_node(long value) {
  static const tine_type *_Atomic type;
  if (!type) type = TINE_MOVABLE_STRUCT(struct node, next);
  struct node *node = tine_new(type);
  assert_non_null(node);
  node->value = value;
  return node;
}

void **new_array(size_t count) {
  static const tine_type *_Atomic type;
  if (!type)
    type = tine_define_type(&(tine_layout){.name = "array",
                                           .element_bytes = sizeof(void *),
                                           .element_references = (size_t[]){0},
                                           .element_reference_count = 1,
                                           .flags = TINE_TYPE_MOVABLE});
  void **array = tine_new_array(type, count);
  assert_non_null(array);
  return array;
}

tine_handle *create_batch(size_t count) {
  void **array = new_array(count);
  for (size_t i = 0; i < count; i++) TINE_WRITE(array[i], new_node((long)i));
  return tine_new_handle(array);
}

struct node *get_member(const tine_handle *batch, size_t index) {
  return ((struct node **)tine_handle_get(batch))[index];
}

tine_handle *create_weak_batch(const tine_handle *batch, size_t count) {
  void **array = new_array(count);
  for (size_t i = 0; i < count; i++)
    TINE_WRITE(array[i], tine_new_weak(get_member(batch, i), nullptr, nullptr));
  return tine_new_handle(array);
}

size_t count_live_objects(const tine_handle *weak_batch, size_t count) {
  size_t alive = 0;
  for (size_t i = 0; i < count; i++) {
    const struct node *node = tine_weak_get(((tine_weak **)tine_handle_get(weak_batch))[i]);
    if (node) assert_int_equal(node->value, i);
    alive += node != nullptr;
  }
  return alive;
}

void **allocate_unscanned_words(size_t count) {
  return mmap(nullptr, count * sizeof(void *), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
              -1, 0);
}

void **copy_addresses(const tine_handle *batch, size_t count) {
  return memcpy(allocate_unscanned_words(count), tine_handle_get(batch), count * sizeof(void *));
}

size_t count_moved(const tine_handle *batch, void *const *addresses, size_t count) {
  size_t moved = 0;
  for (size_t i = 0; i < count; i++) {
    if (!get_member(batch, i)) continue;
    assert_int_equal(get_member(batch, i)->value, i);
    moved += get_member(batch, i) != addresses[i];
  }
  return moved;
}

void collect(void) {
  scrub_stack();
  tine_collect();
}

void collect_young(void) {
  scrub_stack();
  tine_collect_young();
}

void compact(void) {
  scrub_stack();
  tine_compact();
}

void churn_bytes(size_t size_bytes) {
  for (size_t done = 0; done < size_bytes; done += sizeof(struct node)) new_node(-1);
}

tine_stats get_stats(void) {
  tine_stats all;
  tine_get_stats(&all, sizeof all);
  return all;
}

void set_option(const char *name, const char *value) {
  if (!tine_set_option(name, value)) fail_msg("%s", tine_error());
}
