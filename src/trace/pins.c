#include "trace/pins.h"

#include "trace/precleaning.h"

struct pin {
  struct table_entry entry;
  size_t count;
};

static struct table pins = TABLE_OF(struct pin);
static struct table slots = TABLE_OF(struct table_entry);

static bool is_settled(const void *pin) {
  return word_is_settled(((const struct table_entry *)pin)->key);
}

static void visit_pin(const void *pin, tine_visitor *visitor) {
  tine_visit_pinned(visitor, (void *)((const struct table_entry *)pin)->key);
}

void pins_start(void) {
  static struct precleaned_table precleaned = {PRECLEANED_TABLE(&pins), .is_settled = is_settled,
                                               .visit = visit_pin};
  precleaning_register(&precleaned);
}

bool pins_add(uintptr_t object) {
  struct pin *pin = table_find(&pins, object);
  if (!pin) pin = table_add(&pins, object);
  if (pin) pin->count++;
  return pin;
}

bool pins_remove(uintptr_t object) {
  struct pin *pin = table_find(&pins, object);
  if (pin && --pin->count == 0) table_remove(&pins, pin);
  return pin;
}

bool pins_add_slot(uintptr_t slot) {
  return table_find(&slots, slot) || table_add(&slots, slot);
}

void pins_remove_slot(uintptr_t slot) {
  struct table_entry *entry = table_find(&slots, slot);
  if (entry) table_remove(&slots, entry);
}

void pins_visit_roots(tine_visitor *visitor, bool recent_only) {
  for (size_t i = recent_only ? pins.old_count : 0; i < table_count(&pins); i++)
    visit_pin(table_get_entry(&pins, i), visitor);
  for (size_t i = 0; i < table_count(&slots); i++)
    tine_visit(visitor, (void *)((struct table_entry *)table_get_entry(&slots, i))->key);
}

void pins_settle(void) {
  for (size_t i = pins.old_count; i < table_count(&pins); i++) {
    struct pin *pin = table_get_entry(&pins, i);
    if (is_settled(pin)) table_promote(&pins, pin);
  }
  table_trim(&pins);
  table_trim(&slots);
}
