#include "cli/heap_dump/difference.h"

#include <stdckdint.h>

typedef struct {
  GArray *changes;
  GHashTable *index_by_key;
} ChangeSet;

static ChangeSet change_set_new(void) {
  return (ChangeSet){records_new(sizeof(HeapChange), nullptr),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr)};
}

// Only a damaged dump's sizes can overflow, and then the change wraps around.
static void add_to_delta(Delta *delta, uint64_t value, bool is_later) {
  if (is_later) {
    delta->value += value;
    (void)ckd_add(&delta->change, delta->change, value);
  } else {
    (void)ckd_sub(&delta->change, delta->change, value);
  }
}

static void add_entry(ChangeSet *set, bool is_later, const char *name, const char *qualifier,
                      uint64_t primary, uint64_t secondary) {
  g_autofree char *key = g_strjoin("\n", name, qualifier, nullptr);
  void *index;
  if (!g_hash_table_lookup_extended(set->index_by_key, key, nullptr, &index)) {
    index = GSIZE_TO_POINTER(set->changes->len);
    g_hash_table_insert(set->index_by_key, g_steal_pointer(&key), index);
    g_array_append_vals(set->changes, &(HeapChange){.name = name, .qualifier = qualifier}, 1);
  }
  HeapChange *change = &g_array_index(set->changes, HeapChange, GPOINTER_TO_SIZE(index));
  add_to_delta(&change->primary, primary, is_later);
  add_to_delta(&change->secondary, secondary, is_later);
}

// Frees the set, and returns its entries that changed.
static GArray *change_set_finish(ChangeSet *set) {
  GArray *changed = records_new(sizeof(HeapChange), nullptr);
  RECORDS_EACH(const HeapChange, change, set->changes)
    if (change->primary.change || change->secondary.change) g_array_append_vals(changed, change, 1);
  RECORDS_SORT_DESCENDING(changed, HeapChange, secondary.change);
  RECORDS_SORT_DESCENDING(changed, HeapChange, primary.change);
  g_array_unref(set->changes);
  g_hash_table_unref(set->index_by_key);
  return changed;
}

HeapDifference heap_difference_compute(const HeapSummary *earlier, const HeapSummary *later) {
  HeapDifference difference = {.earlier_time = earlier->time, .time = later->time};
  ChangeSet roots = change_set_new(), types = change_set_new(), sites = change_set_new();
  const HeapSummary *summaries[] = {later, earlier};
  for (size_t i = 0; i < G_N_ELEMENTS(summaries); i++) {
    const HeapSummary *summary = summaries[i];
    bool is_later = i == 0;
    add_to_delta(&difference.live_bytes, summary->live_bytes, is_later);
    add_to_delta(&difference.object_count, summary->object_count, is_later);
    RECORDS_EACH(const RootSummary, root, summary->roots)
      add_entry(&roots, is_later, root->name, root->kind, root->retained_bytes,
                root->nearest_bytes);
    RECORDS_EACH(const TypeSummary, type, summary->types)
      add_entry(&types, is_later, type->name, nullptr, type->size_bytes, type->object_count);
    RECORDS_EACH(const AllocationSite, site, summary->sites)
      add_entry(&sites, is_later, site->function, site->caller, site->live_bytes,
                site->allocated_bytes);
  }
  difference.roots = change_set_finish(&roots);
  difference.types = change_set_finish(&types);
  difference.sites = change_set_finish(&sites);
  return difference;
}

void heap_difference_truncate(HeapDifference *difference, size_t max_rows) {
  records_truncate(difference->roots, max_rows);
  records_truncate(difference->types, max_rows);
  records_truncate(difference->sites, max_rows);
}

void heap_difference_clear(HeapDifference *difference) {
  g_array_unref(difference->roots);
  g_array_unref(difference->types);
  g_array_unref(difference->sites);
}
