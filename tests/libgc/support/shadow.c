#include "shadow.h"

#include "support.h"

// Word 0 is the id. Edges are spread over the rest, so that a large object has them on many pages.
enum { MIN_WORDS = 1 + EDGES, FILLED_WORDS = 48 };

struct kind {
  void *(*allocate)(size_t size_bytes);
  bool scanned, uncollectable, resizable, fixed_size;
};

static GC_descr typed_descriptor;
static int procedure_kind;
static atomic_size_t last_id, pending_finalizers;
static atomic_bool *finalized;

static struct GC_ms_entry *mark_edges(GC_word *object, struct GC_ms_entry *top,
                                      struct GC_ms_entry *limit, GC_word) {
  for (size_t i = 1; i <= EDGES; i++)
    top = GC_MARK_AND_PUSH(((void **)object)[i], top, limit, nullptr);
  return top;
}

static void *allocate_typed(size_t size_bytes) {
  return GC_malloc_explicitly_typed(size_bytes, typed_descriptor);
}

static void *allocate_with_procedure(size_t size_bytes) {
  return GC_generic_malloc(size_bytes, procedure_kind);
}

static void *allocate_from_chain(size_t size_bytes) {
  void *object = GC_malloc_many(size_bytes);
  GC_NEXT(object) = nullptr;
  return object;
}

static const struct kind kinds[] = {
    {GC_malloc, .scanned = true, .resizable = true},
    {GC_malloc, .scanned = true, .resizable = true},
    {GC_malloc_atomic, .resizable = true},
    {GC_malloc_uncollectable, .scanned = true, .uncollectable = true, .resizable = true},
    {GC_malloc_atomic_uncollectable, .uncollectable = true},
    {allocate_typed, .scanned = true, .fixed_size = true},
    {allocate_with_procedure, .scanned = true, .fixed_size = true},
    {allocate_from_chain, .scanned = true, .fixed_size = true},
};

void shadows_prepare(size_t max_objects) {
  typed_descriptor = GC_make_descriptor(&(GC_word){(1 << MIN_WORDS) - 2}, MIN_WORDS);
  procedure_kind = create_procedure_kind(mark_edges, 0);
  finalized = calloc(max_objects + 1, sizeof *finalized);
  GC_register_displacement(1);
}

size_t shadows_count_pending_finalizers(void) {
  return pending_finalizers;
}

static void finalize_object(void *object, void *flag) {
  assert_ptr_equal(&finalized[*(size_t *)object], flag);
  assert_false(atomic_exchange((atomic_bool *)flag, true));
  pending_finalizers--;
}

static size_t draw_word_count(unsigned *seed) {
  int percentile = rand_r(seed) % 100;
  return MIN_WORDS + rand_r(seed) % (percentile == 0 ? 20000 : percentile < 10 ? 600 : 24);
}

void **shadow_get_edge_slot(const struct shadow *shadow, size_t edge) {
  return (void **)shadow->object + shadow->words - 1 - edge * ((shadow->words - 1) / EDGES);
}

static void *get_edge_value(const struct edge *edge) {
  return edge->target ? (char *)edge->target->object + edge->offset_bytes : nullptr;
}

static void get_expected_prefix(const struct shadow *shadow, size_t words[FILLED_WORDS]) {
  words[0] = shadow->id;
  for (size_t i = 1; i < FILLED_WORDS; i++) words[i] = ~(shadow->id * FILLED_WORDS + i);
  for (size_t edge = 0; edge < shadow->edge_count; edge++) {
    size_t index = shadow_get_edge_slot(shadow, edge) - (void **)shadow->object;
    if (index < FILLED_WORDS) words[index] = (size_t)get_edge_value(&shadow->edges[edge]);
  }
}

static size_t get_filled_bytes(const struct shadow *shadow) {
  return (shadow->words < FILLED_WORDS ? shadow->words : FILLED_WORDS) * sizeof(size_t);
}

static void *fill_and_register(struct shadow *shadow, void *object, unsigned *seed) {
  shadow->object = object;
  size_t start[FILLED_WORDS];
  get_expected_prefix(shadow, start);
  memcpy(object, start, get_filled_bytes(shadow));
  for (size_t edge = 0; edge < shadow->edge_count; edge++)
    *shadow_get_edge_slot(shadow, edge) = get_edge_value(&shadow->edges[edge]);

  shadow->has_link = rand_r(seed) % 4 == 0;
  shadow->weak_link = object;
  if (shadow->has_link) GC_general_register_disappearing_link(&shadow->weak_link, object);
  shadow->has_finalizer = !shadow->kind->uncollectable && rand_r(seed) % 8 == 0;
  if (shadow->has_finalizer) {
    pending_finalizers++;
    GC_register_finalizer_no_order(object, finalize_object, &finalized[shadow->id], nullptr,
                                   nullptr);
  }
  return object;
}

static void unregister_shadow(struct shadow *shadow) {
  if (shadow->has_link) GC_unregister_disappearing_link(&shadow->weak_link);
  if (shadow->has_finalizer) {
    GC_register_finalizer_no_order(shadow->object, nullptr, nullptr, nullptr, nullptr);
    pending_finalizers--;
  }
  shadow->has_link = shadow->has_finalizer = false;
}

void *shadow_allocate(struct shadow *shadow, unsigned *seed) {
  const struct kind *kind = &kinds[rand_r(seed) % COUNT_OF(kinds)];
  *shadow = (struct shadow){.id = ++last_id,
                            .kind = kind,
                            .words = kind->fixed_size ? MIN_WORDS : draw_word_count(seed),
                            .edge_count = kind->scanned ? EDGES : 0};
  void *object = kind->allocate(shadow->words * sizeof(size_t));
  assert_non_null(object);
  if (kind->scanned) assert_filled(object, 0, shadow->words * sizeof(size_t));
  return fill_and_register(shadow, object, seed);
}

void *shadow_reallocate(struct shadow *shadow, unsigned *seed) {
  if (!shadow->kind->resizable) return shadow->object;
  // Shrinking cuts edges off, so this frame holds their targets meanwhile.
  void *volatile targets[EDGES];
  for (size_t edge = 0; edge < EDGES; edge++) targets[edge] = get_edge_value(&shadow->edges[edge]);
  for (size_t edge = 0; edge < shadow->edge_count; edge++)
    *shadow_get_edge_slot(shadow, edge) = nullptr;
  unregister_shadow(shadow);
  shadow->words = draw_word_count(seed);
  size_t *object = GC_realloc(shadow->object, shadow->words * sizeof(size_t));
  assert_int_equal(*object, shadow->id);
  fill_and_register(shadow, object, seed);
  GC_reachable_here(targets);
  return object;
}

size_t shadow_draw_valid_offset(const struct shadow *shadow, unsigned *seed) {
  return rand_r(seed) % (GC_get_all_interior_pointers() ? shadow->words * sizeof(size_t) : 2);
}

void shadow_check(const struct shadow *shadow) {
  assert_false(finalized[shadow->id]);
  assert_ptr_equal(shadow->weak_link, shadow->object);
  assert_ptr_equal(GC_base(shadow->object), shadow->object);
  size_t start[FILLED_WORDS];
  get_expected_prefix(shadow, start);
  if (memcmp(shadow->object, start, get_filled_bytes(shadow)) != 0)
    assert_memory_equal(shadow->object, start, get_filled_bytes(shadow));
  for (size_t edge = 0; edge < shadow->edge_count; edge++)
    assert_ptr_equal(*shadow_get_edge_slot(shadow, edge), get_edge_value(&shadow->edges[edge]));
}

void shadow_free(struct shadow *shadow) {
  unregister_shadow(shadow);
  GC_free(shadow->object);
  shadow->object = nullptr;
}

void shadow_abandon(struct shadow *shadow) {
  if (shadow->object && shadow->kind->uncollectable) {
    assert_int_equal(*(size_t *)shadow->object, shadow->id);
    shadow_free(shadow);
  } else if (shadow->has_link) {
    GC_unregister_disappearing_link(&shadow->weak_link);
  }
}
