#include "catalogue.h"

#include <stdarg.h>
#include <stdio.h>
#include <tine.h>

enum { REVIEWS_PER_PRODUCT = 4 };

static const tine_type *review_type, *product_type, *text_type;
static struct product **products; // A C variable, so it keeps the whole catalogue alive.
static int product_count;

char *format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  size_t size_bytes = (size_t)vsnprintf(nullptr, 0, pattern, arguments) + 1;
  va_end(arguments);
  char *text = tine_new_array(text_type, size_bytes);
  va_start(arguments, pattern);
  vsnprintf(text, size_bytes, pattern, arguments);
  va_end(arguments);
  return text;
}

static struct product *create_product(int id) {
  struct product *product = tine_new(product_type);
  product->id = id;
  product->price_cents = 100 + id % 9900;
  TINE_WRITE(product->name, format("Product %d", id));
  for (int i = 0; i < REVIEWS_PER_PRODUCT; i++) {
    struct review *review = tine_new(review_type);
    review->stars = 1 + (id + i) % 5;
    TINE_WRITE(review->text, format("Customer %d has used product %d for a while and gives it %d "
                                    "of 5 stars.",
                                    i, id, review->stars));
    TINE_WRITE(review->next, product->reviews);
    TINE_WRITE(product->reviews, review);
  }
  return product;
}

void catalogue_load(int count) {
  review_type = TINE_MOVABLE_STRUCT(struct review, next, text);
  product_type = TINE_MOVABLE_STRUCT(struct product, name, reviews, related);
  text_type = tine_define_type(&(tine_layout){.name = "text", .element_bytes = 1});
  const tine_type *index_type = tine_define_type(&(tine_layout){
      .name = "index",
      .element_bytes = sizeof *products,
      .element_references = (size_t[]){0},
      .element_reference_count = 1,
  });
  products = tine_new_array(index_type, count);
  product_count = count;
  for (int id = 0; id < count; id++) TINE_WRITE(products[id], create_product(id));
  for (int id = 0; id < count; id++)
    TINE_WRITE(products[id]->related, products[(id * 7919L + 1) % count]);
}

const struct product *catalogue_find(long id) {
  return id >= 0 && id < product_count ? products[id] : nullptr;
}
