// The methods of strings, lists, maps and weak maps.
#include <string.h>

#include "builtins.h"
#include "intrinsics.h"
#include "text.h"

static value builtin_string_split(const value *arguments, int) {
  struct string *string = (struct string *)arguments[0];
  struct string *separator = (struct string *)expect_kind(arguments[1], KIND_STRING);
  if (!separator->length) fail("the separator is empty");
  struct list *parts = new_list(0);
  for (const char *start = string->bytes, *end = start + string->length;;) {
    const char *found = memmem(start, end - start, separator->bytes, separator->length);
    list_push(parts, new_string(start, (found ? found : end) - start));
    TINE_KEEP_ALIVE(string);
    if (!found) return (value)parts;
    start = found + separator->length;
  }
}

const struct builtin string_methods[] = {{"length", 0, builtin_string_length, call_string_length},
                                         {"split", 1, builtin_string_split},
                                         {}};

static value builtin_list_pop(const value *arguments, int) {
  struct list *list = (struct list *)arguments[0];
  if (!list->length) fail("cannot pop from an empty List");
  value item = list_get(list, --list->length);
  list_set(list, list->length, NIL); // tine traces the whole array, which would retain the item.
  return item;
}

static value builtin_list_join(const value *arguments, int) {
  struct list *list = (struct list *)arguments[0];
  return join_values(list->items, list->length, expect_kind(arguments[1], KIND_STRING));
}

static value builtin_list_map(const value *arguments, int) {
  struct list *list = (struct list *)arguments[0], *results = new_list(list->length);
  for (size_t i = 0; i < list->length; i++)
    list_push(results, call_value(arguments[1], (value[]){list_get(list, i)}, 1));
  return (value)results;
}

static value builtin_list_filter(const value *arguments, int) {
  struct list *list = (struct list *)arguments[0], *results = new_list(0);
  for (size_t i = 0; i < list->length; i++) {
    value item = list_get(list, i);
    if (is_true(call_value(arguments[1], &item, 1))) list_push(results, item);
  }
  return (value)results;
}

// qsort would move references without the write barrier, through memory that tine does not scan.
static void merge_sort(value *items, value *scratch, size_t length, value is_less) {
  if (length < 2) return;
  size_t half = length / 2;
  merge_sort(items, scratch, half, is_less);
  merge_sort(items + half, scratch, length - half, is_less);
  tine_copy(scratch, items, half * sizeof(value));
  for (size_t left = 0, right = half, out = 0; left < half; out++) {
    bool is_right_less =
        right < length && is_true(call_value(is_less, (value[]){items[right], scratch[left]}, 2));
    TINE_WRITE(items[out], is_right_less ? items[right++] : scratch[left++]);
  }
  TINE_KEEP_ALIVE(items);
  TINE_KEEP_ALIVE(scratch);
}

static value builtin_list_sorted(const value *arguments, int) {
  struct list *list = (struct list *)arguments[0], *sorted = new_list(list->length);
  for (size_t i = 0; i < list->length; i++) list_push(sorted, list_get(list, i));
  value *scratch = tine_new_array(types.values, sorted->length / 2);
  merge_sort(sorted->items, scratch, sorted->length, arguments[1]);
  return (value)sorted;
}

const struct builtin list_methods[] = {
    {"length", 0, builtin_list_length, call_list_length},
    {"push", 1, builtin_list_push, call_list_push},
    {"pop", 0, builtin_list_pop},
    {"join", 1, builtin_list_join},
    {"map", 1, builtin_list_map},
    {"filter", 1, builtin_list_filter},
    {"sorted", 1, builtin_list_sorted},
    {},
};

static value builtin_map_length(const value *arguments, int) {
  return from_int(((struct map *)arguments[0])->length);
}

static value builtin_map_has(const value *arguments, int) {
  return from_bool(map_find((struct map *)arguments[0], arguments[1]) != nullptr);
}

static value builtin_map_remove(const value *arguments, int) {
  return from_bool(map_remove((struct map *)arguments[0], arguments[1]));
}

static value builtin_map_keys(const value *arguments, int) {
  return (value)map_keys((struct map *)arguments[0]);
}

const struct builtin map_methods[] = {
    {"length", 0, builtin_map_length},
    {"has", 1, builtin_map_has},
    {"remove", 1, builtin_map_remove},
    {"keys", 0, builtin_map_keys},
    {},
};

static tine_weak_map *get_entries(value map) {
  return ((struct weak_map *)map)->entries;
}

static value builtin_weak_map_length(const value *arguments, int) {
  return from_int((int64_t)tine_weak_map_count(get_entries(arguments[0])));
}

static value builtin_weak_map_has(const value *arguments, int) {
  return from_bool(tine_weak_map_has(get_entries(arguments[0]), to_weak_key(arguments[1])));
}

static value builtin_weak_map_remove(const value *arguments, int) {
  return from_bool(tine_weak_map_remove(get_entries(arguments[0]), to_weak_key(arguments[1])));
}

const struct builtin weak_map_methods[] = {
    {"length", 0, builtin_weak_map_length},
    {"has", 1, builtin_weak_map_has},
    {"remove", 1, builtin_weak_map_remove},
    {},
};
