// tine.h: weak and soft references, their queues, weak maps and the string pool.
#include "api/library_types.h"
#include "runtime/embedder.h"

static struct library_type weak_type = {
    .layout = {.name = "tine_weak",
               .size_bytes = sizeof(tine_weak),
               .references =
                   (const size_t[]){offsetof(tine_weak, data), offsetof(tine_weak, queue),
                                    offsetof(tine_weak, next), offsetof(tine_weak, strong_target)},
               .reference_count = 4,
               .flags = TINE_TYPE_MOVABLE}};
static struct library_type queue_type = {
    .layout = {.name = "tine_queue",
               .size_bytes = sizeof(tine_queue),
               .references =
                   (const size_t[]){offsetof(tine_queue, first), offsetof(tine_queue, last)},
               .reference_count = 2,
               .flags = TINE_TYPE_MOVABLE}};
static struct library_type map_type = {
    .layout = {.name = "tine_weak_map", .size_bytes = sizeof(tine_weak_map)}};
static struct library_type string_type = {.layout = {.name = "tine_string",
                                                     .size_bytes = sizeof(tine_string),
                                                     .element_bytes = 1,
                                                     .flags = TINE_TYPE_UNZEROED}};

static tine_weak *create_reference(void *target, tine_queue *queue, void *data, bool soft) {
  tine_weak *reference = library_type_new(&weak_type, 0);
  if (!reference) return nullptr;
  object_record_weak_referent((uintptr_t)reference);
  TINE_WRITE(reference->data, data);
  TINE_WRITE(reference->queue, queue);
  HOLD_HEAP_LOCK;
  reference->target = (uintptr_t)target;
  if (!heap_contains(reference->target)) return reference;
  if (soft) soft_references_register(reference);
  if (weak_references_add(reference)) return reference;
  report_error("out of memory while adding a weak reference");
  return nullptr;
}

tine_weak *tine_new_weak(void *target, tine_queue *queue, void *data) {
  return create_reference(target, queue, data, false);
}

tine_weak *tine_new_soft(void *target, tine_queue *queue, void *data) {
  return create_reference(target, queue, data, true);
}

void *tine_weak_get(tine_weak *reference) {
  if (!runtime_attach_thread()) return nullptr;
  uintptr_t target = LOAD_RELAXED(reference->target);
  if (target && LOAD_RELAXED(reference->read_timestamp))
    soft_references_record_read(reference, target);
  return (void *)target;
}

void *tine_weak_data(const tine_weak *reference) {
  return reference->data;
}

tine_queue *tine_new_queue(void) {
  return library_type_new(&queue_type, 0);
}

tine_weak *tine_queue_poll(tine_queue *queue) {
  if (!runtime_attach_thread() || !LOAD_RELAXED(queue->first)) return nullptr;
  HOLD_HEAP_LOCK;
  return weak_references_poll(queue);
}

tine_weak_map *tine_new_weak_map(void) {
  tine_weak_map *map = library_type_new(&map_type, 0);
  object_record_weak_referent((uintptr_t)map);
  return map;
}

bool tine_weak_map_set(tine_weak_map *map, const void *key, void *value) {
  if (!key) return report_error("the key of a weak map cannot be NULL");
  return runtime_attach_thread() && (weak_maps_set(map, (uintptr_t)key, (uintptr_t)value) ||
                                     report_error("out of memory while adding to a weak map"));
}

void *tine_weak_map_get(const tine_weak_map *map, const void *key) {
  return runtime_attach_thread() ? (void *)weak_maps_get(map, (uintptr_t)key).value : nullptr;
}

bool tine_weak_map_has(const tine_weak_map *map, const void *key) {
  return runtime_attach_thread() && weak_maps_get(map, (uintptr_t)key).found;
}

bool tine_weak_map_remove(tine_weak_map *map, const void *key) {
  return runtime_attach_thread() && weak_maps_remove(map, (uintptr_t)key);
}

size_t tine_weak_map_count(const tine_weak_map *map) {
  return LOAD_RELAXED(map->count);
}

static NOINLINE const tine_string *add_string(const void *bytes, size_t length, uint32_t hash) {
  tine_string *string = library_type_new(&string_type, length + 1);
  if (!string) return nullptr;
  *string = (tine_string){(uint32_t)length, hash};
  *(char *)mempcpy(string->bytes, bytes, length) = '\0';
  HOLD_HEAP_LOCK;
  const tine_string *pooled = string_table_add(string);
  if (!pooled) report_error("out of memory while adding to the string pool");
  return pooled;
}

ALWAYS_INLINE const tine_string *look_up(const void *bytes, size_t length, bool add) {
  if (UNLIKELY(length > UINT32_MAX || (!bytes && length))) {
    report_error("cannot intern %zu bytes at %p: the limit is 4 GiB of memory", length, bytes);
    return nullptr;
  }
  if (!runtime_attach_thread()) return nullptr;
  if (!bytes) bytes = "";
  uint32_t hash = string_table_hash(bytes, length);
  const tine_string *string = string_table_find(bytes, length, hash);
  return string || !add ? string : add_string(bytes, length, hash);
}

const tine_string *tine_intern(const void *bytes, size_t length) {
  return look_up(bytes, length, true);
}

const tine_string *tine_find_interned(const void *bytes, size_t length) {
  return look_up(bytes, length, false);
}
