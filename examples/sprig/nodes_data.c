// Nodes for literals, variables and indexing.
#include "frame.h"
#include "text.h"

NODE_FUNCTION value evaluate_constant(const struct node *node, activation *) {
  return node->constant;
}

NODE_FUNCTION value evaluate_list(const struct node *node, activation *frame) {
  current_line = node->line;
  struct list *list = new_list(node->child_count);
  FOR_EACH_CHILD(node, i, { list_set(list, i, evaluate_child(node, i, frame)); });
  list->length = node->child_count;
  return (value)list;
}

// The children are alternating keys and items.
NODE_FUNCTION value evaluate_map(const struct node *node, activation *frame) {
  current_line = node->line;
  struct map *map = new_map();
  value key = NIL;
  FOR_EACH_CHILD(node, i, {
    value v = evaluate_child(node, i, frame);
    current_line = node->line;
    if (i % 2) map_set(map, key, v);
    key = v;
  });
  return (value)map;
}

NODE_FUNCTION value evaluate_interpolation(const struct node *node, activation *frame) {
  struct text text = {};
  FOR_EACH_CHILD(node, i, {
    value v = evaluate_child(node, i, frame);
    current_line = node->line;
    text_append_value(&text, v);
  });
  return text_to_string(&text);
}

NODE_FUNCTION value evaluate_local(const struct node *node, activation *frame) {
  return load_local(node, frame);
}

INLINE struct frame *find_declaring_frame(const struct node *node, activation *frame) {
  struct frame *outer = get_outer_frame(frame);
  for (int distance = 1; distance < node->scope_distance; distance++) outer = outer->outer;
  return outer;
}

NODE_FUNCTION value evaluate_outer(const struct node *node, activation *frame) {
  struct frame *outer = find_declaring_frame(node, frame);
  value v = outer->slots[node->slot];
  keep_indexed_object_alive(outer);
  return v;
}

NODE_FUNCTION value evaluate_global(const struct node *node, activation *) {
  return specialise_get_global(ORIGINAL(node));
}

NODE_FUNCTION value evaluate_initialised_global(const struct node *node, activation *) {
  return node->variable->global;
}

// Also stores the result in a temporary, so that `a[f()] += 1` calls f once.
NODE_FUNCTION value evaluate_and_save(const struct node *node, activation *frame) {
  value v = evaluate(node->first, frame);
  store_local(node, frame, v);
  return v;
}

NODE_FUNCTION value evaluate_checked(const struct node *node, activation *frame) {
  value v = evaluate(node->first, frame);
  check_type(node, node->annotation, v);
  return v;
}

NODE_FUNCTION value execute_check_parameter(const struct node *node, activation *frame) {
  check_type(node, node->annotation, load_local(node, frame));
  return PROCEED;
}

NODE_FUNCTION value execute_set_local(const struct node *node, activation *frame) {
  const struct annotation *annotation = node->annotation;
  struct operand operand = evaluate_operand(node->third, frame);
  bool accepts_float =
      !annotation || (annotation->cache && annotation->cache->instance_kind == KIND_FLOAT);
  bool is_checked = !annotation || is_unboxed(node->third, operand);
  if (accepts_float && is_checked && try_store_unboxed(node, frame, operand)) return PROCEED;
  value v = box_operand(node->third, operand);
  check_type(node, annotation, v);
  store_local(node, frame, v);
  return PROCEED;
}

NODE_FUNCTION value execute_set_outer(const struct node *node, activation *frame) {
  value v = evaluate(node->third, frame);
  check_type(node, node->annotation, v);
  struct frame *outer = find_declaring_frame(node, frame);
  TINE_WRITE(outer->slots[node->slot], v);
  keep_indexed_object_alive(outer);
  return PROCEED;
}

NODE_FUNCTION value execute_set_global(const struct node *node, activation *frame) {
  specialise_set_global(ORIGINAL(node), evaluate(node->third, frame));
  return PROCEED;
}

NODE_FUNCTION value execute_set_mutable_global(const struct node *node, activation *frame) {
  value v = evaluate(node->third, frame);
  check_type(node, node->annotation, v);
  TINE_WRITE(node->variable->global, v);
  return PROCEED;
}

INLINE bool is_list_index(value container, value key) {
  return has_kind(container, KIND_LIST) && is_int(key) &&
         (uint64_t)to_int(key) < ((struct list *)container)->length;
}

NODE_FUNCTION value evaluate_list_index(const struct node *node, activation *frame) {
  value container = evaluate(node->first, frame), key = evaluate(node->second, frame);
  if (guard(is_list_index(container, key))) return list_get((struct list *)container, to_int(key));
  return specialise_get_index(ORIGINAL(node), container, key);
}

NODE_FUNCTION value evaluate_string_index(const struct node *node, activation *frame) {
  value container = evaluate(node->first, frame), key = evaluate(node->second, frame);
  const struct string *string = (struct string *)container;
  if (guard(has_kind(container, KIND_STRING) && is_int(key) &&
            (uint64_t)to_int(key) < string->length))
    return string_get(string, to_int(key));
  return specialise_get_index(ORIGINAL(node), container, key);
}

NODE_FUNCTION value evaluate_any_index(const struct node *node, activation *frame) {
  value container = evaluate(node->first, frame), key = evaluate(node->second, frame);
  if (has_kind(container, KIND_MAP)) return map_get((struct map *)container, key);
  current_line = node->line;
  return index_get(container, key);
}

NODE_FUNCTION value execute_set_list_index(const struct node *node, activation *frame) {
  value container = evaluate(node->first, frame), key = evaluate(node->second, frame);
  value item = evaluate(node->third, frame);
  if (guard(is_list_index(container, key)))
    list_set((struct list *)container, to_int(key), item);
  else
    specialise_set_index(ORIGINAL(node), container, key, item);
  return PROCEED;
}

NODE_FUNCTION value execute_set_any_index(const struct node *node, activation *frame) {
  value container = evaluate(node->first, frame), key = evaluate(node->second, frame);
  value item = evaluate(node->third, frame);
  current_line = node->line;
  index_set(container, key, item);
  return PROCEED;
}
