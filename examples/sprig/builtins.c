#include "builtins.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scope.h"
#include "text.h"

value expect_kind(value argument, enum kind kind) {
  if (get_kind(argument) != kind)
    fail("the argument must be %s, not %s", get_symbol_name(builtin_classes[kind]->name),
         get_type_name(argument));
  return argument;
}

static value builtin_print(const value *arguments, int count) {
  struct string *line = (struct string *)join_values(arguments, count, new_string(" ", 1));
  fwrite(line->bytes, 1, line->length, stdout);
  putchar('\n');
  return NIL;
}

static value builtin_error(const value *arguments, int) {
  fail("%s", to_string(arguments[0])->bytes);
}

static value builtin_type(const value *arguments, int) {
  return (value)get_class(arguments[0]);
}

static value builtin_sqrt(const value *arguments, int) {
  value number = is_int(arguments[0]) ? arguments[0] : expect_kind(arguments[0], KIND_FLOAT);
  return new_float(sqrt(to_double(number)));
}

static value builtin_collect(const value *, int) {
  tine_collect();
  return NIL;
}

static value builtin_moved_bytes(const value *, int) {
  tine_stats stats;
  tine_get_stats(&stats, sizeof stats);
  return from_int((int64_t)stats.moved_bytes);
}

static value construct_float(const value *arguments, int) {
  if (is_number(arguments[0])) return new_float(to_double(arguments[0]));
  struct string *text = (struct string *)expect_kind(arguments[0], KIND_STRING);
  char *end;
  double number = strtod(text->bytes, &end);
  if (end == text->bytes || *end) fail("\"%s\" is not a number", text->bytes);
  return new_float(number);
}

static value construct_int(const value *arguments, int) {
  if (is_int(arguments[0])) return arguments[0];
  if (is_number(arguments[0])) {
    double number = to_double(arguments[0]);
    if (!truncates_to_int(number)) fail("%g does not fit in an Int", number);
    return from_int((int64_t)number);
  }
  struct string *text = (struct string *)expect_kind(arguments[0], KIND_STRING);
  char *end;
  errno = 0;
  int64_t number = strtoll(text->bytes, &end, 10);
  if (end == text->bytes || *end || errno || !fits_int(number))
    fail("\"%s\" is not an Int", text->bytes);
  return from_int(number);
}

static value construct_string(const value *arguments, int) {
  return (value)to_string(arguments[0]);
}

static value construct_symbol(const value *arguments, int) {
  struct string *text = to_string(arguments[0]);
  return new_symbol(text->bytes, text->length);
}

static value construct_weak_map(const value *, int) {
  return (value)new_weak_map();
}

static const struct builtin functions[] = {
    {"print", VARIADIC, builtin_print},
    {"error", 1, builtin_error},
    {"type", 1, builtin_type},
    {"sqrt", 1, builtin_sqrt, call_sqrt},
    {"collect", 0, builtin_collect},
    {"moved_bytes", 0, builtin_moved_bytes},
    {},
};

static const struct {
  struct builtin constructor; // Its name is that of the class.
  const struct builtin *methods;
} classes[KIND_INSTANCE] = {
    [KIND_NIL] = {{.name = "Nil"}, nullptr},
    [KIND_BOOL] = {{.name = "Bool"}, nullptr},
    [KIND_INT] = {{"Int", 1, construct_int, call_int}, nullptr},
    [KIND_FLOAT] = {{"Float", 1, construct_float, call_float}, nullptr},
    [KIND_SYMBOL] = {{"Symbol", 1, construct_symbol}, nullptr},
    [KIND_STRING] = {{"String", 1, construct_string}, string_methods},
    [KIND_LIST] = {{.name = "List"}, list_methods},
    [KIND_MAP] = {{.name = "Map"}, map_methods},
    [KIND_WEAK_MAP] = {{"WeakMap", 0, construct_weak_map}, weak_map_methods},
    [KIND_FUNCTION] = {{.name = "Function"}, nullptr},
    [KIND_WORKER] = {{.name = "Worker"}, worker_methods},
    [KIND_CLASS] = {{.name = "Class"}, nullptr},
};

static struct function *new_builtin(const struct builtin *builtin, bool is_method) {
  struct code *code = tine_new(types.code);
  code->is_method = is_method;
  code->parameter_count = builtin->parameter_count + is_method;
  TINE_WRITE(code->name, intern_symbol(builtin->name));
  code->entry = enter_builtin;
  code->builtin = builtin->function;
  code->intrinsic = builtin->intrinsic;
  return new_function(code, nullptr);
}

static void define_class(enum kind kind) {
  const struct builtin *constructor = &classes[kind].constructor;
  struct class *class = builtin_classes[kind] = new_class(intern_symbol(constructor->name), kind);
  if (constructor->function) TINE_WRITE(class->constructor, new_builtin(constructor, false));
  for (const struct builtin *method = classes[kind].methods; method && method->name; method++) {
    struct member *member = class_add_member(class, intern_symbol(method->name), MEMBER_METHOD);
    TINE_WRITE(member->method, new_builtin(method, true));
  }
  define_builtin(class->name, (value)class);
}

static void define_functions(const struct builtin *builtin) {
  for (; builtin->name; builtin++)
    define_builtin(intern_symbol(builtin->name), (value)new_builtin(builtin, false));
}

void builtins_init(char **program_arguments) {
  for (enum kind kind = 0; kind < KIND_INSTANCE; kind++) define_class(kind);
  define_functions(functions);
  define_functions(process_functions);
  struct list *list = new_list(0);
  for (char **argument = program_arguments; *argument; argument++)
    list_push(list, new_string(*argument, strlen(*argument)));
  define_builtin(intern_symbol("arguments"), (value)list);
}
