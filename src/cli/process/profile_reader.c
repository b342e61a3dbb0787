#include "cli/process/profile_reader.h"

#include "cli/process/procfs/program_name.h"
#include "cli/process/regions/objects.h"

#include <string.h>

// A library that replaces malloc leaves glibc's heap at most this large. One that is merely loaded,
// as by a Python extension, does not.
enum { MAX_BYPASSED_HEAP_BYTES = 1 << 20 };

static const struct {
  const char *library_prefix;
  const char *symbols[3];
} allocator_markers[ALLOCATOR_COUNT] = {
    [ALLOCATOR_JEMALLOC] = {"libjemalloc", {"mallctl", "je_mallctl", "_rjem_mallctl"}},
    [ALLOCATOR_MIMALLOC] = {"libmimalloc", {"mi_malloc"}},
    [ALLOCATOR_TCMALLOC] = {"libtcmalloc", {"tc_malloc", "TCMallocInternalMalloc"}},
    [ALLOCATOR_MUSL] = {"ld-musl", {}},
};

// With or without "lib" before them.
static const char *const runtime_object_names[RUNTIME_COUNT] = {
    [RUNTIME_RUBY] = "ruby", [RUNTIME_PYTHON] = "python", [RUNTIME_NODE] = "node",
    [RUNTIME_JVM] = "jvm",   [RUNTIME_PHP] = "php",
};

static bool maps_library(const Target *target, const char *prefix) {
  RECORDS_EACH(const Mapping, mapping, target->mappings)
    if (g_str_has_prefix(basename(mapping->path), prefix)) return true;
  return false;
}

static Allocator detect_allocator(const Target *target, const GlibcMalloc *glibc) {
  if (glibc && glibc->main_system_bytes > MAX_BYPASSED_HEAP_BYTES) return ALLOCATOR_GLIBC;
  for (Allocator allocator = 0; allocator < ALLOCATOR_COUNT; allocator++)
    if (allocator_markers[allocator].library_prefix &&
        maps_library(target, allocator_markers[allocator].library_prefix))
      return allocator;
  return glibc ? ALLOCATOR_GLIBC : ALLOCATOR_UNKNOWN;
}

// "python3.11" and "libruby-3.1.so" match, and "node_exporter" does not.
static bool is_runtime_object(const Mapping *mapping, const char *expected_name) {
  const char *name = basename(mapping->path);
  if (g_str_has_prefix(name, "lib")) name += strlen("lib");
  return mapping->permissions[2] == 'x' && g_str_has_prefix(name, expected_name) &&
         strchr("0123456789.-", name[strlen(expected_name)]);
}

static Runtime detect_runtime(const Target *target) {
  RECORDS_EACH(const Mapping, mapping, target->mappings)
    for (Runtime runtime = RUNTIME_NATIVE + 1; runtime < RUNTIME_COUNT; runtime++)
      if (is_runtime_object(mapping, runtime_object_names[runtime])) return runtime;
  return RUNTIME_NATIVE;
}

Server server_detect(const Process *process) {
  g_autofree char *program = process_read_program_name(process);
  return server_parse(program) ?: server_parse(process->name);
}

ProcessProfile profile_read(const Process *process, const Target *target,
                            const GlibcMalloc *glibc) {
  Allocator allocator = detect_allocator(target, glibc);
  return (ProcessProfile){
      .allocator = allocator,
      .runtime = detect_runtime(target),
      .server = server_detect(process),
      .arena_max = glibc && allocator == ALLOCATOR_GLIBC ? glibc->arena_max : (OptionalCount){},
  };
}

static Allocator find_allocator_symbols(const SymbolTable *table) {
  for (Allocator allocator = 0; table && allocator < ALLOCATOR_COUNT; allocator++) {
    const char *const *names = allocator_markers[allocator].symbols;
    for (size_t i = 0; i < G_N_ELEMENTS(allocator_markers->symbols) && names[i]; i++) {
      g_autoptr(GPtrArray) symbols = symbol_table_find_by_name(table, names[i], false);
      if (symbols->len > 0) return allocator;
    }
  }
  return ALLOCATOR_UNKNOWN;
}

Allocator allocator_find_static(const Target *target) {
  g_autoptr(GPtrArray) objects = objects_read(target);
  for (guint i = 0; i < objects->len; i++) {
    LoadedObject *object = objects->pdata[i];
    if (object->is_executable) return find_allocator_symbols(object_get_symbols(object));
  }
  return ALLOCATOR_UNKNOWN;
}
