// Usage: many_types fixed|array TYPE_COUNT ALLOCATION_COUNT
// Allocates small objects of TYPE_COUNT types in random order, and keeps the latest of each type.
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "interval.h"

static const tine_type **types;

int main(int argc, char **argv) {
  if (argc != 4) errx(2, "usage: many_types fixed|array TYPE_COUNT ALLOCATION_COUNT");
  bool is_fixed = strcmp(argv[1], "fixed") == 0;
  long type_count = atol(argv[2]), allocation_count = atol(argv[3]);
  types = calloc(type_count, sizeof *types);
  void **volatile table = tine_malloc(type_count * sizeof *table);
  for (long i = 0; i < type_count; i++)
    types[i] = tine_define_type(&(tine_layout){.name = "record",
                                               .size_bytes = 16 + 8 * (i % 6),
                                               .references = (size_t[]){0},
                                               .reference_count = 1,
                                               .element_bytes = is_fixed ? 0 : 8});
  uint64_t seed = 1;
  struct interval interval = start_interval();
  for (long i = 0; i < allocation_count; i++) {
    long index = next_random(&seed) % type_count;
    table[index] = is_fixed ? tine_new(types[index]) : tine_new_array(types[index], i % 16);
  }
  printf("{\"allocation_ns\":%f,", get_elapsed_cpu_s(&interval) * 1e9 / allocation_count);
  print_interval(&interval);
  puts("}");
  for (long i = 0; i < type_count; i++)
    if (table[i] && tine_type_of(table[i]) != types[i]) errx(1, "object %ld changed its type", i);
}
