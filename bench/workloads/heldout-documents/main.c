// Builds JSON-like documents from strings and growing vectors, derives a filtered copy of each that
// shares its strings, and keeps the most recent copies.
#include <gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DOCUMENT_COUNT = 30000, RETAINED_COUNT = 1500, MAX_DEPTH = 3 };

struct value {
  char *text; // Null in a container.
  struct value **children;
  int length, capacity;
};

static unsigned long seed = 7;

static int get_random(int limit) {
  seed = seed * 6364136223846793005UL + 1442695040888963407UL;
  return (int)(seed >> 33) % limit;
}

static void append_child(struct value *parent, struct value *child) {
  if (parent->length == parent->capacity) {
    parent->capacity = parent->capacity ? 2 * parent->capacity : 2;
    parent->children = GC_REALLOC(parent->children, parent->capacity * sizeof *parent->children);
  }
  parent->children[parent->length++] = child;
}

static struct value *build_value(int depth) {
  struct value *value = GC_MALLOC(sizeof *value);
  if (depth == 0 || get_random(5) == 0) {
    value->length = 1 + get_random(get_random(20) ? 24 : 600);
    value->text = memset(GC_MALLOC_ATOMIC(value->length), 'a' + get_random(26), value->length);
    return value;
  }
  for (int count = 1 + get_random(12); count > 0; count--)
    append_child(value, build_value(depth - 1));
  return value;
}

static struct value *filter_value(struct value *value, char last_letter) {
  if (value->text) return value->text[0] <= last_letter ? value : NULL;
  struct value *copy = GC_MALLOC(sizeof *copy);
  for (int i = 0; i < value->length; i++) {
    struct value *child = filter_value(value->children[i], last_letter);
    if (child) append_child(copy, child);
  }
  return copy;
}

static long sum_text(const struct value *value) {
  if (!value) return 0;
  if (value->text) return value->length * value->text[value->length - 1];
  long sum = 0;
  for (int i = 0; i < value->length; i++) sum += sum_text(value->children[i]);
  return sum;
}

int main(int argc, char **argv) {
  long document_count = argc > 1 ? atol(argv[1]) : DOCUMENT_COUNT, checksum = 0;
  GC_INIT();
  struct value **retained = GC_MALLOC(RETAINED_COUNT * sizeof *retained);
  for (long i = 0; i < document_count; i++)
    retained[i % RETAINED_COUNT] = filter_value(build_value(MAX_DEPTH), (char)('d' + i % 16));
  for (int i = 0; i < RETAINED_COUNT; i++) checksum += sum_text(retained[i]);
  printf("%ld\n", checksum);
}
