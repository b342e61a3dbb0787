#include "cli/process/regions/apportion.h"

#include "cli/process/procfs/pages.h"
#include "support/basics.h"

typedef enum { WEIGHT_PRIVATE, WEIGHT_SHARED, WEIGHT_SWAPPED, WEIGHT_COUNT } WeightKind;

typedef struct {
  uint64_t bytes[WEIGHT_COUNT];
} Weights;

static Weights count_page_weights(const Target *target, const Region *region) {
  Weights weights = {};
  PageCursor cursor;
  page_cursor_start(&cursor, target, region->mapping, region->start, region->end);
  for (Page page; page_cursor_next(&cursor, &page);) {
    WeightKind kind = page.exclusive ? WEIGHT_PRIVATE : WEIGHT_SHARED;
    weights.bytes[page.resident ? kind : WEIGHT_SWAPPED] +=
        MIN(page.address + target->page_bytes, region->end) - MAX(page.address, region->start);
  }
  return weights;
}

// The share of `amount` for `weight` out of `total_weight`, taken off the amount.
static uint64_t take_share(uint64_t *amount, uint64_t weight, uint64_t total_weight) {
  uint64_t share =
      total_weight ? (uint64_t)((unsigned __int128)*amount * weight / total_weight) : 0;
  *amount -= share;
  return share;
}

static void distribute_amount(Region *regions, const Weights *weights, size_t count,
                              WeightKind kind, uint64_t amount, size_t field_offset) {
  uint64_t total_weight = 0;
  for (size_t i = 0; i < count; i++) total_weight += weights[i].bytes[kind];
  // The pages changed since the mapping was read: go by size.
  bool by_size = total_weight == 0;
  if (by_size) total_weight = regions[count - 1].end - regions[0].start;
  for (size_t i = 0; i < count; i++) {
    uint64_t weight = by_size ? regions[i].end - regions[i].start : weights[i].bytes[kind];
    *(uint64_t *)((char *)&regions[i].usage + field_offset) +=
        take_share(&amount, weight, total_weight);
    total_weight -= weight;
  }
}

void apportion_usage(const Target *target, Region *regions, size_t count) {
  const MemoryUsage *mapping_usage = &regions->mapping->usage;
  if (count == 1) {
    regions->usage = *mapping_usage;
    return;
  }
  g_autofree Weights *weights = g_new(Weights, count);
  for (size_t i = 0; i < count; i++) {
    weights[i] = count_page_weights(target, &regions[i]);
    regions[i].usage.missing_fields = mapping_usage->missing_fields;
  }

  const struct {
    WeightKind kind;
    uint64_t amount;
    size_t field_offset;
  } parts[] = {
      {WEIGHT_PRIVATE, mapping_usage->uss_bytes, offsetof(MemoryUsage, uss_bytes)},
      {WEIGHT_PRIVATE, mapping_usage->uss_bytes, offsetof(MemoryUsage, pss_bytes)},
      {WEIGHT_PRIVATE, mapping_usage->uss_bytes, offsetof(MemoryUsage, rss_bytes)},
      {WEIGHT_SHARED, saturating_subtract(mapping_usage->pss_bytes, mapping_usage->uss_bytes),
       offsetof(MemoryUsage, pss_bytes)},
      {WEIGHT_SHARED, saturating_subtract(mapping_usage->rss_bytes, mapping_usage->uss_bytes),
       offsetof(MemoryUsage, rss_bytes)},
      {WEIGHT_SWAPPED, mapping_usage->swap_bytes, offsetof(MemoryUsage, swap_bytes)},
      {WEIGHT_SWAPPED, mapping_usage->swap_pss_bytes, offsetof(MemoryUsage, swap_pss_bytes)},
      {WEIGHT_PRIVATE, mapping_usage->private_hugetlb_bytes,
       offsetof(MemoryUsage, private_hugetlb_bytes)},
      {WEIGHT_SHARED, mapping_usage->shared_hugetlb_bytes,
       offsetof(MemoryUsage, shared_hugetlb_bytes)},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
    distribute_amount(regions, weights, count, parts[i].kind, parts[i].amount,
                      parts[i].field_offset);
}
