#include "scope.h"

struct scope scope;
static struct map *globals;

static struct variable *new_variable(value name) {
  struct variable *variable = tine_new(types.variable);
  variable->line = current_line;
  TINE_WRITE(variable->name, name);
  return variable;
}

static struct variable *new_global(value name) {
  struct variable *variable = new_variable(name);
  variable->is_global = true;
  variable->global = ABSENT;
  map_set(globals, name, (value)variable);
  return variable;
}

struct variable *resolve_global(value name) {
  if (!globals) globals = new_map();
  struct entry *entry = map_find(globals, name);
  return entry ? (struct variable *)entry->item : new_global(name);
}

static struct variable *find_local(value name, const struct variable *stop) {
  for (struct variable *local = scope.last_local; local != stop; local = local->previous)
    if (local->name == name) return local;
  return nullptr;
}

struct variable *resolve_variable(value name) {
  struct variable *local = find_local(name, nullptr);
  return local ? local : resolve_global(name);
}

struct variable *declare_variable(value name) {
  struct variable *variable =
      is_at_top_level() ? resolve_global(name) : find_local(name, scope.last_outer_local);
  if (variable && variable->is_declared && !variable->is_builtin)
    fail("'%s' is already defined", get_symbol_name(name));
  if (!variable) {
    variable = new_variable(name);
    variable->level = scope.level;
    variable->slot = scope.code->slot_count++;
    TINE_WRITE(variable->previous, scope.last_local);
    scope.last_local = variable;
  }
  variable->is_declared = true;
  variable->is_constant = variable->is_builtin = false;
  return variable;
}

void check_globals() {
  for (uint32_t i = 0; i < globals->used; i++) {
    const struct variable *variable = (struct variable *)map_get_entry(globals, i).item;
    current_line = variable->line;
    if (!variable->is_declared) fail("'%s' is not defined", get_symbol_name(variable->name));
  }
}

void define_builtin(value name, value v) {
  struct variable *variable = resolve_global(name);
  variable->is_declared = variable->is_constant = variable->is_builtin = true;
  TINE_WRITE(variable->global, v);
}
