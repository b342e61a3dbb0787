// The shop's data, on tine's heap. The parent loads it once, and workers only read it.
#pragma once

struct review {
  struct review *next;
  char *text;
  int stars;
};

struct product {
  char *name;
  struct review *reviews;
  struct product *related;
  int id, price_cents;
};

// Generates `count` products, where a real shop would read its database.
void catalogue_load(int count);

// NULL if there is no such product.
const struct product *catalogue_find(long id);

// Like sprintf, into a new string on the heap.
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
