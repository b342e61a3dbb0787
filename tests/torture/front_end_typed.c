#include "front_end.h"
#include "tine.h"

enum { PLAIN, TRACED, WITH_DEATH_CALLBACK, NO_BARRIER, UNTYPED, NODE_KINDS };
enum { PLAIN_ARRAY, TAGGED_ARRAY, UNTYPED_ARRAY, ARRAY_KINDS };

static const tine_type *node_types[UNTYPED], *array_types[UNTYPED_ARRAY];
static tine_weak_map *map;

static void trace_node(void *object, tine_visitor *visitor, void *) {
  struct node *node = object;
  node_require_valid(node);
  for (size_t i = 0; i < EDGES; i++) tine_visit(visitor, &node->edges[i]);
  tine_visit(visitor, &node->array);
  tine_visit(visitor, &node->weak);
}

bool front_end_start(void) {
  size_t references[EDGES + 2];
  for (size_t i = 0; i < EDGES + 2; i++)
    references[i] = offsetof(struct node, edges) + i * sizeof(void *);
  tine_layout plain = {.name = "node",
                       .size_bytes = sizeof(struct node),
                       .references = references,
                       .reference_count = EDGES + 2};
  tine_layout nodes[] = {plain, {.name = "traced", .size_bytes = plain.size_bytes}, plain, plain};
  nodes[TRACED].trace = trace_node;
  nodes[WITH_DEATH_CALLBACK].on_death = node_record_death;
  nodes[NO_BARRIER].flags = TINE_TYPE_NO_BARRIER;
  // The later types then start in mixed spans, and leave them while the threads run.
  for (int i = 0; getenv("TORTURE_MANY_TYPES") && i < 64; i++)
    if (!tine_define_type(&nodes[0])) return false;
  for (size_t i = 0; i < UNTYPED; i++) {
    nodes[i].flags |= TINE_TYPE_MOVABLE;
    if (!(node_types[i] = tine_define_type(&nodes[i]))) return false;
  }
  tine_layout array = {.name = "array",
                       .element_bytes = sizeof(void *),
                       .element_references = (size_t[]){0},
                       .element_reference_count = 1,
                       .flags = TINE_TYPE_MOVABLE};
  array_types[PLAIN_ARRAY] = tine_define_type(&array);
  array.tagging = (tine_tagging){.tag_mask = 1};
  array_types[TAGGED_ARRAY] = tine_define_type(&array);
  map = tine_new_weak_map();
  return array_types[PLAIN_ARRAY] && array_types[TAGGED_ARRAY] && map;
}

int front_end_start_thread(pthread_t *thread, void *(*body)(void *), void *argument) {
  return pthread_create(thread, nullptr, body, argument);
}

bool front_end_attach_thread(void) {
  return tine_attach_thread();
}

struct node *front_end_create_node(uint64_t *random) {
  size_t kind = random_below(random, NODE_KINDS);
  struct node *node = kind == UNTYPED ? tine_malloc(sizeof *node) : tine_new(node_types[kind]);
  if (node) node->has_barrier = kind < NO_BARRIER;
  return node;
}

void front_end_store(const struct node *holder, void *slot, void *value) {
  if (holder->has_barrier)
    tine_write(slot, (uintptr_t)value);
  else
    *(void **)slot = value;
}

struct node **front_end_resize_array(struct node **array, size_t count, uint64_t *random) {
  size_t kind = random_below(random, ARRAY_KINDS);
  if (array) return tine_realloc(array, count * sizeof(void *));
  return kind == UNTYPED_ARRAY ? tine_malloc(count * sizeof(void *))
                               : tine_new_array(array_types[kind], count);
}

void front_end_store_element(struct node **slot, struct node *value) {
  tine_write(slot, (uintptr_t)value);
}

void front_end_free(void *object) {
  tine_free(object);
}

static void finalize(void *object, void *) {
  struct node *node = object;
  REQUIRE(node->checksum == ~node->id);
  // No edge expects this id, and on_death is still to come. The id is stored before the checksum.
  *(volatile uint64_t *)&node->id = node->id + 1;
  *(volatile uint64_t *)&node->checksum = ~node->id;
}

// The weak reference's data is a key that nothing else holds, and the key's value holds the node.
void front_end_add_weak_state(struct node *node, uint64_t *random) {
  if (random_below(random, 2)) {
    tine_set_finalizer(node, finalize, nullptr);
    return;
  }
  const tine_string *key = tine_intern(&node->id, sizeof node->id);
  struct node **value = key ? tine_new_array(array_types[PLAIN_ARRAY], 1) : nullptr;
  if (!value) return;
  TINE_WRITE(*value, node);
  if (tine_weak_map_set(map, key, value))
    front_end_store(node, &node->weak, tine_new_weak(node, nullptr, (void *)key));
}

void front_end_check(const struct node *node) {
  REQUIRE(tine_object_start(node) == node);
  if (!node->weak) return;
  REQUIRE(tine_weak_get(node->weak) == node);
  const tine_string *key = tine_find_interned(&node->id, sizeof node->id);
  REQUIRE(key == tine_weak_data(node->weak));
  struct node **value = tine_weak_map_get(map, key);
  REQUIRE(value && *value == node);
}

void front_end_request_collection(uint64_t *random) {
  static void (*const requests[])(void) = {tine_collect, tine_compact, tine_prefork,
                                           tine_idle,    tine_idle,    tine_collect_young};
  requests[random_below(random, sizeof requests / sizeof *requests)]();
}

void front_end_call_blocked(void *(*function)(void *)) {
  tine_blocking(function, nullptr);
}
