#include "cli/process/profile.h"

static const char *const allocator_names[ALLOCATOR_COUNT] = {
    [ALLOCATOR_GLIBC] = "glibc",       [ALLOCATOR_JEMALLOC] = "jemalloc",
    [ALLOCATOR_MIMALLOC] = "mimalloc", [ALLOCATOR_TCMALLOC] = "tcmalloc",
    [ALLOCATOR_MUSL] = "musl",
};

static const char *const runtime_names[RUNTIME_COUNT] = {
    [RUNTIME_NATIVE] = "native", [RUNTIME_RUBY] = "ruby", [RUNTIME_PYTHON] = "python",
    [RUNTIME_NODE] = "node",     [RUNTIME_JVM] = "jvm",   [RUNTIME_PHP] = "php",
};

static const char *const server_names[SERVER_COUNT] = {
    [SERVER_PUMA] = "puma",
    [SERVER_UNICORN] = "unicorn",
    [SERVER_GUNICORN] = "gunicorn",
    [SERVER_UWSGI] = "uwsgi",
};

// Returns 0, the unknown value, if `name` is not in `names`.
static uint8_t find_name_index(const char *name, const char *const *names, uint8_t name_count) {
  for (uint8_t i = 1; i < name_count; i++)
    if (g_strcmp0(name, names[i]) == 0) return i;
  return 0;
}

const char *allocator_get_name(Allocator allocator) {
  return allocator_names[allocator];
}

const char *runtime_get_name(Runtime runtime) {
  return runtime_names[runtime];
}

const char *server_get_name(Server server) {
  return server_names[server];
}

Allocator allocator_parse(const char *name) {
  return find_name_index(name, allocator_names, ALLOCATOR_COUNT);
}

Runtime runtime_parse(const char *name) {
  return find_name_index(name, runtime_names, RUNTIME_COUNT);
}

Server server_parse(const char *name) {
  return find_name_index(name, server_names, SERVER_COUNT);
}
