#include "model.h"

enum { TAG = 5, NAMES = 500, LARGE_COUNT = 20000, MAX_COPY_COUNT = 100 };

tine_weak_map *model_map;
static const tine_type *types[MAX_COPY_COUNT][KIND_COUNT];
static size_t copy_count;

static void trace_item(void *object, tine_visitor *visitor, void *) {
  struct item *item = object;
  tine_visit(visitor, &item->name);
  tine_visit(visitor, &item->edges[0]);
  tine_visit_pinned(visitor, (void *)item->edges[1]);
  tine_visit_range(visitor, &item->edges[2], sizeof item->edges[2]);
}

void model_start(bool has_many_types) {
  static const size_t references[] = {8, 16, 24, 32}, element[] = {0};
  tine_layout plain = {.name = "plain",
                       .size_bytes = sizeof(struct item),
                       .references = references,
                       .reference_count = COUNT_OF(references)};
  tine_layout layouts[] = {plain, plain, {.name = "traced"}, plain, plain};
  layouts[KIND_TAGGED] = (tine_layout){.name = "tagged",
                                       .size_bytes = sizeof(void *),
                                       .element_bytes = sizeof(void *),
                                       .element_references = element,
                                       .element_reference_count = 1,
                                       .tagging = {2, 0, 7}};
  layouts[KIND_TRACED].size_bytes = sizeof(struct item);
  layouts[KIND_TRACED].trace = trace_item;
  layouts[KIND_NO_BARRIER].flags = TINE_TYPE_NO_BARRIER;
  copy_count = has_many_types ? MAX_COPY_COUNT : 1;
  for (size_t copy = 0; copy < copy_count; copy++) {
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
      if (i != KIND_IMMOVABLE) layouts[i].flags |= TINE_TYPE_MOVABLE;
      assert_non_null(types[copy][i] = tine_define_type(&layouts[i]));
    }
  }
  model_map = tine_new_weak_map();
}

struct model *model_new(uint64_t seed) {
  struct model *model = (struct model *)allocate_unscanned_words(sizeof *model / sizeof(void *));
  model->random = seed;
  model->id_count = 1;
  model->queue = tine_new_handle(tine_new_queue());
  for (size_t i = 0; i < ROOTS; i++) {
    struct root *root = &model->roots[i];
    if (i % ROOT_STYLES == ROOT_HANDLE) root->handle = tine_new_handle(nullptr);
    if (i % ROOT_STYLES == ROOT_SLOT) assert_true(tine_add_root_slot(&root->address));
    if (i % ROOT_STYLES == ROOT_RANGE) assert_true(tine_add_roots(&root->address, sizeof(void *)));
  }
  for (size_t i = 0; i < WEAK_CELLS; i++) model->weak_cells[i].reference = tine_new_handle(nullptr);
  return model;
}

void model_drop(struct model *model) {
  for (size_t i = 0; i < ROOTS; i++) model_set_root(model, i, nullptr);
  for (size_t i = 0; i < WEAK_CELLS; i++) tine_free_handle(model->weak_cells[i].reference);
  tine_free_handle(model->queue);
}

struct item *model_new_item(struct model *model) {
  size_t kind = random_below(&model->random, KIND_COUNT + 2) % KIND_COUNT;
  size_t extra =
      random_below(&model->random, 2000) ? random_below(&model->random, 6) * 17 : LARGE_COUNT;
  size_t copy = model->id_count % copy_count;
  struct item *item = kind == KIND_UNTYPED  ? tine_malloc(sizeof *item)
                      : kind == KIND_TAGGED ? tine_new_array(types[copy][kind], 1 + EDGES + extra)
                                            : tine_new(types[copy][kind]);
  assert_non_null(item);
  assert_memory_equal(item, &(struct item){0}, sizeof *item);
  assert_false(tine_weak_map_has(model_map, item));
  assert_true(model->id_count < MAX_IDS);
  item->record = &model->records[model->id_count++];
  item->record->kind = (uint8_t)kind;
  return item;
}

uint32_t model_get_id(const struct model *model, const struct item *item) {
  return item ? (uint32_t)(item->record - model->records) : 0;
}

static size_t format_name(uint32_t id, char text[32]) {
  return (size_t)snprintf(text, 32, "name %u", id % NAMES);
}

void model_set_name(struct model *model, struct item *item) {
  char text[32];
  TINE_WRITE(item->name, tine_intern(text, format_name(model_get_id(model, item), text)));
  item->record->has_name = true;
}

struct item *model_check(const struct model *model, struct item *item, uint32_t id) {
  assert_int_equal(model_get_id(model, item), id);
  if (!item) return nullptr;
  const struct record *record = item->record;
  assert_ptr_equal(tine_object_start(item), item);
  if (record->kind != KIND_UNTYPED)
    assert_ptr_equal(tine_type_of(item), types[id % copy_count][record->kind]);
  assert_false(record->finalized);
  if (record->hashed) assert_int_equal(tine_identity_hash(item), record->hash);
  char text[32];
  assert_ptr_equal(item->name,
                   record->has_name ? tine_find_interned(text, format_name(id, text)) : nullptr);
  return item;
}

struct item *model_get_root(const struct model *model, size_t index) {
  const struct root *root = &model->roots[index];
  return model_check(model, root->handle ? tine_handle_get(root->handle) : root->address, root->id);
}

struct item *model_get_edge(const struct model *model, const struct item *item, size_t edge) {
  return model_check(model, (struct item *)(item->edges[edge] & ~(uintptr_t)TAG),
                     item->record->edges[edge]);
}

struct item *model_get_map_value(const struct model *model, const struct item *item) {
  return model_check(model, tine_weak_map_get(model_map, item), item->record->map_value);
}

struct item *model_get_weak_target(const struct model *model, size_t index) {
  const struct weak_cell *cell = &model->weak_cells[index];
  struct item *target = cell->id ? tine_weak_get(tine_handle_get(cell->reference)) : nullptr;
  if (!target && !cell->soft) return nullptr;
  model_check(model, target, cell->id);
  return !target || target->record->freed ? nullptr : target;
}

void model_set_root(struct model *model, size_t index, struct item *item) {
  struct root *root = &model->roots[index];
  if (index % ROOT_STYLES == ROOT_PIN) {
    if (item) assert_true(tine_pin(item));
    if (root->address) assert_true(tine_unpin(root->address));
  }
  if (root->handle)
    tine_handle_set(root->handle, item);
  else
    root->address = item;
  root->id = model_get_id(model, item);
}

void model_set_edge(struct model *model, struct item *item, size_t edge, struct item *target) {
  enum kind kind = item->record->kind;
  uintptr_t word = (uintptr_t)target | (kind == KIND_TAGGED && target ? TAG : 0);
  if (kind == KIND_UNTYPED || kind == KIND_NO_BARRIER)
    item->edges[edge] = word;
  else if (edge == 0)
    tine_copy(&item->edges[edge], &word, sizeof word);
  else
    TINE_WRITE(item->edges[edge], word);
  item->record->edges[edge] = model_get_id(model, target);
}

static void verify_from(struct model *model, struct item *item) {
  if (!item || item->record->seen_in == model->verification_count) return;
  item->record->seen_in = model->verification_count;
  for (size_t edge = 0; edge < EDGES; edge++) verify_from(model, model_get_edge(model, item, edge));
  verify_from(model, model_get_map_value(model, item));
}

void model_verify(struct model *model) {
  model->verification_count++;
  for (size_t i = 0; i < ROOTS; i++) verify_from(model, model_get_root(model, i));
  for (size_t i = 0; i < WEAK_CELLS; i++)
    if (model->weak_cells[i].soft) verify_from(model, model_get_weak_target(model, i));
  for (size_t i = 0; i < WEAK_CELLS; i++) {
    uint32_t id = model->weak_cells[i].id;
    if (model->records[id].seen_in == model->verification_count)
      assert_non_null(model_get_weak_target(model, i));
  }
}
