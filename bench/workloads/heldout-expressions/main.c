// Differentiates random polynomials repeatedly. Each derivative is a DAG that shares subexpressions
// with its input, and a table keeps the first derivative of recent inputs.
#include <gc.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXPRESSION_COUNT = 6000, DEPTH = 6, ORDER = 3, TABLE_SIZE = 1024 };
enum kind { CONSTANT, VARIABLE, SUM, PRODUCT };

struct expression {
  enum kind kind;
  unsigned value; // At x = 3, modulo 2^32.
  struct expression *operands[];
};

static unsigned long seed = 13;

static int get_random(int limit) {
  seed = seed * 6364136223846793005UL + 1442695040888963407UL;
  return (int)(seed >> 33) % limit;
}

static struct expression *make_leaf(enum kind kind, unsigned value) {
  struct expression *leaf = GC_MALLOC_ATOMIC(sizeof *leaf);
  leaf->kind = kind;
  leaf->value = value;
  return leaf;
}

static struct expression *make_operation(enum kind kind, struct expression *left,
                                         struct expression *right) {
  struct expression *node = GC_MALLOC(sizeof *node + 2 * sizeof *node->operands);
  node->kind = kind;
  node->value = kind == SUM ? left->value + right->value : left->value * right->value;
  node->operands[0] = left;
  node->operands[1] = right;
  return node;
}

static struct expression *build_expression(int depth) {
  if (depth == 0)
    return get_random(2) ? make_leaf(VARIABLE, 3) : make_leaf(CONSTANT, 1 + get_random(9));
  struct expression *left = build_expression(depth - 1), *right = build_expression(depth - 1);
  return make_operation(get_random(2) ? SUM : PRODUCT, left, right);
}

static struct expression *differentiate(const struct expression *node) {
  if (node->kind < SUM) return make_leaf(CONSTANT, node->kind == VARIABLE);
  struct expression *left = differentiate(node->operands[0]);
  struct expression *right = differentiate(node->operands[1]);
  if (node->kind == PRODUCT) {
    left = make_operation(PRODUCT, left, node->operands[1]);
    right = make_operation(PRODUCT, node->operands[0], right);
  }
  return make_operation(SUM, left, right);
}

int main(int argc, char **argv) {
  long expression_count = argc > 1 ? atol(argv[1]) : EXPRESSION_COUNT;
  unsigned long checksum = 0;
  GC_INIT();
  struct expression **table = GC_MALLOC(TABLE_SIZE * sizeof *table);
  for (long i = 0; i < expression_count; i++) {
    struct expression *derivative = differentiate(build_expression(DEPTH));
    struct expression **slot = &table[get_random(TABLE_SIZE)];
    if (*slot) checksum += differentiate(*slot)->value;
    *slot = derivative;
    for (int order = 1; order < ORDER; order++) derivative = differentiate(derivative);
    checksum += derivative->value;
  }
  printf("%lu\n", checksum);
}
