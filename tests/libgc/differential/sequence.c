// Makes a seeded random sequence of libgc calls, and prints everything that a program can observe.
//
//   libgc_sequence SEED
//
// The output must not depend on the collector. So collections happen only on request, and each step
// runs in a new thread on a new stack, which leaves no stale word to retain an object.
#include <gc/gc.h>
#include <gc/gc_disclaim.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "random.h"

enum {
  ROUND_COUNT = 20,
  CALLS_PER_ROUND = 120,
  MAX_OBJECTS = ROUND_COUNT * CALLS_PER_ROUND + 1,
  ROOT_COUNT = 16,
  LINK_COUNT = 32,
  MAX_FINALIZED_OBJECTS = 24, // libgc does not sweep a block that is nearly full.
  PAGE_BYTES = 4096,
  STACK_BYTES = 1 << 20,
  TAG = 1,
};

enum allocator {
  NORMAL,
  ATOMIC,
  UNCOLLECTABLE,
  TYPED,
  PROCEDURE,
  LIST,
  FINALIZED,
  ALLOCATOR_COUNT
};

struct object {
  size_t id;
  void *fields[2]; // TYPED objects trace only the first, and PROCEDURE objects only the second.
};

// In malloc's memory, which is not scanned.
static struct state {
  uint64_t random;
  // libgc takes a due "unreachable" finalizer off the queue again if it waits through a collection.
  // So a sequence either has such finalizers, or lets finalizers wait.
  bool delays_finalizers;
  size_t round, object_count, finalized_object_count;
  enum allocator allocators[MAX_OBJECTS];
  void *liveness_links[MAX_OBJECTS];
  unsigned finalizer_calls[MAX_OBJECTS]; // A decimal digit for each way of being finalized.
  void *links[2][LINK_COUNT];            // Disappearing links, and long links.
} *state;

static struct object *roots[ROOT_COUNT];
static GC_descr descriptor;
static int procedure_kind;

static size_t draw(size_t limit) {
  return random_below(&state->random, limit);
}

static struct GC_ms_entry *mark_second_field(GC_word *words, struct GC_ms_entry *top,
                                             struct GC_ms_entry *limit, GC_word) {
  void **field = &((struct object *)words)->fields[1];
  return GC_MARK_AND_PUSH(*field, top, limit, field);
}

static void record_finalizer(void *address, void *) {
  size_t tag = (uintptr_t)address & TAG;
  state->finalizer_calls[((struct object *)((char *)address - tag))->id] += tag ? 10 : 1;
}

static void record_disclaim(void *object, void *) {
  state->finalizer_calls[((struct object *)object)->id] += 100;
}

static GC_ToggleRefStatus get_toggle_status(void *object) {
  static const GC_ToggleRefStatus statuses[] = {GC_TOGGLE_REF_STRONG, GC_TOGGLE_REF_STRONG,
                                                GC_TOGGLE_REF_WEAK, GC_TOGGLE_REF_DROP};
  size_t id = ((struct object *)object)->id;
  printf("toggle %zu\n", id);
  if (!id) return GC_TOGGLE_REF_DROP;
  return statuses[(id + state->round) % 4];
}

static void print_event(GC_EventType event) {
  printf("event %d in collection %lu\n", (int)event, (unsigned long)GC_get_gc_no());
}

static bool is_filled(const unsigned char *bytes, int byte, size_t size_bytes) {
  return !size_bytes || (*bytes == byte && memcmp(bytes, bytes + 1, size_bytes - 1) == 0);
}

static size_t draw_size(void) {
  static const size_t bases[] = {24, 24, 24, 240, 2040, 4088, 9000, 131060};
  size_t base = bases[draw(sizeof bases / sizeof *bases)];
  return base + draw(24);
}

static void print_properties(char *start, size_t size_bytes) {
  bool is_large = size_bytes + (size_t)GC_get_all_interior_pointers() > PAGE_BYTES / 2;
  printf("%zu bytes: aligned %d, fits %d, base %d\n", size_bytes,
         (uintptr_t)start % (is_large ? PAGE_BYTES : 16) == 0, GC_size(start) >= size_bytes,
         GC_base(start + size_bytes - 1) == start);
}

static void *allocate_with(enum allocator allocator, size_t size_bytes) {
  static const struct GC_finalizer_closure closure = {record_disclaim, nullptr};
  switch (allocator) {
  case ATOMIC:
    return memset(GC_malloc_atomic(size_bytes), 0, size_bytes);
  case UNCOLLECTABLE:
    return GC_malloc_uncollectable(size_bytes);
  case TYPED:
    return GC_malloc_explicitly_typed(size_bytes, descriptor);
  case PROCEDURE:
    return GC_generic_malloc(size_bytes, procedure_kind);
  case LIST:
    void *first = GC_malloc_many(size_bytes);
    GC_NEXT(first) = nullptr;
    return first;
  case FINALIZED:
    return GC_finalized_malloc(size_bytes, &closure);
  default:
    return GC_malloc(size_bytes);
  }
}

static void allocate_object(struct object **root) {
  enum allocator allocator = draw(2) ? NORMAL : (enum allocator)draw(ALLOCATOR_COUNT);
  if (allocator == FINALIZED && state->finalized_object_count++ >= MAX_FINALIZED_OBJECTS)
    allocator = NORMAL;
  size_t size_bytes = allocator == FINALIZED ? sizeof **root : draw_size();
  struct object *object = *root = allocate_with(allocator, size_bytes);
  size_t id = ++state->object_count;
  printf("object %zu from allocator %d: cleared %d\n", id, (int)allocator,
         is_filled((void *)object, 0, size_bytes));
  if (allocator != FINALIZED) print_properties((char *)object, size_bytes);
  state->allocators[object->id = id] = allocator;
  state->liveness_links[id] = object;
  GC_register_long_link(&state->liveness_links[id], GC_base(object));
}

static void resize_object(void) {
  int kind = (int)draw(4);
  size_t old_bytes = draw_size(), new_bytes = draw_size();
  void *old = memset(GC_generic_or_special_malloc(old_bytes, kind), 0x11, old_bytes);
  unsigned char *resized = GC_realloc(old, new_bytes);
  size_t kept_bytes = old_bytes < new_bytes ? old_bytes : new_bytes;
  bool is_cleared = kind == 1 || kind == 2;
  printf("resized: kind %d, kept %d, cleared %d, fits %d\n", GC_get_kind_and_size(resized, nullptr),
         is_filled(resized, 0x11, kept_bytes),
         !is_cleared || is_filled(resized + kept_bytes, 0, new_bytes - kept_bytes),
         GC_size(resized) >= new_bytes);
  GC_free(resized);
}

static void allocate_aligned(void) {
  size_t alignment = (size_t)8 << draw(10);
  printf("alignment %zu: %d\n", alignment,
         (uintptr_t)GC_memalign(alignment, draw_size()) % alignment == 0);
}

static void store_field(struct object *object) {
  static const size_t offsets[] = {0, 0, 0, TAG, 20};
  struct object *target = roots[draw(ROOT_COUNT)];
  size_t offset = offsets[draw(sizeof offsets / sizeof *offsets)], index = draw(2);
  if (target && state->allocators[target->id] == FINALIZED) offset = 0;
  // An invalid displacement would dangle, and might later be a valid one of another object.
  if (offset > TAG && !GC_get_all_interior_pointers()) offset = 0;
  object->fields[index] = target ? (char *)target + offset : nullptr;
  printf("field %zu of %zu is %zu+%zu\n", index, object->id, target ? target->id : 0, offset);
}

static void register_finalizer(struct object *object) {
  static typeof(GC_register_finalizer) *const register_functions[] = {
      GC_register_finalizer, GC_register_finalizer_no_order, GC_register_finalizer_unreachable,
      GC_register_finalizer_ignore_self};
  enum allocator allocator = state->allocators[object->id];
  if (allocator == FINALIZED) return;
  // libgc ignores the layout for ignore_self, and scans from the tagged address.
  size_t index = draw(allocator == TYPED || allocator == PROCEDURE ? 3 : 4);
  size_t tag = allocator == ATOMIC ? draw(2) : 0;
  // Of two "unreachable" finalizers on one object, libgc delays whichever its hash table has last.
  if (register_functions[index] == GC_register_finalizer_unreachable &&
      (tag || state->delays_finalizers))
    index = 0;
  GC_finalization_proc function = draw(8) ? record_finalizer : nullptr, old_function;
  void *old_data;
  register_functions[index]((char *)object + tag, function, (void *)(draw(100) + 1), &old_function,
                            &old_data);
  printf("finalizer %zu on %zu+%zu replaced %d %p\n", index, object->id, tag,
         old_function != nullptr, old_data);
}

static void change_link(struct object *object) {
  size_t is_long = draw(2);
  void **link = &state->links[is_long][draw(LINK_COUNT)];
  void **other = &state->links[is_long][draw(LINK_COUNT)];
  char *target = (char *)GC_base(object) + draw(2);
  size_t operation = draw(4);
  int status;
  if (operation == 0) {
    status = (is_long ? GC_unregister_long_link : GC_unregister_disappearing_link)(link);
  } else if (operation == 1) {
    status = (is_long ? GC_move_long_link : GC_move_disappearing_link)(link, other);
    if (status == GC_SUCCESS) *other = *link;
  } else {
    *link = (void *)object->id;
    status =
        (is_long ? GC_register_long_link : GC_general_register_disappearing_link)(link, target);
  }
  printf("link operation %zu: %d\n", operation, status);
}

static void *make_calls(void *) {
  for (int call = 0; call < CALLS_PER_ROUND; call++) {
    struct object **root = &roots[draw(ROOT_COUNT)];
    size_t choice = *root ? draw(20) : 0;
    if (choice < 4)
      allocate_object(root);
    else if (choice < 9)
      store_field(*root);
    else if (choice < 13)
      register_finalizer(*root);
    else if (choice < 16)
      change_link(*root);
    else if (choice == 16)
      draw(2) ? resize_object() : allocate_aligned();
    else if (choice == 17 && state->allocators[(*root)->id] != FINALIZED && !draw(3))
      printf("toggle added: %d\n", GC_toggleref_add(*root, (int)draw(2)));
    else
      *root = nullptr;
  }
  return nullptr;
}

static void *collect(void *) {
  // libgc leaves the last toggle reference on its stack, so that must be one that does not matter.
  GC_toggleref_add(GC_malloc_uncollectable(sizeof(struct object)), false);
  GC_enable();
  GC_gcollect();
  GC_disable();
  return nullptr;
}

static void *print_outcome(void *) {
  printf("due %d\n", GC_should_invoke_finalizers());
  if (!state->delays_finalizers || draw(3)) printf("invoked %d\n", GC_invoke_finalizers());
  for (size_t id = 1; id <= state->object_count; id++) {
    if (state->finalizer_calls[id]) printf("finalized %zu: %u\n", id, state->finalizer_calls[id]);
    if (state->liveness_links[id]) printf("alive %zu\n", id);
    state->finalizer_calls[id] = 0;
  }
  for (size_t index = 0; index < LINK_COUNT; index++)
    printf("links %zu: %p %p\n", index, state->links[0][index], state->links[1][index]);
  return nullptr;
}

static void run_on_new_stack(void *(*step)(void *)) {
  void *stack =
      mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_attr_t attributes;
  pthread_t thread;
  if (stack == MAP_FAILED || pthread_attr_init(&attributes) ||
      pthread_attr_setstack(&attributes, stack, STACK_BYTES) ||
      GC_pthread_create(&thread, &attributes, step, nullptr) || GC_pthread_join(thread, nullptr))
    abort();
  pthread_attr_destroy(&attributes);
  munmap(stack, STACK_BYTES);
}

static void *configure(void *) {
  GC_register_displacement(TAG);
  GC_init_finalized_malloc();
  descriptor = GC_make_descriptor(&(GC_word){2}, 3);
  GC_word procedure = GC_MAKE_PROC(GC_new_proc(mark_second_field), 0);
  procedure_kind = (int)GC_new_kind(GC_new_free_list(), procedure, false, true);
  GC_set_toggleref_func(get_toggle_status);
  GC_set_on_collection_event(print_event);
  return nullptr;
}

int main(int argument_count, char **arguments) {
  if (argument_count != 2) return fputs("usage: libgc_sequence SEED\n", stderr), EXIT_FAILURE;
  state = calloc(1, sizeof *state);
  state->random = strtoull(arguments[1], nullptr, 10);
  state->delays_finalizers = state->random / 2 % 2;
  GC_set_all_interior_pointers((int)(state->random % 2));
  GC_set_dont_precollect(true);
  GC_set_finalize_on_demand(true);
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_INIT();
  GC_disable();
  // Static data is left out, since libgc's own holds addresses that it has used.
  GC_set_no_dls(true);
  GC_add_roots(roots, roots + ROOT_COUNT);
  run_on_new_stack(configure);
  for (; state->round < ROUND_COUNT; state->round++) {
    run_on_new_stack(make_calls);
    run_on_new_stack(collect);
    run_on_new_stack(print_outcome);
  }
}
