// The queries and controls that libgc's interface has and tine.h does not.
#include "microbenchmark.h"

#include <gc/gc_mark.h>

enum { QUERIED = 10000 };

static void read_counters(size_t count, size_t live_count) {
  allocate_live_objects(live_count, 32);
  restart_clock();
  for (size_t i = 0; i < count; i++)
    do_not_optimize((void *)(GC_get_heap_size() + GC_get_free_bytes() + GC_get_total_bytes() +
                             GC_get_bytes_since_gc() + GC_get_gc_no()));
}

static void *identity(void *argument) {
  return argument;
}

static void call_with_lock(size_t count, size_t unused __attribute__((unused))) {
  for (size_t i = 0; i < count; i++) GC_call_with_alloc_lock(identity, nullptr);
}

enum query { IS_MARKED, IS_IN_HEAP, KIND, IS_SAME_OBJECT };

static bool evaluate_query(enum query query, char *object) {
  switch (query) {
  case IS_MARKED:
    return GC_is_marked(object);
  case IS_IN_HEAP:
    return GC_is_heap_ptr(object);
  case KIND:
    return GC_get_kind_and_size(object, &(size_t){0});
  default:
    return GC_same_obj(object + 8, object);
  }
}

static void repeat_query(size_t count, size_t query) {
  void **objects = allocate_live_objects(QUERIED, 48);
  GC_gcollect();
  GC_alloc_lock();
  restart_clock();
  for (size_t i = 0; i < count; i++)
    require(evaluate_query(query, objects[i % QUERIED]), "a live object is known");
  GC_alloc_unlock();
}

static void count_object(void *object, size_t size_bytes, void *count) {
  do_not_optimize(object);
  *(size_t *)count += size_bytes != 0;
}

static void enumerate(size_t count, size_t size_bytes) {
  size_t found_count = 0;
  allocate_live_objects(count, size_bytes);
  GC_gcollect();
  restart_clock();
  GC_alloc_lock();
  GC_enumerate_reachable_objects_inner(count_object, &found_count);
  GC_alloc_unlock();
  require(found_count >= count, "every live object is shown");
}

// As a runtime does for each switch of coroutines.
static void switch_stacks(size_t count, size_t unused __attribute__((unused))) {
  struct GC_stack_base base;
  void *thread = GC_get_my_stackbottom(&base);
  for (size_t i = 0; i < count; i++) {
    GC_alloc_lock();
    GC_set_stackbottom(thread, &base);
    GC_alloc_unlock();
  }
}

static struct {
  void **objects;
  size_t count, words_each;
  GC_push_other_roots_proc push_others;
} stacks;

static void push_stacks(void) {
  for (size_t i = 0; i < stacks.count; i++)
    GC_push_all_eager(stacks.objects + i * stacks.words_each,
                      stacks.objects + (i + 1) * stacks.words_each);
  if (stacks.push_others) stacks.push_others();
}

static void collect_with_pushed_stacks(size_t count, size_t words_each) {
  stacks = (typeof(stacks)){require_allocated(calloc(count * words_each, sizeof(void *))), count,
                            words_each, GC_get_push_other_roots()};
  GC_set_push_other_roots(push_stacks);
  GC_disable();
  for (size_t i = 0; i < count * words_each; i += 8) stacks.objects[i] = GC_malloc(24);
  GC_enable();
  restart_clock();
  for (int i = 0; i < 5; i++) GC_gcollect();
}

static void *register_repeatedly(void *count) {
  struct GC_stack_base base;
  GC_get_stack_base(&base);
  for (size_t i = 0; i < (size_t)count; i++) {
    GC_register_my_thread(&base);
    require_allocated(GC_malloc(24));
    GC_unregister_my_thread();
  }
  return nullptr;
}

// As a foreign thread does around each call into the runtime.
#undef pthread_create
#undef pthread_join
static void register_thread(size_t count, size_t unused __attribute__((unused))) {
  pthread_t thread;
  GC_allow_register_threads();
  require(pthread_create(&thread, nullptr, register_repeatedly, (void *)count) == 0,
          "a thread starts");
  pthread_join(thread, nullptr);
}

static void move_links(size_t count, size_t unused __attribute__((unused))) {
  void **objects = allocate_live_objects(count, 24);
  void **links = require_allocated(GC_malloc_atomic_uncollectable(2 * count * sizeof *links));
  for (size_t i = 0; i < count; i++) GC_register_long_link(&links[i], links[i] = objects[i]);
  restart_clock();
  for (size_t i = 0; i < count; i++)
    require(GC_move_long_link(&links[i], &links[count + i]) == GC_SUCCESS, "a link moves");
}

static void allocate_incrementally(size_t count, size_t live_count) {
  GC_enable_incremental();
  void **objects = allocate_live_objects(live_count, 32);
  restart_clock();
  for (size_t i = 0; i < count; i++) {
    void *object = require_allocated(GC_malloc(32));
    if (i % 16 == 0) objects[permute_index(i, live_count)] = object;
  }
}

static void collect_a_little(size_t count, size_t size_bytes) {
  for (size_t i = 0; i < count; i++) {
    require_allocated(GC_malloc(size_bytes));
    GC_collect_a_little();
  }
}

const struct microbenchmark libgc_call_cases[] = {
    {"statistics-counters", read_counters, 200000, 1000000},
    {"with-lock", call_with_lock, 1000000, 0},
    {"is-marked", repeat_query, 1000000, IS_MARKED},
    {"is-in-heap", repeat_query, 1000000, IS_IN_HEAP},
    {"kind-and-size", repeat_query, 1000000, KIND},
    {"same-object", repeat_query, 1000000, IS_SAME_OBJECT},
    {"enumerate", enumerate, 300000, 24},
    {"switch-stacks", switch_stacks, 1000000, 0},
    {"pushed-stacks", collect_with_pushed_stacks, 1000, 256},
    {"register-thread", register_thread, 5000, 0},
    {"links-move", move_links, 100000, 0},
    {"incremental", allocate_incrementally, 1000000, 500000},
    {"collect-a-little", collect_a_little, 300000, 24},
    {nullptr, nullptr, 0, 0},
};
