#include "cli/process/malloc/malloc_usage.h"

#include "cli/support/error.h"

#include <inttypes.h>

static void add_arena(MallocUsage *usage, const ArenaUsage *arena) {
  g_array_append_vals(usage->arenas, arena, 1);
  usage->totals.in_use_bytes += arena->in_use_bytes;
  usage->totals.free_bytes += arena->free_bytes;
  usage->totals.free_resident_bytes += arena->free_resident_bytes;
  usage->totals.trimmable_bytes += arena->trimmable_bytes;
  usage->totals.arena_count++;
  usage->is_approximate |= arena->is_approximate;
}

MallocUsage *malloc_usage_read(const Target *target, const GlibcMalloc *glibc, GError **error) {
  g_autoptr(MallocUsage) usage = g_new(MallocUsage, 1);
  *usage = (MallocUsage){.arenas = records_new(sizeof(ArenaUsage), nullptr),
                         .totals.in_use_bytes = glibc->mmapped_bytes,
                         .mmapped_bytes = glibc->mmapped_bytes};
  g_autoptr(HeapPages) pages = heap_pages_new(target);
  g_autoptr(GHashTable) visited = g_hash_table_new(nullptr, nullptr);
  for (uint64_t address = glibc->main_arena;
       g_hash_table_add(visited, GSIZE_TO_POINTER(address));) {
    ArenaUsage arena;
    if (!arena_read(glibc, pages, address, &arena, &address)) {
      fail(error,
           "the malloc arena at 0x%" PRIx64
           " in process %d is swapped out or corrupt, or the process has ended",
           address, target->pid);
      return nullptr;
    }
    add_arena(usage, &arena);
  }
  // A new arena is linked in just after the main one.
  for (guint i = 1; i < usage->arenas->len; i++)
    g_array_index(usage->arenas, ArenaUsage, i).index = usage->arenas->len - i;
  records_sort(usage->arenas, (RecordField)RECORD_FIELD(ArenaUsage, index), SORT_ASCENDING);
  return g_steal_pointer(&usage);
}

void malloc_usage_free(MallocUsage *usage) {
  g_array_unref(usage->arenas);
  g_free(usage);
}
