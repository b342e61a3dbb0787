// What advice needs to know about a process. It holds no text from the process, so no secrets.
//
// A zero-initialised profile is entirely unknown.
#pragma once

#include "cli/support/record.h"

typedef enum : uint8_t {
  ALLOCATOR_UNKNOWN,
  ALLOCATOR_GLIBC,
  ALLOCATOR_JEMALLOC,
  ALLOCATOR_MIMALLOC,
  ALLOCATOR_TCMALLOC,
  ALLOCATOR_MUSL,
  ALLOCATOR_COUNT,
} Allocator;

typedef enum : uint8_t {
  RUNTIME_UNKNOWN,
  RUNTIME_NATIVE, // None of the others was found.
  RUNTIME_RUBY,
  RUNTIME_PYTHON,
  RUNTIME_NODE,
  RUNTIME_JVM,
  RUNTIME_PHP,
  RUNTIME_COUNT,
} Runtime;

typedef enum : uint8_t {
  SERVER_UNKNOWN, // Or no pre-fork server.
  SERVER_PUMA,
  SERVER_UNICORN,
  SERVER_GUNICORN,
  SERVER_UWSGI,
  SERVER_COUNT,
} Server;

typedef struct {
  Allocator allocator;
  Runtime runtime;
  Server server;
  OptionalCount arena_max;   // MALLOC_ARENA_MAX as in effect, however it was set. 0 if it is not.
  OptionalBool is_preloaded; // Of a worker: its parent loaded the application before the fork.
} ProcessProfile;

// The names in recordings and JSON: "glibc", "ruby", "puma" and so on. NULL for an unknown value.
const char *allocator_get_name(Allocator allocator);
const char *runtime_get_name(Runtime runtime);
const char *server_get_name(Server server);

// The inverses. Any other name gives the unknown value.
Allocator allocator_parse(const char *name);
Runtime runtime_parse(const char *name);
Server server_parse(const char *name);
