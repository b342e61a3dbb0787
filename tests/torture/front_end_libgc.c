#include <gc/gc.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

#include "front_end.h"

static GC_descr descriptor;
static int procedure_kind;

static struct GC_ms_entry *mark_node(GC_word *object, struct GC_ms_entry *top,
                                     struct GC_ms_entry *limit, GC_word) {
  struct node *node = (struct node *)object;
  REQUIRE(node->checksum == ~node->id || node->checksum <= 1);
  for (size_t i = 0; i < EDGES; i++) top = GC_MARK_AND_PUSH(node->edges[i], top, limit, nullptr);
  top = GC_MARK_AND_PUSH(node->array, top, limit, nullptr);
  return GC_MARK_AND_PUSH(node->weak, top, limit, nullptr);
}

bool front_end_start(void) {
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_set_java_finalization(true);
  GC_INIT();
  GC_word references = ((1 << (EDGES + 2)) - 1) << GC_WORD_OFFSET(struct node, edges);
  descriptor = GC_make_descriptor(&references, GC_WORD_LEN(struct node));
  procedure_kind =
      (int)GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark_node), 0), false, true);
  return true;
}

int front_end_start_thread(pthread_t *thread, void *(*body)(void *), void *argument) {
  return GC_pthread_create(thread, nullptr, body, argument);
}

bool front_end_attach_thread(void) {
  return GC_thread_is_registered();
}

struct node *front_end_create_node(uint64_t *random) {
  struct node *node;
  switch (random_below(random, 8)) {
  case 0:
    return GC_malloc_explicitly_typed(sizeof *node, descriptor);
  case 1:
    return GC_generic_malloc(sizeof *node, procedure_kind);
  case 2:
    if (random_below(random, 16)) return GC_malloc(sizeof *node + random_below(random, 600));
    node = GC_malloc_many(sizeof *node);
    if (node) node->id = 0;
    return node;
  default:
    return GC_malloc(sizeof *node);
  }
}

void front_end_store(const struct node *, void *slot, void *value) {
  *(void **)slot = value;
}

struct node **front_end_resize_array(struct node **array, size_t count, uint64_t *) {
  return GC_realloc(array, count * sizeof(void *));
}

void front_end_store_element(struct node **slot, struct node *value) {
  *slot = value;
}

void front_end_free(void *object) {
  GC_free(object);
}

void front_end_add_weak_state(struct node *node, uint64_t *random) {
  if (random_below(random, 2))
    return GC_register_finalizer_no_order(node, node_record_death, nullptr, nullptr, nullptr);
  void **link = GC_malloc_atomic(sizeof *link);
  if (!link) return;
  *link = node;
  if (GC_general_register_disappearing_link(link, node) == GC_SUCCESS) node->weak = link;
}

void front_end_check(const struct node *node) {
  REQUIRE(GC_base((void *)node) == node);
  REQUIRE(!node->weak || *(void **)node->weak == node);
}

void front_end_request_collection(uint64_t *random) {
  size_t choice = random_below(random, 4);
  if (choice == 0) GC_gcollect();
  if (choice == 1) GC_gcollect_and_unmap();
  if (choice > 1) GC_collect_a_little();
}

void front_end_call_blocked(void *(*function)(void *)) {
  GC_do_blocking(function, nullptr);
}
