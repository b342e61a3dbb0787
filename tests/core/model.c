// Random programs that use all of tine.h at once, on several threads and in forked children, with
// the checker on. MODEL_SEED picks other programs.
#include "support/model.h"

enum { THREADS = 3, STEPS = 100000, CHILD_STEPS = 12000, FORK_INTERVAL = 30000, VICTIMS = 16 };

struct run {
  struct model *model;
  tine_handle *victims[VICTIMS]; // Objects that nothing else keeps alive, to be freed explicitly.
  pid_t child;
  unsigned fork_depth;
};

static atomic_size_t finalizers_pending, polled_count;

static size_t draw_below(struct model *model, size_t limit) {
  return random_below(&model->random, limit);
}

static struct item *pick(struct model *model) {
  struct item *item = draw_below(model, 8)
                          ? model_get_root(model, draw_below(model, ROOTS))
                          : model_get_weak_target(model, draw_below(model, WEAK_CELLS));
  for (size_t hops = draw_below(model, 8); item && hops; hops--) {
    size_t edge = draw_below(model, EDGES + 1);
    struct item *next =
        edge < EDGES ? model_get_edge(model, item, edge) : model_get_map_value(model, item);
    if (next) item = next;
  }
  return item;
}

// In a child: that of the thread which forked.
static const struct model *surviving_model;

// A fork may catch another thread with a victim only on its stack, which the child does not have.
static bool was_left_behind(const struct item *item) {
  return surviving_model && (uintptr_t)item->record - (uintptr_t)surviving_model->records >=
                                surviving_model->id_count * sizeof *item->record;
}

static void finalize(void *object, void *record) {
  const struct item *item = object;
  assert_ptr_equal(item->record, record);
  assert_false(item->record->freed && !was_left_behind(item));
  assert_false(atomic_exchange(&item->record->finalized, true));
  finalizers_pending--;
}

static void refer_weakly(struct model *model, struct item *item, bool soft) {
  struct weak_cell *cell = &model->weak_cells[draw_below(model, WEAK_CELLS)];
  tine_weak *reference = (soft ? tine_new_soft : tine_new_weak)(
      item, tine_handle_get(model->queue), new_node(model_get_id(model, item)));
  tine_handle_set(cell->reference, reference);
  cell->id = model_get_id(model, item);
  cell->soft = soft;
}

static void poll_queue(struct model *model) {
  for (tine_weak *reference; (reference = tine_queue_poll(tine_handle_get(model->queue)));) {
    assert_null(tine_weak_get(reference));
    assert_in_range(((struct node *)tine_weak_data(reference))->value, 1, model->id_count - 1);
    polled_count++;
  }
}

static void set_map_value(struct model *model, struct item *key, struct item *value) {
  if (value)
    assert_true(tine_weak_map_set(model_map, key, value));
  else
    assert_int_equal(tine_weak_map_remove(model_map, key), key->record->map_value != 0);
  key->record->map_value = model_get_id(model, value);
}

static void decorate(struct model *model, struct item *item, bool may_hold) {
  struct record *record = item->record;
  switch (draw_below(model, 6)) {
  case 0:
    record->hash = tine_identity_hash(item);
    record->hashed = true;
    break;
  case 1:
    model_set_name(model, item);
    break;
  case 2:
    refer_weakly(model, item, may_hold && draw_below(model, 4) == 0);
    break;
  case 3:
    finalizers_pending += !record->has_finalizer;
    record->has_finalizer = true;
    assert_true(tine_set_finalizer(item, finalize, record));
    break;
  default:
    set_map_value(model, item, draw_below(model, 2) ? pick(model) : model_new_item(model));
  }
}

static void replace_victim(struct run *run) {
  struct model *model = run->model;
  tine_handle **handle = &run->victims[draw_below(model, VICTIMS)];
  struct item *victim = *handle ? tine_handle_get(*handle) : nullptr;
  tine_free_handle(*handle);
  if (victim) {
    finalizers_pending -= victim->record->has_finalizer;
    tine_free(victim);
  }
  victim = model_new_item(model);
  model_set_edge(model, victim, draw_below(model, EDGES), pick(model));
  if (draw_below(model, 2)) decorate(model, victim, false);
  victim->record->freed = true; // Or going to be, so nothing else may come to hold it.
  *handle = tine_new_handle(victim);
}

// Mostly the old target stays reachable, so that the graph grows large and deep.
static void insert_after(struct model *model, struct item *item) {
  size_t edge = draw_below(model, EDGES);
  struct item *added = model_new_item(model);
  if (draw_below(model, 4))
    model_set_edge(model, added, draw_below(model, EDGES), model_get_edge(model, item, edge));
  model_set_edge(model, item, edge, added);
}

static void request_collection(struct model *model) {
  static void (*const requests[])(void) = {tine_collect, tine_compact,       tine_prefork,
                                           tine_idle,    tine_collect_young, tine_collect_young};
  requests[draw_below(model, COUNT_OF(requests))]();
  model_verify(model);
}

static void step(struct run *run) {
  struct model *model = run->model;
  size_t choice = draw_below(model, 100);
  struct item *item = pick(model);
  if (!item || choice < 2)
    model_set_root(model, draw_below(model, ROOTS), choice % 2 ? item : model_new_item(model));
  else if (choice < 45)
    insert_after(model, item);
  else if (choice < 60)
    model_set_edge(model, item, draw_below(model, EDGES), pick(model));
  else if (choice < 82)
    decorate(model, item, true);
  else if (choice < 90)
    replace_victim(run);
  else if (choice < 99)
    churn_bytes(draw_below(model, 1024));
  else if (draw_below(model, 60))
    poll_queue(model);
  else
    request_collection(model);
}

static void take_steps(struct run *run, size_t count);

// The parent goes on beside its child, so that both work on a shared heap.
static void fork_child(struct run *run) {
  if (run->child) expect_success(run->child);
  run->child = fork();
  assert_true(run->child >= 0);
  if (run->child) return;
  surviving_model = run->model;
  run->fork_depth++;
  run->model->random++;
  take_steps(run, CHILD_STEPS);
  _exit(EXIT_SUCCESS);
}

static void take_steps(struct run *run, size_t count) {
  for (size_t i = 1; i <= count; i++) {
    step(run);
    if (run->fork_depth ? run->fork_depth == 1 && i == count / 2 : i % FORK_INTERVAL == 0)
      fork_child(run);
    // Between children, the heap is the parent's own again.
    if (!run->fork_depth && run->child && i % FORK_INTERVAL == FORK_INTERVAL / 4) {
      expect_success(run->child);
      run->child = 0;
    }
  }
  model_verify(run->model);
  if (run->child) expect_success(run->child);
}

static void *run_thread(void *number) {
  const char *seed = getenv("MODEL_SEED");
  struct run run = {
      .model = model_new((uintptr_t)number + (seed ? strtoul(seed, nullptr, 10) * THREADS : 0))};
  run.fork_depth = number ? 2 : 0;
  take_steps(&run, STEPS);
  model_drop(run.model);
  for (size_t i = 0; i < VICTIMS; i++) {
    struct item *victim = tine_handle_get(run.victims[i]);
    tine_free_handle(run.victims[i]);
    finalizers_pending -= victim->record->has_finalizer;
    tine_free(victim);
  }
  return nullptr;
}

static void run_model(void) {
  set_option("verify", "on");
  model_start(getenv("MODEL_MANY_TYPES") != nullptr);
  pthread_t threads[THREADS];
  for (size_t i = 0; i < THREADS; i++) threads[i] = start_thread(run_thread, (void *)i);
  for (size_t i = 0; i < THREADS; i++) join_thread(threads[i]);
  // This thread has never held one of the objects, so nothing stale can keep them.
  for (int round = 0; round < 3; round++) collect();
  assert_int_equal(finalizers_pending, 0);
  assert_int_equal(tine_weak_map_count(model_map), 0);
  assert_null(tine_find_interned("name 1", 6));
  assert_true(polled_count > 0);
  if (getenv("TINE_STRESS")) assert_true(get_stats().moved_bytes > 0);
  assert_true(get_stats().young_collections > 0);
}

#define MODEL_CASE(name, variables)                                                                \
  CASE(name, .environment = variables " TINE_KERNEL_TRACKING=on") {                                \
    case_require_write_tracking();                                                                 \
    run_model();                                                                                   \
    assert_true(get_stats().kernel_tracking);                                                      \
  }                                                                                                \
  CASE(name##_untracked, .environment = variables " TINE_KERNEL_TRACKING=off") {                   \
    run_model();                                                                                   \
  }

// NOLINTBEGIN(bugprone-macro-parentheses): string literals are being joined.
MODEL_CASE(serial_model, "TINE_MODE=serial TINE_YOUNG_SIZE=128k TINE_TENURING_THRESHOLD=3")
MODEL_CASE(parallel_model, "TINE_MODE=parallel TINE_THREADS=3 TINE_STRESS=8000")
MODEL_CASE(concurrent_model, "TINE_MODE=concurrent TINE_THREADS=2 TINE_STRESS=4000")
MODEL_CASE(many_types_model,
           "TINE_MODE=concurrent TINE_THREADS=8 TINE_STRESS=4000 MODEL_MANY_TYPES=1")
// NOLINTEND(bugprone-macro-parentheses)
