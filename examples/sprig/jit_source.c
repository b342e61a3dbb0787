#include "jit_source.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>

#include "frame.h"

// jit_prelude.c, preprocessed by the build.
static const char prelude[] = {
#embed "jit_prelude.i"
};

// What a unit does with one local variable.
struct slot_usage {
  bool is_used, is_assigned, is_captured, holds_float;
};

static FILE *output;
static int last_id; // The generated constants are named c1, c2 and so on.
static bool are_all_pinned;

// The unit that is being printed.
static const struct unit *unit;
static struct slot_usage *slots;
static bool needs_heap_frame;

// Compiled code embeds the addresses of heap objects, so they must not move or be collected.
static uintptr_t pin_value(value v) {
  if (v != NIL && (v & 3) == 0 && !tine_pin((void *)(v & ~SYMBOL_TAG))) are_all_pinned = false;
  return v;
}

static void print_reference(const char *field, const void *object) {
  if (object) fprintf(output, ".%s = (void *)%#" PRIxPTR ", ", field, pin_value((value)object));
}

static void print_link(const char *field, int id) {
  if (id) fprintf(output, ".%s = (void *)&c%d, ", field, id);
}

static int begin_constant(const char *type) {
  fprintf(output, "static const struct %s c%d = {", type, ++last_id);
  return last_id;
}

static int print_array(const char *type, const int *ids, int length) {
  if (!length) return 0;
  fprintf(output, "static const struct %s *const c%d[] = {", type, ++last_id);
  for (int i = 0; i < length; i++)
    ids[i] ? fprintf(output, "&c%d, ", ids[i]) : fputs("nullptr, ", output);
  fputs("};\n", output);
  return last_id;
}

// Each print function returns the id of the constant that it defines, or 0 for null.
static int print_annotation(const struct annotation *annotation);

static int print_cache(const struct cache_entry *entry) {
  if (!entry) return 0;
  int next = print_cache(entry->next), annotation = print_annotation(entry->member.annotation);
  int id = begin_constant("cache_entry");
  fprintf(output, ".instance_kind = %d, .member.role = %d, .member.field_index = %d, ",
          entry->instance_kind, entry->member.role, entry->member.field_index);
  print_link("member.annotation", annotation);
  print_reference("member.method", entry->member.method);
  print_reference("class", entry->class);
  print_link("next", next);
  fputs("};\n", output);
  return id;
}

static int print_annotation(const struct annotation *annotation) {
  if (!annotation) return 0;
  int cache = print_cache(annotation->cache), id = begin_constant("annotation");
  fprintf(output, ".allows_nil = %d, .cache_length = %d, ", annotation->allows_nil,
          annotation->cache_length);
  print_link("cache", cache);
  print_reference("original", annotation);
  fputs("};\n", output);
  return id;
}

static bool assigns_local(const struct node *node) {
  evaluate_fn *function = node->evaluate;
  return function == execute_set_local || function == evaluate_and_save ||
         function == execute_for_range || function == execute_for_each || function == execute_try;
}

static bool accesses_local(const struct node *node) {
  return assigns_local(node) || node->evaluate == evaluate_local ||
         node->evaluate == execute_check_parameter;
}

// Escape analysis. A variable stays in the heap frame if a closure can access it, or if a `try` in
// the interpreter can read it after an error has unwound the compiled loop that assigns it.
static enum storage get_storage(int slot) {
  const struct slot_usage *usage = &slots[slot];
  if (usage->is_captured || (usage->is_assigned && slot < unit->first_try_slot))
    return STORAGE_HEAP;
  return usage->holds_float ? STORAGE_UNBOXED : STORAGE_REGISTER;
}

static bool may_return_unboxed(const struct node *node) {
  return node->evaluate == evaluate_local ? get_storage(node->slot) == STORAGE_UNBOXED
                                          : node->produces_float;
}

static bool is_root_loop(const struct node *node) {
  return unit->loop && node == tine_handle_get(unit->loop);
}

// The interpreter has already evaluated the range or list of a `for` loop that it transfers.
static bool evaluates_operands(const struct node *node) {
  return node->loop_kind == LOOP_WHILE || !is_root_loop(node);
}

static void analyse_node(const struct node *node) {
  if (!node) return;
  if (evaluates_operands(node)) analyse_node(node->first), analyse_node(node->second);
  analyse_node(node->third);
  for (int i = 0; i < node->child_count; i++) analyse_node(get_child(node, i));
  if (node->evaluate == evaluate_function) needs_heap_frame = true;
  if (!accesses_local(node)) return;
  struct slot_usage *usage = &slots[node->slot];
  usage->is_used = true;
  usage->is_assigned |= assigns_local(node);
  usage->is_captured |= node->variable && node->variable->is_captured;
  usage->holds_float |= node->evaluate == execute_set_local && may_return_unboxed(node->third);
}

static const char *get_function_name(evaluate_fn *function) {
  Dl_info symbol = {};
  dladdr((void *)function, &symbol);
  return symbol.dli_sname;
}

static int print_node(const struct node *node, int first_child);

// A long block continues in a nested block, so that all of its statements are inlined.
static int print_children(const struct node *node, int first_child, int *count) {
  *count = node->child_count - first_child;
  bool is_split = node->evaluate == execute_block && *count > MAX_INLINED_CHILDREN;
  if (is_split) *count = MAX_INLINED_CHILDREN;
  int ids[1 + *count];
  for (int i = 0; i < *count; i++)
    ids[i] = is_split && i == *count - 1 ? print_node(node, first_child + i)
                                         : print_node(get_child(node, first_child + i), 0);
  return print_array("node", ids, *count);
}

static int print_argument_annotations(const struct node *node) {
  if (!node->argument_annotations) return 0;
  struct annotation *const *annotations = node->argument_annotations;
  int ids[MAX_ARGUMENTS];
  for (int i = 0; i < node->child_count; i++) ids[i] = print_annotation(annotations[i]);
  TINE_KEEP_ALIVE(annotations);
  return print_array("annotation", ids, node->child_count);
}

// Each node has its own function, which applies the interpreter's function to the constant node.
// The calls between these functions form a tree, so the compiler can inline all of them.
static int print_node(const struct node *node, int first_child) {
  if (!node) return 0;
  int first = evaluates_operands(node) ? print_node(node->first, 0) : 0;
  int second = evaluates_operands(node) ? print_node(node->second, 0) : 0;
  int third = print_node(node->third, 0);
  int child_count, children = print_children(node, first_child, &child_count);
  int annotation = print_annotation(node->annotation), cache = print_cache(node->cache);
  int argument_annotations = print_argument_annotations(node);

  fprintf(output, "[[gnu::always_inline]] static inline evaluate_fn f%d;\n", last_id + 1);
  int id = begin_constant("node");
  fprintf(output,
          ".evaluate = f%d, .line = %d, .slot = %d, .child_count = %d, .scope_distance = %d, "
          ".cache_length = %d, .loop_kind = %d, .produces_float = %d, .storage = %d, "
          ".constant = %#" PRIxPTR ", ",
          id, node->line, node->slot, child_count, node->scope_distance, node->cache_length,
          node->loop_kind, may_return_unboxed(node),
          accesses_local(node) ? get_storage(node->slot) : STORAGE_HEAP, pin_value(node->constant));
  if (is_root_loop(node))
    fprintf(output, ".unit = (void *)%p, .version = %" PRIu32 ", ", (void *)unit, rewrite_count);
  print_link("first", first), print_link("second", second), print_link("third", third);
  print_link("children", children), print_link("cache", cache);
  print_link("annotation", annotation), print_link("argument_annotations", argument_annotations);
  print_reference("original", node);
  fprintf(output,
          "};\nstatic inline value f%d(const struct node *, activation *frame) {"
          " return %s(&c%d, frame); }\n",
          id, get_function_name(node->evaluate), id);
  return id;
}

// Prints the variables that are live on entry, and returns their number. They are a function's
// parameters, or those that a loop keeps in registers and does not declare.
static int print_live_variables(const struct code *code) {
  int id = ++last_id;
  fprintf(output, "static const struct live_variable c%d[] = {", id);
  int count = 0;
  for (int slot = 0; slot < (unit->loop ? unit->first_slot : code->parameter_count); slot++) {
    if (unit->loop && (!slots[slot].is_used || get_storage(slot) == STORAGE_HEAP)) continue;
    fprintf(output, "{%d, %d, %d}, ", slot, get_storage(slot), slots[slot].is_assigned);
    count++;
  }
  fputs("{}};\n", output);
  return count;
}

static bool print_unit(int index) {
  const struct code *code = tine_handle_get(unit->code);
  const struct node *root = unit->loop ? tine_handle_get(unit->loop) : code->body;
  slots = calloc(1 + code->slot_count, sizeof *slots);
  if (!slots) return false;
  for (int i = 0; i < code->parameter_count; i++)
    slots[i].is_captured = ((struct variable *)list_get(code->parameters, i))->is_captured;
  needs_heap_frame = false; // Only a function that creates closures has captured variables.
  analyse_node(root);

  int root_id = print_node(root, 0), live_count = print_live_variables(code);
  int live_id = last_id, id = begin_constant("compiled_unit");
  fprintf(output, "&c%d, c%d, %d, %d, %d};\n", root_id, live_id, live_count, code->slot_count,
          needs_heap_frame);
  fprintf(output,
          "static value entry%d(%s) {\n"
          "  struct { activation frame; struct operand registers[%d]; } storage;\n"
          "  return enter_%s(&c%d, (void *)&storage, first, second);\n}\n",
          index,
          unit->loop ? "struct frame *first, struct iterator *second"
                     : "const struct function *first, const value *second",
          1 + code->slot_count, unit->loop ? "loop" : "function", id);
  free(slots);
  return true;
}

bool jit_print_source(FILE *file, struct unit *const *units, int unit_count) {
  output = file, last_id = 0, are_all_pinned = true;
  fwrite(prelude, 1, sizeof prelude, output);
  fprintf(output, "static const bool injects_guard_failures = %d;\n",
          jit_options.injects_guard_failures);
  for (int i = 0; i < unit_count; i++) {
    unit = units[i];
    if (!print_unit(i)) return false;
  }
  fputs("void *const " JIT_ENTRIES_SYMBOL "[] = {", output);
  for (int i = 0; i < unit_count; i++) fprintf(output, "entry%d, ", i);
  fputs("};\n", output);
  return are_all_pinned && fflush(output) == 0 && !ferror(output);
}
