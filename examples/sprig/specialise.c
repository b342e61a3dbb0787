#include "specialise.h"

#include "frame.h"

constexpr int MAX_CACHE_LENGTH = 8;

bool is_specialisation_enabled = true;
uint32_t rewrite_count;

// Stores nothing if `node` is unchanged, so that a warm worker leaves its page shared.
static void rewrite_node(struct node *node, evaluate_fn *function) {
  if (node->evaluate == function) return;
  node->evaluate = function;
  node->version = ++rewrite_count;
}

// Every slow path calls this once `node` is in its final state for these operands.
static void enter_slow_path(const struct node *node) {
  if (node->unit) jit_count_deoptimisation(node->unit, node->version);
  current_line = node->line;
}

static value box(struct operand operand) {
  return operand.value == UNBOXED ? new_float(operand.unboxed) : operand.value;
}

static enum operand_types classify_operands(const struct node *node, value left, value right) {
  if (!is_specialisation_enabled) return TYPES_ANY;
  if (node->operation >= OP_EQUAL && has_kind(left, KIND_STRING) && has_kind(right, KIND_STRING))
    return TYPES_STRINGS;
  if (!is_number(left) || !is_number(right)) return TYPES_ANY;
  if (is_int(left) != is_int(right)) return TYPES_NUMBERS;
  if (!is_int(left)) return TYPES_FLOATS;
  return node->first->evaluate == evaluate_local && node->second->evaluate == evaluate_constant
             ? TYPES_INT_LOCAL_AND_CONSTANT
             : TYPES_INTS;
}

// The least upper bound of `types` and the types to which `node` is already specialised.
static enum operand_types join_types(const struct node *node, enum operand_types types) {
  enum operand_types previous = node->operand_types;
  if (previous != TYPES_UNINITIALISED && previous != types)
    types = previous > TYPES_NUMBERS || types > TYPES_NUMBERS ? TYPES_ANY : TYPES_NUMBERS;
  // Equality of an integer and a float is exact, so it cannot convert the integer to a double.
  return types == TYPES_NUMBERS && node->operation >= OP_EQUAL ? TYPES_ANY : types;
}

value specialise_operation(struct node *node, struct operand left_operand,
                           struct operand right_operand) {
  current_line = node->line;
  value left = box(left_operand), right = box(right_operand);
  enum operand_types types = join_types(node, classify_operands(node, left, right));
  if (types != node->operand_types) {
    node->operand_types = types;
    node->produces_float =
        node->operation < OP_LESS && (types == TYPES_FLOATS || types == TYPES_NUMBERS);
    rewrite_node(node, operator_specialisations[node->operation][types]);
  }
  enter_slow_path(node);
  return apply_operation(node, left, right);
}

value specialise_negate(struct node *node, struct operand operand) {
  current_line = node->line;
  value v = box(operand);
  if (has_kind(v, KIND_FLOAT) && !node->produces_float) {
    node->produces_float = true;
    node->version = ++rewrite_count;
  }
  enter_slow_path(node);
  if (!is_number(v)) fail("cannot negate %s", get_type_name(v));
  if (!is_int(v)) return new_float(-to_double(v));
  if (!fits_int(-to_int(v))) fail("integer overflow");
  return from_int(-to_int(v));
}

static evaluate_fn *select_call_node(value callee, const value *arguments, int count) {
  if (!is_specialisation_enabled) return call_any;
  bool is_class = has_kind(callee, KIND_CLASS);
  if (is_class) {
    const struct class *class = (struct class *)callee;
    if (class->instance_type)
      return class->field_annotations->length == (size_t)count ? call_constructor : call_any;
    callee = class->constructor;
  }
  if (!has_kind(callee, KIND_FUNCTION)) return call_any;
  const struct code *code = ((struct function *)callee)->code;
  if (code->parameter_count != count) return call_any;
  if (code->intrinsic && is_number(arguments[0])) return code->intrinsic;
  return is_class ? call_any : call_function;
}

value specialise_call(struct node *node, value callee, const value *arguments) {
  evaluate_fn *function = select_call_node(callee, arguments, node->child_count);
  bool is_monomorphic = function != call_function && function != call_any;
  if (node->evaluate == evaluate_call) {
    if (is_monomorphic) TINE_WRITE(node->constant, callee);
    if (function == call_constructor)
      TINE_WRITE(node->argument_annotations, ((struct class *)callee)->field_annotations->items);
    node->produces_float = function == call_sqrt || function == call_float;
    rewrite_node(node, function);
  } else if (function != node->evaluate || (is_monomorphic && callee != node->constant)) {
    rewrite_node(node, call_any);
  }
  enter_slow_path(node);
  return call_value(callee, arguments, node->child_count);
}

// The owner of `*cache` is usually old by now and the entry is young, which is the case that the
// write barrier exists for.
static void add_cache_entry(struct cache_entry **cache, struct class *class,
                            const struct member *member) {
  struct cache_entry *entry = tine_new(types.cache_entry);
  entry->instance_kind = class->instance_kind;
  entry->member.role = member->role;
  entry->member.field_index = member->field_index;
  TINE_WRITE(entry->member.annotation, member->annotation);
  TINE_WRITE(entry->member.method, member->method);
  TINE_WRITE(entry->class, class);
  TINE_WRITE(entry->next, *cache);
  TINE_WRITE(*cache, entry);
}

static const struct cache_entry *find_cache_entry(const struct cache_entry *entry,
                                                  const struct class *class) {
  while (entry && entry->class != class) entry = entry->next;
  return entry;
}

// Fails if `receiver` has no member with the name in `node`.
static const struct member *look_up_member(struct node *node, value receiver) {
  struct class *class = get_class(receiver);
  const struct cache_entry *entry = find_cache_entry(node->cache, class);
  if (entry) return &entry->member;
  current_line = node->line;
  const struct member *member = class_find_member(class, node->constant);
  // The fast path of a method call does not check the number of arguments.
  bool is_cacheable = member->role != MEMBER_METHOD ||
                      member->method->code->parameter_count == 1 + node->child_count;
  if (is_specialisation_enabled && is_cacheable && node->cache_length < MAX_CACHE_LENGTH) {
    add_cache_entry(&node->cache, class, member);
    node->cache_length++;
    node->version = ++rewrite_count;
  }
  return member;
}

struct bound_method specialise_method_call(struct node *node, value receiver) {
  const struct member *member = look_up_member(node, receiver);
  if (member->role == MEMBER_DELEGATED) {
    rewrite_node(node, call_proxy_method);
    receiver = ((struct proxy *)receiver)->target;
    member = look_up_member(node, receiver);
  } else if (node->evaluate != call_proxy_method) {
    const struct function *method = node->cache_length == 1 ? node->cache->member.method : nullptr;
    evaluate_fn *intrinsic = method ? method->code->intrinsic : nullptr;
    rewrite_node(node, intrinsic ? intrinsic : evaluate_method_call);
  }
  enter_slow_path(node);
  if (member->role == MEMBER_METHOD) return (struct bound_method){(value)member->method, receiver};
  return (struct bound_method){load_field(receiver, member->field_index, false), ABSENT};
}

static const struct member *look_up_field(struct node *node, value receiver) {
  const struct member *member = look_up_member(node, receiver);
  enter_slow_path(node);
  if (member->role != MEMBER_FIELD)
    fail("'%s' is a method of %s, not a field", get_symbol_name(node->constant),
         get_type_name(receiver));
  return member;
}

value specialise_get_field(struct node *node, value receiver) {
  return load_field(receiver, look_up_field(node, receiver)->field_index, false);
}

void specialise_set_field(struct node *node, value receiver, value v) {
  const struct member *field = look_up_field(node, receiver);
  check_type(node, field->annotation, v);
  store_field(receiver, field->field_index, false, v);
}

// An index node starts out specialised to lists, and generalises to strings and then to any type.
value specialise_get_index(struct node *node, value container, value key) {
  if (node->evaluate != evaluate_list_index || !has_kind(container, KIND_LIST)) {
    bool is_string = has_kind(container, KIND_STRING) && node->evaluate != evaluate_any_index;
    rewrite_node(node, is_string ? evaluate_string_index : evaluate_any_index);
  }
  enter_slow_path(node);
  return index_get(container, key);
}

void specialise_set_index(struct node *node, value container, value key, value item) {
  if (!has_kind(container, KIND_LIST)) rewrite_node(node, execute_set_any_index);
  enter_slow_path(node);
  index_set(container, key, item);
}

value specialise_get_global(struct node *node) {
  if (node->variable->global != ABSENT) rewrite_node(node, evaluate_initialised_global);
  enter_slow_path(node);
  return get_global(node->variable);
}

void specialise_set_global(struct node *node, value v) {
  struct variable *variable = node->variable;
  if (!variable->is_constant) {
    // The assignment may have been parsed before the declaration.
    if (node->annotation != variable->annotation)
      TINE_WRITE(node->annotation, variable->annotation);
    rewrite_node(node, execute_set_mutable_global);
  }
  enter_slow_path(node);
  if (variable->is_constant) fail("cannot assign to '%s'", get_symbol_name(variable->name));
  check_type(node, node->annotation, v);
  TINE_WRITE(variable->global, v);
}

void specialise_type_check(const struct node *node, struct annotation *annotation, value v) {
  if (node->line) current_line = node->line; // A parameter check reports the line of the call.
  struct class *class = get_class(v);
  if (!find_cache_entry(annotation->cache, class)) {
    check_annotation(annotation, v);
    if (is_specialisation_enabled && annotation->type->is_constant &&
        annotation->cache_length < MAX_CACHE_LENGTH) {
      add_cache_entry(&annotation->cache, class, &(struct member){});
      annotation->cache_length++;
      annotation->version = ++rewrite_count;
    }
  }
  if (node->unit) jit_count_deoptimisation(node->unit, annotation->version);
}
