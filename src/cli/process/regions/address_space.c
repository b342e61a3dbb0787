#include "cli/process/regions/address_space.h"

#include "cli/process/regions/apportion.h"
#include "cli/process/regions/claims.h"
#include "cli/process/regions/malloc_claims.h"

#include <string.h>

enum { LABEL_CHUNK_BYTES = 4096 };

static bool is_shared_memory(const Mapping *mapping) {
  static const char *const prefixes[] = {"/dev/zero", "/SYSV", "/dev/shm/",
                                         "/memfd:", "[anon_shmem:"};
  for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
    if (g_str_has_prefix(mapping->path, prefixes[i])) return true;
  return false;
}

static RegionKind classify_mapping(const Mapping *mapping) {
  if (mapping->is_hugetlb) return REGION_HUGETLB;
  if (g_str_equal(mapping->path, "[heap]")) return REGION_HEAP;
  if (g_str_equal(mapping->path, "[stack]")) return REGION_STACK;
  if (mapping_is_anonymous(mapping) ||
      (g_str_equal(mapping->path, "/dev/zero") && mapping->permissions[3] == 'p'))
    return mapping_is_inaccessible(mapping) && !mapping->usage.rss_bytes ? REGION_RESERVED
                                                                         : REGION_ANONYMOUS;
  if (is_shared_memory(mapping)) return REGION_SHARED_MEMORY;
  return mapping->is_device || mapping->path[0] == '[' ? REGION_KERNEL : REGION_FILE;
}

static char *format_mapping_label(const Mapping *mapping, RegionKind kind) {
  if (kind == REGION_STACK) return g_strdup("stack of the main thread");
  if (kind == REGION_KERNEL) return g_strdup(mapping->path);
  if (kind == REGION_FILE)
    return g_strconcat(mapping->path, mapping->deleted ? " (deleted)" : "", nullptr);
  // These are the names that the kernel makes up for memory that has none.
  if (kind == REGION_HEAP || !mapping->path[0] || g_str_equal(mapping->path, "/dev/zero") ||
      g_str_equal(mapping->path, "/anon_hugepage"))
    return g_strdup(region_kind_get_name(kind));
  if (g_str_has_prefix(mapping->path, "/SYSV"))
    return g_strdup_printf("%s (System V id %" G_GUINT64_FORMAT ")", region_kind_get_name(kind),
                           mapping->inode);
  return g_strdup_printf("%s %s", region_kind_get_name(kind), mapping->path);
}

static void add_region(AddressSpace *space, const Mapping *mapping, Region region, uint64_t start,
                       uint64_t end) {
  if (start >= end) return;
  region.mapping = mapping;
  region.start = start;
  region.end = end;
  g_array_append_val(space->regions, region);
}

static void add_unclaimed(AddressSpace *space, const Mapping *mapping, uint64_t start,
                          uint64_t end) {
  if (start >= end) return;
  RegionKind kind = classify_mapping(mapping);
  if (kind == REGION_ANONYMOUS && mapping->permissions[1] == 'w') {
    uint64_t blocks_end = malloc_find_large_blocks_end(space->target, start, end);
    Region blocks = {.kind = REGION_MALLOC_LARGE,
                     .label = region_kind_get_name(REGION_MALLOC_LARGE)};
    add_region(space, mapping, blocks, start, blocks_end);
    start = blocks_end;
  }
  g_autofree char *label = format_mapping_label(mapping, kind);
  Region region = {.kind = kind,
                   .label = g_string_chunk_insert_const(space->labels, label),
                   .thread = kind == REGION_STACK ? space->target->pid : 0};
  add_region(space, mapping, region, start, end);
}

// Cuts the mapping at the edges of claims. Claims before `*next_claim` lie below it.
static void add_mapping(AddressSpace *space, const Mapping *mapping, const GArray *claims,
                        guint *next_claim) {
  guint first_region = space->regions->len;
  uint64_t done = mapping->start;
  for (; *next_claim < claims->len; ++*next_claim) {
    const Region *claim = &g_array_index(claims, Region, *next_claim);
    if (claim->start >= mapping->end) break;
    if (claim->end <= done) continue;
    add_unclaimed(space, mapping, done, claim->start);
    add_region(space, mapping, *claim, MAX(done, claim->start), MIN(claim->end, mapping->end));
    done = MIN(claim->end, mapping->end);
    if (claim->end > mapping->end) break;
  }
  add_unclaimed(space, mapping, done, mapping->end);
  apportion_usage(space->target, &g_array_index(space->regions, Region, first_region),
                  space->regions->len - first_region);
}

static int compare_claims(const void *left_claim, const void *right_claim) {
  const Region *left = left_claim;
  const Region *right = right_claim;
  if (left->start != right->start) return left->start < right->start ? -1 : 1;
  return (left->end > right->end) - (left->end < right->end);
}

AddressSpace *address_space_read(const Process *process, RegionDetail detail, GError **error) {
  Target *target = target_open(process, error);
  if (!target) return nullptr;
  AddressSpace *space = g_new(AddressSpace, 1);
  *space = (AddressSpace){
      .target = target,
      .objects = detail == DETAIL_SECTIONS ? objects_read(target) : g_ptr_array_new(),
      .regions = g_array_new(FALSE, FALSE, sizeof(Region)),
      .labels = g_string_chunk_new(LABEL_CHUNK_BYTES),
  };

  g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(Region));
  claim_objects(space, claims);
  claim_tine_heap(space, claims);
  claim_malloc_arenas(space, claims);
  if (process->thread_count > 1) claim_thread_stacks(space, claims);
  g_array_sort(claims, compare_claims);

  guint next_claim = 0;
  for (guint i = 0; i < target->mappings->len; i++)
    add_mapping(space, &g_array_index(target->mappings, Mapping, i), claims, &next_claim);
  return space;
}

void address_space_free(AddressSpace *space) {
  if (!space) return;
  g_array_unref(space->regions);
  g_ptr_array_unref(space->objects);
  g_string_chunk_free(space->labels);
  target_close(space->target);
  g_free(space);
}
