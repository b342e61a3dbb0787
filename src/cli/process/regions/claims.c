#include "cli/process/regions/claims.h"

#include "cli/process/procfs/procfs.h"
#include "cli/process/procfs/threads.h"
#include "format/address_layout.h"

Region *claim_add(AddressSpace *space, GArray *claims, uint64_t start, uint64_t end,
                  RegionKind kind, const char *label_format, ...) {
  va_list arguments;
  va_start(arguments, label_format);
  g_autofree char *label = g_strdup_vprintf(label_format, arguments);
  va_end(arguments);
  Region claim = {.start = start,
                  .end = end,
                  .kind = kind,
                  .label = g_string_chunk_insert_const(space->labels, label)};
  g_array_append_val(claims, claim);
  return &g_array_index(claims, Region, claims->len - 1);
}

static RegionKind classify_section(const Section *section) {
  static const char *const names[] = {[REGION_CODE] = ".text",
                                      [REGION_CONSTANTS] = ".rodata",
                                      [REGION_DATA] = ".data",
                                      [REGION_BSS] = ".bss"};
  for (RegionKind kind = 0; kind < G_N_ELEMENTS(names); kind++)
    if (section_is_loaded(section) && g_str_equal(section->name, names[kind])) return kind;
  return REGION_OBJECT_OTHER;
}

static void claim_other_sections(AddressSpace *space, GArray *claims, LoadedObject *object,
                                 uint64_t start, bool has_sections) {
  claim_add(space, claims, start, object->end, REGION_OBJECT_OTHER, "%s%s %s", object->name,
            object->code->deleted ? " (deleted)" : "",
            has_sections ? "other sections" : "(sections unavailable)")
      ->object = object;
}

static void claim_object(AddressSpace *space, GArray *claims, LoadedObject *object) {
  guint section_count = object->file ? object->file->sections->len : 0;
  uint64_t claimed_to = object->start;
  claim_other_sections(space, claims, object, claimed_to, section_count > 0);
  for (guint i = 0; i < section_count; i++) {
    const Section *section = &g_array_index(object->file->sections, Section, i);
    RegionKind kind = classify_section(section);
    uint64_t start = object->load_bias + section->address;
    if (kind == REGION_OBJECT_OTHER || start < claimed_to || start >= object->end) continue;
    g_array_index(claims, Region, claims->len - 1).end = start;
    claimed_to = start + MIN(section->size_bytes, object->end - start);
    Region *claim = claim_add(space, claims, start, claimed_to, kind, "%s%s %s", object->name,
                              object->code->deleted ? " (deleted)" : "", section->name);
    claim->object = object;
    claim->section = section->name;
    claim_other_sections(space, claims, object, claimed_to, true);
  }
}

void claim_objects(AddressSpace *space, GArray *claims) {
  for (guint i = 0; i < space->objects->len; i++)
    claim_object(space, claims, space->objects->pdata[i]);
}

static enum address_role get_address_role(struct address_window window, const Mapping *mapping) {
  enum address_role role = address_get_role(window, mapping->start);
  bool fits = mapping->end - mapping->start <= window.zone_bytes / 2 &&
              address_get_role(window, mapping->end - 1) == role;
  return fits && mapping_is_anonymous(mapping) ? role : ADDRESS_OTHER;
}

static void claim_tine_window(AddressSpace *space, GArray *claims, struct address_window window) {
  const GArray *mappings = space->target->mappings;
  guint count_before = claims->len;
  bool has_heap = false;
  bool has_tables = false;
  for (guint i = 0; i < mappings->len; i++) {
    const Mapping *mapping = &g_array_index(mappings, Mapping, i);
    enum address_role role = get_address_role(window, mapping);
    if (role == ADDRESS_OTHER) continue;
    has_heap |= role == ADDRESS_HEAP;
    has_tables |= role == ADDRESS_SIDE_TABLES;
    RegionKind kind = role == ADDRESS_HEAP ? REGION_TINE_HEAP : REGION_TINE_TABLES;
    claim_add(space, claims, mapping->start, mapping->end, kind, "%s", region_kind_get_name(kind));
  }
  if (!has_heap || !has_tables) g_array_set_size(claims, count_before);
}

void claim_tine_heap(AddressSpace *space, GArray *claims) {
  claim_tine_window(space, claims, ADDRESS_WINDOW);
  claim_tine_window(space, claims, ADDRESS_WINDOW_LOW);
}

// Programs also run threads on memory from their heaps, which must keep its own label.
static bool is_probable_stack(const Target *target, const Mapping *mapping) {
  if (!mapping || !mapping_is_anonymous(mapping)) return false;
  const Mapping *below = mappings_find(target->mappings, mapping->start - 1);
  return mapping->no_huge_page || (below && mapping_is_inaccessible(below));
}

static void claim_thread_stack(AddressSpace *space, GArray *claims, pid_t thread) {
  enum { THREAD_RECORD_BYTES = 1024 }; // At least this much of the record lies above its address.
  const Target *target = space->target;
  uint64_t record = thread_get_descriptor_address(thread);
  const Mapping *mapping =
      mappings_find(target->mappings, record ?: thread_get_stack_pointer(thread));
  if (!is_probable_stack(target, mapping)) return;

  // The kernel merges a stack with like memory above it, so the record marks its top.
  uint64_t end =
      record ? ((record + THREAD_RECORD_BYTES) | (target->page_bytes - 1)) + 1 : UINT64_MAX;
  g_autofree char *name = procfs_read(thread, "comm", nullptr, nullptr);
  claim_add(space, claims, mapping->start, MIN(end, mapping->end), REGION_STACK,
            "stack of thread %d (%s)", thread, name ? g_strchomp(name) : "ended")
      ->thread = thread;
}

void claim_thread_stacks(AddressSpace *space, GArray *claims) {
  g_autoptr(GArray) threads = procfs_list_threads(space->target->pid);
  for (guint i = 0; i < threads->len; i++) {
    pid_t thread = g_array_index(threads, pid_t, i);
    // The kernel names the first thread's stack itself.
    if (thread != space->target->pid) claim_thread_stack(space, claims, thread);
  }
}
