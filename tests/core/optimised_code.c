// What an optimising compiler does to references, and misuse of TINE_INIT.
#include "support/support.h"

constexpr long ITEM_COUNT = 64;
constexpr long FIRST_INDEX = 1000000;

struct items {
  long values[ITEM_COUNT];
};

static volatile long first_index = FIRST_INDEX;

// The compiler may keep only values - low, which lies far outside the object.
OWN_FRAME static void fill_items(const tine_handle *handle, bool keeps_alive) {
  struct items *items = tine_handle_get(handle);
  for (long low = first_index, i = low; i < low + ITEM_COUNT; i++) {
    compact();
    items->values[i - low] = i;
  }
  if (keeps_alive) TINE_KEEP_ALIVE(items);
}

static void assert_stores_land(const tine_type *type, bool keeps_alive) {
  tine_handle *handle = tine_new_handle(tine_new(type));
  fill_items(handle, keeps_alive);
  for (long i = 0; i < ITEM_COUNT; i++)
    assert_int_equal(((struct items *)tine_handle_get(handle))->values[i], FIRST_INDEX + i);
}

CASE(keep_alive_pins_a_movable_object, .environment = MOVE_ALL) {
  assert_stores_land(TINE_MOVABLE_STRUCT(struct items), true);
}

CASE(objects_do_not_move_by_default, .environment = MOVE_ALL) {
  const tine_type *type = TINE_STRUCT(struct items);
  assert_stores_land(type, false);
  assert_int_equal(get_stats().moved_bytes, 0);
}

static void poison_buffer(void *wrapper, void *) {
  **(long **)wrapper = -1;
}

OWN_FRAME static long **create_wrapper(long *buffer) {
  long **wrapper = tine_malloc(64);
  *wrapper = buffer;
  tine_set_finalizer(wrapper, poison_buffer, nullptr);
  return wrapper;
}

CASE(keep_alive_delays_a_finalizer) {
  static long buffers[10];
  for (size_t i = 0; i < COUNT_OF(buffers); i++) {
    long **wrapper = create_wrapper(&buffers[i]);
    volatile long *buffer = *wrapper;
    collect();
    assert_int_equal(*buffer, 0);
    TINE_KEEP_ALIVE(wrapper);
  }
  collect();
  assert_int_equal(buffers[0] + buffers[1] + buffers[2], -3);
}

CASE(init_works_anywhere_in_an_old_object, .environment = "TINE_VERIFY=1 TINE_YOUNG_SIZE=64k") {
  constexpr long count = 2000;
  tine_handle *handle = tine_new_handle(new_array(count));
  collect();
  for (long i = 0; i < count; i++) {
    struct node *node = new_node(i);
    TINE_INIT(((struct node **)tine_handle_get(handle))[i], node);
    churn_bytes(KIB);
  }
  for (long i = 0; i < count; i++) assert_int_equal(get_member(handle, (size_t)i)->value, i);
}

CASE(init_works_outside_the_heap_and_on_any_scalar) {
  struct {
    struct node *node;
    double ratio;
    char letter;
  } local;
  TINE_INIT(local.ratio, 1.5);
  TINE_INIT(local.node, new_node(3));
  TINE_INIT(local.letter, 'x');
  assert_true(local.node->value == 3 && local.ratio == 1.5 && local.letter == 'x');
}
