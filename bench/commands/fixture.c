// A process with COUNT instances of one resource, for the command to inspect.
//
// Usage: command-fixture RESOURCE COUNT
// It prints a line once it has them all, and ends when its input does.
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tine.h"

enum { PAGE_BYTES = 4096, MIB = 1 << 20, STACK_BYTES = 64 << 10, LARGE_OBJECT_BYTES = 160 << 10 };

void **kept;

static void *require(void *memory) {
  if (!memory || memory == MAP_FAILED) errx(EXIT_FAILURE, "out of memory");
  return memory;
}

static char *map_zeros(size_t size_bytes) {
  return require(mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
}

static void make_mappings(size_t count) {
  char *pages = map_zeros(count * PAGE_BYTES);
  for (size_t i = 0; i < count; i += 2)
    if (mprotect(pages + i * PAGE_BYTES, PAGE_BYTES, PROT_READ) != 0) err(EXIT_FAILURE, "mprotect");
}

static void make_zeros(size_t size_mib) {
  map_zeros(size_mib * MIB);
}

// Chunks of 16 to 1,024 bytes, of which a random half are freed.
static void make_malloc_chunks(size_t count) {
  kept = require(malloc(count * sizeof *kept));
  unsigned seed = 1;
  for (size_t i = 0; i < count; i++) kept[i] = require(malloc(16 + rand_r(&seed) % 1009));
  for (size_t i = 0; i < count; i++)
    if (rand_r(&seed) % 2) free(kept[i]);
}

static void *wait_for_ever(void *unused) {
  for (;;) pause();
  return unused;
}

static void make_threads(size_t count) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  for (pthread_t thread; count > 0; count--)
    if (pthread_create(&thread, &attributes, wait_for_ever, nullptr) != 0)
      errx(EXIT_FAILURE, "cannot start a thread");
}

static void make_objects(size_t count) {
  for (size_t i = 0; i < count; i++) {
    void **node = require(tine_malloc(4 * sizeof *node));
    node[0] = kept;
    kept = node;
  }
}

static void make_large_objects(size_t count) {
  kept = require(tine_malloc(count * sizeof *kept));
  const tine_type *type =
      tine_define_type(&(tine_layout){.name = "buffer", .size_bytes = LARGE_OBJECT_BYTES});
  for (size_t i = 0; i < count; i++) kept[i] = require(tine_new(type));
}

static void make_types(size_t count) {
  kept = require(tine_malloc(count * sizeof *kept));
  for (size_t i = 0; i < count; i++) {
    char name[32];
    snprintf(name, sizeof name, "type %zu", i);
    kept[i] = require(tine_new(tine_define_type(&(tine_layout){.name = name, .size_bytes = 32})));
  }
}

// Far enough apart that each is a root of its own.
static void make_roots(size_t count) {
  enum { GAP_WORDS = 64 };
  size_t size_bytes = count * GAP_WORDS * sizeof(void *);
  void **words = (void **)map_zeros(size_bytes);
  tine_add_roots(words, size_bytes);
  for (size_t i = 0; i < count; i++) words[i * GAP_WORDS] = require(tine_malloc(32));
}

static void make_events(size_t count) {
  make_objects(1);
  while (count--) tine_collect_young();
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*make)(size_t count);
  } resources[] = {{"mappings", make_mappings},
                   {"zeros", make_zeros},
                   {"malloc-chunks", make_malloc_chunks},
                   {"threads", make_threads},
                   {"objects", make_objects},
                   {"types", make_types},
                   {"large-objects", make_large_objects},
                   {"roots", make_roots},
                   {"events", make_events}};
  for (size_t i = 0; argc == 3 && i < sizeof resources / sizeof *resources; i++) {
    if (strcmp(argv[1], resources[i].name) != 0) continue;
    resources[i].make(strtoul(argv[2], nullptr, 10));
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF) continue;
    return EXIT_SUCCESS;
  }
  errx(EXIT_FAILURE, "usage: command-fixture RESOURCE COUNT");
}
