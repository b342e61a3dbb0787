#include "weak/finalizer_cycles.h"

#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "support/report.h"
#include "support/table.h"

constexpr int MAX_REPORTED_CYCLES = 8;
constexpr int MAX_REPORTED_MEMBERS = 4;
constexpr int MAX_VISITED_OBJECTS = 10000;

// Heap addresses are complemented, because static data is scanned for roots.
struct cycle {
  uintptr_t object;
  size_t size_bytes;
  uintptr_t finalizer;
  size_t length;                             // Zero if the search hit its limit.
  uintptr_t referrers[MAX_REPORTED_MEMBERS]; // Each one references the one before it.
};

static struct cycle cycles[MAX_REPORTED_CYCLES];
static size_t cycle_count;

// A breadth-first search. The table is also its queue; an entry's flags are its parent's index.
struct search {
  tine_visitor visitor;
  struct table visited;
  uintptr_t target_object;
  uint32_t index;
  bool is_found;
};

static void enqueue_target(tine_visitor *visitor, uintptr_t target, uintptr_t *) {
  struct search *search = (struct search *)visitor;
  uintptr_t start = object_find(target).address;
  search->is_found |= start == search->target_object;
  if (!start || table_count(&search->visited) == MAX_VISITED_OBJECTS ||
      table_find(&search->visited, start))
    return;
  struct table_entry *entry = table_add(&search->visited, start);
  if (entry) entry->flags = search->index;
}

static const struct table_entry *get_entry(const struct search *search, size_t index) {
  return table_get_entry(&search->visited, index);
}

static void find_members(struct cycle *cycle, uintptr_t start) {
  struct search search = {.visitor = {.reference = enqueue_target},
                          .visited = TABLE_OF(struct table_entry),
                          .target_object = start};
  if (!table_add(&search.visited, start)) return;
  for (; search.index < table_count(&search.visited); search.index++) {
    object_visit_references(object_find(get_entry(&search, search.index)->key), &search.visitor);
    if (search.is_found && search.index) break;
    cycle->length |= search.is_found; // A reference to itself counts only if no longer cycle does.
    search.is_found = false;
  }
  if (search.is_found) {
    cycle->length = 1;
    for (size_t index = search.index; index; index = get_entry(&search, index)->flags)
      if (cycle->length++ <= MAX_REPORTED_MEMBERS)
        cycle->referrers[cycle->length - 2] = ~get_entry(&search, index)->key;
  }
  table_free(&search.visited);
}

void finalizer_cycles_record(struct object object, tine_finalizer_fn finalizer) {
  if (cycle_count++ >= MAX_REPORTED_CYCLES) return;
  struct cycle *cycle = &cycles[cycle_count - 1];
  *cycle = (struct cycle){.object = ~object.address,
                          .size_bytes = object.size_bytes,
                          .finalizer = (uintptr_t)finalizer};
  find_members(cycle, object.address);
}

// What addr2line takes. dladdr would give a name, but its lock must not follow the heap lock.
struct code_location {
  uintptr_t address;
  char module[64];
};

static int locate_in_module(struct dl_phdr_info *module, size_t, void *context) {
  struct code_location *location = context;
  uintptr_t offset = location->address - module->dlpi_addr;
  for (size_t i = 0; i < module->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
    if (segment->p_type != PT_LOAD || offset - segment->p_vaddr >= segment->p_memsz) continue;
    location->address = offset;
    const char *slash = strrchr(module->dlpi_name, '/');
    snprintf(location->module, sizeof location->module, "%s+",
             slash && (uintptr_t)module->dlpi_phdr != getauxval(AT_PHDR)
                 ? slash + 1
                 : program_invocation_short_name);
    return true;
  }
  return false;
}

static void report_cycle(const struct cycle *cycle) {
  struct code_location finalizer = {.address = cycle->finalizer};
  dl_iterate_phdr(locate_in_module, &finalizer);
  char path[MAX_REPORTED_MEMBERS * 24 + 16] = "", *end = path;
  size_t member_count = min_size(saturating_subtract(cycle->length, 1), MAX_REPORTED_MEMBERS);
  if (cycle->length != member_count + 1) end = stpcpy(end, " -> ...");
  while (member_count--)
    end += snprintf(end, 24, " -> %p", (void *)~cycle->referrers[member_count]);
  void *object = (void *)~cycle->object;
  report_warning("Finalization cycle involving %p (%zu bytes), so its finalizer at %s%#zx never "
                 "runs: %p%s -> %p",
                 object, cycle->size_bytes, finalizer.module, (size_t)finalizer.address, object,
                 path, object);
}

void finalizer_cycles_report(void) {
  size_t count = cycle_count;
  cycle_count = 0;
  for (size_t i = 0; i < min_size(count, MAX_REPORTED_CYCLES); i++) report_cycle(&cycles[i]);
  if (count > MAX_REPORTED_CYCLES)
    report_warning("%zu more finalization cycles", count - MAX_REPORTED_CYCLES);
}
