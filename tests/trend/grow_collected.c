// A libgc program that keeps all that it allocates, or one object from every page.
//
// Usage: grow_collected leak|fragment SECONDS|stepped
#include "pacing.h"

#include <gc.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS = 200, STEP_OBJECTS = 3000, OBJECT_BYTES = 64 };

typedef struct Node {
  struct Node *next;
} Node;

static Node *volatile kept;

// A size that has not been used before cannot go into the holes between older objects.
static void take_step(const char *behaviour, int step) {
  int fragment = strcmp(behaviour, "fragment") == 0;
  size_t size = fragment ? 16 * (1 + step / 8) : OBJECT_BYTES;
  for (size_t i = 0; i < STEP_OBJECTS * OBJECT_BYTES / size; i++) {
    Node *node = GC_MALLOC(size);
    if (fragment && i % (4096 / size) != 0) continue;
    node->next = kept;
    kept = node;
  }
}

int main(int argc, char **argv) {
  if (argc != 3) return EXIT_FAILURE;
  GC_INIT();
  Pacing pacing;
  pacing_start(&pacing, argv[2], 1);
  for (int step = 0; step < STEPS;) {
    for (double due_count = STEPS * pacing_wait(&pacing); step < STEPS && step < due_count;
         step++) {
      take_step(argv[1], step);
      if (step % 8 == 7) GC_gcollect();
    }
  }
  return EXIT_SUCCESS;
}
