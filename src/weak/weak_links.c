#include "weak/weak_links.h"

#include "trace/precleaning.h"

// Keyed by the link's address.
struct link {
  struct table_entry entry;
  uintptr_t target;
};

static struct table tables[LINK_TIMING_COUNT] = {TABLE_OF(struct link), TABLE_OF(struct link)};

static bool is_settled(const void *entry) {
  const struct link *link = entry;
  return address_is_settled(link->entry.key) && address_is_settled(link->target);
}

void weak_links_start(void) {
  static struct precleaned_table precleaned[LINK_TIMING_COUNT];
  for (int timing = 0; timing < LINK_TIMING_COUNT; timing++) {
    precleaned[timing] =
        (struct precleaned_table){PRECLEANED_TABLE(&tables[timing]), .is_settled = is_settled};
    precleaning_register(&precleaned[timing]);
  }
}

enum link_result weak_links_add(enum link_timing timing, void **link, const void *target) {
  struct table *table = &tables[timing];
  struct link *found = table_find(table, (uintptr_t)link);
  struct link *entry = found ? table_demote(table, found) : table_add(table, (uintptr_t)link);
  if (!entry) return LINK_OUT_OF_MEMORY;
  entry->target = (uintptr_t)target;
  return found ? LINK_EXISTED : LINK_DONE;
}

FLATTEN enum link_result weak_links_move(enum link_timing timing, void **link, void **new_link) {
  struct table *table = &tables[timing];
  struct link *found = table_find(table, (uintptr_t)link);
  if (!found) return LINK_UNKNOWN;
  if (link == new_link) return LINK_DONE;
  if (table_find(table, (uintptr_t)new_link)) return LINK_EXISTED;
  table_rekey(table, table_demote(table, found), (uintptr_t)new_link);
  return LINK_DONE;
}

enum link_result weak_links_remove(enum link_timing timing, void **link) {
  struct link *found = table_find(&tables[timing], (uintptr_t)link);
  if (!found) return LINK_UNKNOWN;
  table_remove(&tables[timing], found);
  return LINK_DONE;
}

size_t weak_links_count(enum link_timing timing) {
  return table_count(&tables[timing]);
}

void weak_links_each(enum link_timing timing, void (*visit)(uintptr_t link, uintptr_t target)) {
  for (size_t i = 0; i < table_count(&tables[timing]); i++) {
    const struct link *link = table_get_entry(&tables[timing], i);
    visit(link->entry.key, link->target);
  }
}

void weak_links_clear_dead(enum link_timing timing, const struct trace *trace) {
  struct table *table = &tables[timing];
  for (size_t i = trace_get_first_entry(trace, table); i < table_count(table);) {
    struct link *link = table_get_entry(table, i);
    if (!trace_found_dead(trace, link->target)) {
      i++;
      continue;
    }
    // A holder that was freed explicitly is no longer the program's.
    uintptr_t address = link->entry.key;
    if (!heap_contains(address) || object_find(address).address) *(void **)address = nullptr;
    table_remove(table, link);
  }
}

static void remove_dead_holders(struct table *table, const struct trace *trace) {
  for (size_t i = trace_get_first_entry(trace, table); i < table_count(table);) {
    struct link *link = table_get_entry(table, i);
    if (trace_found_dead(trace, link->entry.key)) {
      table_remove(table, link);
      continue;
    }
    if (i++ >= table->old_count && is_settled(link)) table_promote(table, link);
  }
  if (!trace->is_young) table_trim(table);
}

void weak_links_remove_dead_holders(const struct trace *trace) {
  for (int timing = 0; timing < LINK_TIMING_COUNT; timing++)
    remove_dead_holders(&tables[timing], trace);
}

void weak_links_visit_pinned(tine_visitor *visitor) {
  for (const struct table *table = tables; table < tables + LINK_TIMING_COUNT; table++) {
    for (size_t i = 0; i < table_count(table); i++) {
      const struct link *link = table_get_entry(table, i);
      tine_visit_pinned(visitor, (void *)link->entry.key);
      tine_visit_pinned(visitor, (void *)link->target);
    }
  }
}
