// Parsing a dump, a section to a function.
#include "cli/heap_dump/dump.h"

#include "cli/heap_dump/large_array.h"
#include "cli/heap_dump/objects.h"
#include "cli/support/error.h"
#include "cli/support/text.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

// Objects, roots and references each get a 32-bit number, with room to add them up.
enum { MAX_COUNT = 2000000000, MAX_SLOTS = 1 << 16 };
#define MAX_ADDRESS (UINT64_C(1) << 57)
#define TOO_LARGE "it has more than two billion objects or references, which is the limit"

static char *read_text(Dump *dump, Cursor *cursor) {
  uint64_t length = cursor_read_number(cursor);
  const char *text = (const char *)cursor_read_bytes(cursor, length);
  return g_string_chunk_insert_len(dump->strings, text ? text : "", text ? (gssize)length : 0);
}

static char *read_hexadecimal(Dump *dump, Cursor *cursor) {
  uint64_t length = cursor_read_number(cursor);
  const uint8_t *bytes = cursor_read_bytes(cursor, length);
  g_autofree char *text = text_format_hexadecimal(bytes, bytes ? length : 0);
  return g_string_chunk_insert(dump->strings, text);
}

static void read_process(Dump *dump, Cursor *cursor) {
  dump->pid = cursor_read_number(cursor);
  dump->program = read_text(dump, cursor);
  dump->unix_time = cursor_read_number(cursor);
  uint64_t reason = cursor_read_number(cursor);
  if (cursor_require(cursor, reason < DUMP_REASONS, "its reason is unknown")) dump->reason = reason;
  while (cursor_read_number(cursor)) {
    DumpMapping mapping = {.start = cursor_read_number(cursor)};
    mapping.end = cursor_read_number(cursor);
    mapping.file_offset = cursor_read_number(cursor);
    mapping.path = read_text(dump, cursor);
    g_array_append_val(dump->mappings, mapping);
  }
  while (cursor_read_number(cursor)) {
    DumpModule module = {.start = cursor_read_number(cursor)};
    module.end = cursor_read_number(cursor);
    module.load_bias = cursor_read_number(cursor);
    module.build_id = read_hexadecimal(dump, cursor);
    module.name = read_text(dump, cursor);
    g_array_append_val(dump->modules, module);
  }
}

typedef struct {
  uint64_t flags;
  char *name;
} Type;

static GHashTable *read_types(Dump *dump, Cursor *cursor) {
  GHashTable *types = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
  for (uint64_t id; (id = cursor_read_number(cursor));) {
    Type type = {.flags = cursor_read_number(cursor)};
    type.name = read_text(dump, cursor);
    // Each size of a type makes a copy of its name.
    enum { MAX_NAME_LENGTH = 400 };
    if (strlen(type.name) > MAX_NAME_LENGTH) type.name[MAX_NAME_LENGTH] = '\0';
    g_hash_table_insert(types, GSIZE_TO_POINTER(id), g_memdup2(&type, sizeof type));
  }
  return types;
}

static uint32_t find_group(Dump *dump, GHashTable *numbers, const Type *type, uint64_t slot_bytes) {
  g_autofree char *name = type->flags & DUMP_TYPE_BY_SIZE
                              ? g_strdup_printf("%s/%" PRIu64, type->name, slot_bytes)
                              : g_strdup(type->name);
  void *number;
  if (g_hash_table_lookup_extended(numbers, name, nullptr, &number))
    return GPOINTER_TO_UINT(number);
  Group group = {g_string_chunk_insert(dump->strings, name), type->name};
  g_hash_table_insert(numbers, group.name, GUINT_TO_POINTER(dump->groups->len));
  return g_array_append_val(dump->groups, group)->len - 1;
}

static void read_members(Dump *dump, Cursor *cursor, Span *span) {
  span->first_word = dump->slots->len;
  span->first_object = dump->object_count;
  for (uint32_t first = 0; first < span->slot_count; first += 64) {
    uint32_t count = MIN(span->slot_count - first, 64);
    const uint8_t *bytes = cursor_read_bytes(cursor, (count + 7) / 8);
    SlotWord word = {0, dump->object_count};
    if (!bytes) return;
    memcpy(&word.members, bytes, (count + 7) / 8);
    cursor_require(cursor, count == 64 || !(word.members >> count), "an object is past its span");
    dump->object_count += (uint32_t)__builtin_popcountll(word.members);
    g_array_append_val(dump->slots, word);
  }
  span->object_count = dump->object_count - span->first_object;
  cursor_require(cursor, span->object_count <= span->allocated_count, "a span's counts disagree");
  cursor_require(cursor, dump->object_count <= MAX_COUNT, TOO_LARGE);
}

// Each record takes at least a byte.
static bool require_room_for_records(const Dump *dump, Cursor *cursor) {
  return cursor_require(cursor, dump->object_count <= cursor_get_remaining(cursor),
                        "it has more objects than records");
}

// Extends `groups`, which has an entry for each object up to the last in a mixed span.
static void read_object_types(Dump *dump, Cursor *cursor, const Span *span, GHashTable *types,
                              GHashTable *group_numbers, GArray *groups) {
  if (!require_room_for_records(dump, cursor)) return;
  g_array_set_size(groups, dump->object_count);
  for (uint32_t object = span->first_object; object < dump->object_count; object++) {
    const Type *type = g_hash_table_lookup(types, GSIZE_TO_POINTER(cursor_read_number(cursor)));
    if (!cursor_require(cursor, type, "an object's type is unknown")) return;
    g_array_index(groups, uint32_t, object) =
        1 + find_group(dump, group_numbers, type, span->slot_bytes);
  }
}

// A zero in `mixed_groups` stands for the span's group, and another entry for one less than itself.
static void assign_object_groups(Dump *dump, GArray *mixed_groups) {
  g_array_set_size(mixed_groups, dump->object_count);
  dump->object_groups = g_array_steal(mixed_groups, nullptr);
  for (guint i = 0; i < dump->spans->len; i++) {
    const Span *span = &g_array_index(dump->spans, Span, i);
    uint32_t *groups = dump->object_groups + span->first_object;
    for (uint32_t j = 0; j < span->object_count; j++)
      groups[j] = groups[j] ? groups[j] - 1 : span->group;
  }
}

static void read_spans(Dump *dump, Cursor *cursor, uint32_t version) {
  g_autoptr(GArray) mixed_groups = g_array_new(FALSE, TRUE, sizeof(uint32_t));
  g_autoptr(GHashTable) types = read_types(dump, cursor);
  g_autoptr(GHashTable) group_numbers = g_hash_table_new(g_str_hash, g_str_equal);
  for (uint64_t start, previous_end = 0; (start = cursor_read_number(cursor));) {
    Span span = {.start = start, .size_bytes = cursor_read_number(cursor)};
    span.released_bytes = cursor_read_number(cursor);
    const Type *type = g_hash_table_lookup(types, GSIZE_TO_POINTER(cursor_read_number(cursor)));
    span.slot_bytes = cursor_read_number(cursor);
    uint64_t slot_count = cursor_read_number(cursor), allocated_count = cursor_read_number(cursor);
    bool is_valid = type && start >= previous_end && start < MAX_ADDRESS &&
                    span.size_bytes < MAX_ADDRESS && span.released_bytes <= span.size_bytes &&
                    span.slot_bytes && slot_count && slot_count <= MAX_SLOTS &&
                    slot_count <= span.size_bytes / span.slot_bytes &&
                    allocated_count <= slot_count;
    if (!cursor_require(cursor, is_valid, "a span is impossible")) return;
    span.slot_count = (uint32_t)slot_count;
    span.allocated_count = (uint32_t)allocated_count;
    span.group = find_group(dump, group_numbers, type, span.slot_bytes);
    read_members(dump, cursor, &span);
    if (version == DUMP_VERSION_WITH_MIXED_SPANS && type->flags & DUMP_TYPE_MIXED &&
        !cursor->error_message)
      read_object_types(dump, cursor, &span, types, group_numbers, mixed_groups);
    if (cursor->error_message) return;
    g_array_append_val(dump->spans, span);
    g_array_append_val(dump->span_starts, start);
    previous_end = start + span.size_bytes;
  }
  if (mixed_groups->len && require_room_for_records(dump, cursor))
    assign_object_groups(dump, mixed_groups);
}

static void read_roots(Dump *dump, RecordReader *reader) {
  Cursor *cursor = &reader->cursor;
  for (uint64_t kind; (kind = cursor_read_number(cursor));) {
    if (!cursor_require(cursor, kind <= DUMP_ROOT_KINDS, "a root's kind is unknown")) return;
    RootSource source = {.kind = kind - 1,
                         .name = read_text(dump, cursor),
                         .first_reference = dump->root_references->len};
    source.thread = cursor_read_number(cursor);
    source.thread_name = read_text(dump, cursor);
    reader->previous = 0;
    for (Reference reference; record_next(reader, &reference); source.reference_count++) {
      g_array_append_val(dump->root_references, reference);
      cursor_require(cursor, dump->root_references->len <= MAX_COUNT / 2, TOO_LARGE);
    }
    g_array_append_val(dump->root_sources, source);
  }
}

enum { BATCH_EDGES = 512 };

typedef struct {
  size_t count, capacity;
  size_t resolved_count;
  uint64_t addresses[BATCH_EDGES]; // The targets of the rest.
} EdgeList;

static void resolve_edges(Dump *dump, Cursor *cursor, EdgeList *list) {
  if (cursor_require(cursor, list->count <= list->capacity,
                     list->capacity == MAX_COUNT ? TOO_LARGE : "its records are too long"))
    cursor_require(cursor,
                   objects_resolve(dump, list->addresses, list->count - list->resolved_count,
                                   dump->edges + list->resolved_count),
                   DANGLING_REFERENCE);
  list->resolved_count = list->count;
}

// A reference takes at least two bytes.
static size_t get_max_edge_count(const Dump *dump, size_t records_bytes) {
  for (guint i = 0; dump->has_contents && i < dump->spans->len; i++) {
    const Span *span = &g_array_index(dump->spans, Span, i);
    records_bytes -= MIN(records_bytes, span->object_count * span->slot_bytes);
  }
  return MIN(records_bytes / 2, MAX_COUNT);
}

static void read_objects(Dump *dump, RecordReader *reader) {
  Cursor *cursor = &reader->cursor;
  if (!require_room_for_records(dump, cursor)) return;
  EdgeList list = {.capacity = get_max_edge_count(dump, cursor_get_remaining(cursor))};
  dump->object_spans = large_array_new(dump->object_count + 1, sizeof(uint32_t));
  dump->edge_starts = large_array_new(dump->object_count + 1, sizeof(uint32_t));
  dump->edges = large_array_new(list.capacity + 1, sizeof(uint32_t));
  for (uint32_t number = 0, object = 0; number < dump->spans->len; number++) {
    Span *span = &g_array_index(dump->spans, Span, number);
    span->records = cursor->next;
    for (; object < span->first_object + span->object_count; object++) {
      dump->object_spans[object] = number;
      dump->edge_starts[object] = (uint32_t)list.count;
      record_begin(reader, object);
      while (record_next_address(reader) != DUMP_LIST_END) {
        list.addresses[list.count++ - list.resolved_count] = reader->previous;
        if (list.count - list.resolved_count == BATCH_EDGES) resolve_edges(dump, cursor, &list);
      }
    }
  }
  resolve_edges(dump, cursor, &list);
  dump->edge_starts[dump->object_count] = (uint32_t)list.count;
}

static void read_samples(Dump *dump, Cursor *cursor) {
  for (uint64_t allocated_bytes; (allocated_bytes = cursor_read_number(cursor));) {
    Site site = {.allocated_bytes = allocated_bytes, .first_frame = dump->frames->len};
    for (uint64_t frame; (frame = cursor_read_number(cursor)); site.frame_count++)
      g_array_append_val(dump->frames, frame);
    g_array_append_val(dump->sites, site);
  }
  for (uint64_t address; (address = cursor_read_number(cursor));) {
    uint64_t site = cursor_read_number(cursor);
    Sample sample = {object_find_by_address(dump, address), (uint32_t)site,
                     cursor_read_number(cursor)};
    if (cursor_require(cursor,
                       sample.object != NO_NODE && site < dump->sites->len &&
                           sample.weight_bytes < MAX_ADDRESS,
                       "a sample is impossible"))
      g_array_append_val(dump->samples, sample);
  }
}

static void read_classes(Dump *dump, Cursor *cursor) {
  // The sum over all objects then fits 64 bits.
  const uint64_t max_external_bytes = UINT64_MAX / 2 / (dump->object_count + 1);
  g_array_set_size(dump->groups, 0);
  dump->object_groups = large_array_new(dump->object_count + 1, sizeof(uint32_t));
  dump->external_bytes = large_array_new(dump->object_count + 1, sizeof(uint64_t));
  for (uint32_t object = 0; object < dump->object_count && !cursor->error_message; object++) {
    uint64_t index = cursor_read_number(cursor);
    if (index == dump->groups->len) {
      char *name = read_text(dump, cursor);
      g_array_append_vals(dump->groups, &(Group){name, name}, 1);
    }
    dump->object_groups[object] = (uint32_t)index;
    dump->external_bytes[object] = cursor_read_number(cursor);
    cursor_require(cursor,
                   index < dump->groups->len && dump->external_bytes[object] <= max_external_bytes,
                   "an object's class or size is impossible");
  }
}

bool dump_check_frame(const void *bytes, size_t size_bytes, GError **error) {
  struct dump_header header;
  struct dump_trailer trailer;
  if (!size_bytes) return fail(error, "it is empty");
  if (memcmp(bytes, DUMP_MAGIC, MIN(size_bytes, sizeof header.magic)) != 0)
    return fail(error, "it is not a tine heap dump; 'tine dump' makes one");
  if (size_bytes < sizeof header + sizeof trailer) return fail(error, "it is truncated");
  memcpy(&header, bytes, sizeof header);
  memcpy(&trailer, (const char *)bytes + size_bytes - sizeof trailer, sizeof trailer);
  if (header.version < DUMP_VERSION || header.version > DUMP_VERSION_WITH_MIXED_SPANS)
    return fail(error,
                "it has format %u, but this tine reads up to format %d; it is newer, or damaged",
                header.version, DUMP_VERSION_WITH_MIXED_SPANS);
  if (size_bytes % sizeof(uint64_t) ||
      memcmp(trailer.magic, DUMP_END_MAGIC, sizeof trailer.magic) != 0)
    return fail(error, "it is truncated, or damaged at its end");
  return trailer.checksum == checksum_add(CHECKSUM_SEED, bytes, size_bytes - sizeof trailer) ||
         fail(error, "it is damaged: its checksum is wrong");
}

#define NEW_ARRAY(type) g_array_new(FALSE, FALSE, sizeof(type))

Dump *dump_parse(const void *bytes, size_t size_bytes, GError **error) {
  if (!dump_check_frame(bytes, size_bytes, error)) return nullptr;
  struct dump_header header;
  memcpy(&header, bytes, sizeof header);
  g_autoptr(Dump) dump = g_new(Dump, 1);
  *dump = (Dump){.end = (const uint8_t *)bytes + size_bytes - sizeof(struct dump_trailer),
                 .strings = g_string_chunk_new(4096),
                 .has_contents = header.flags & DUMP_HAS_CONTENTS,
                 .mappings = NEW_ARRAY(DumpMapping),
                 .modules = NEW_ARRAY(DumpModule),
                 .groups = NEW_ARRAY(Group),
                 .spans = NEW_ARRAY(Span),
                 .span_starts = NEW_ARRAY(uint64_t),
                 .slots = NEW_ARRAY(SlotWord),
                 .root_sources = NEW_ARRAY(RootSource),
                 .root_references = NEW_ARRAY(Reference),
                 .sites = NEW_ARRAY(Site),
                 .frames = NEW_ARRAY(uint64_t),
                 .samples = NEW_ARRAY(Sample)};
  RecordReader reader = record_reader_at(dump, (const uint8_t *)bytes + sizeof header);
  Cursor *cursor = &reader.cursor;
  read_process(dump, cursor);
  read_spans(dump, cursor, header.version);
  objects_index_spans(dump);
  read_roots(dump, &reader);
  if (!cursor->error_message) read_objects(dump, &reader);
  read_samples(dump, cursor);
  if (header.version == DUMP_VERSION_WITH_CLASSES && !cursor->error_message)
    read_classes(dump, cursor);
  cursor_require(cursor, cursor_get_remaining(cursor) < sizeof(uint64_t),
                 "it goes on past its end");
  if (!cursor->error_message) return g_steal_pointer(&dump);
  fail(error, "%s%s", g_str_equal(cursor->error_message, TOO_LARGE) ? "" : "it is damaged: ",
       cursor->error_message);
  return nullptr;
}

Dump *dump_open(const char *path, GError **error) {
  bool is_readable = access(path, R_OK) == 0;
  if (!is_readable || !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
    fail(error, "cannot read %s: %s", path,
         is_readable ? "it is not a regular file" : g_strerror(errno));
    return nullptr;
  }
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
  if (!file) return nullptr;
  char *bytes = g_mapped_file_get_contents(file);
  Dump *dump = dump_parse(bytes, g_mapped_file_get_length(file), error);
  if (!dump) {
    g_prefix_error(error, "cannot read %s: ", path);
    return nullptr;
  }
  madvise(bytes, g_mapped_file_get_length(file), MADV_DONTNEED); // Little is read again.
  dump->file = g_steal_pointer(&file);
  return dump;
}

void dump_free(Dump *dump) {
  if (!dump) return;
  GArray *arrays[] = {dump->mappings,     dump->modules,         dump->groups, dump->spans,
                      dump->span_starts,  dump->slots,           dump->sites,  dump->frames,
                      dump->root_sources, dump->root_references, dump->samples};
  for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) g_array_unref(arrays[i]);
  g_free(dump->zone_spans);
  g_free(dump->object_spans);
  g_free(dump->object_groups);
  g_free(dump->external_bytes);
  g_free(dump->edge_starts);
  g_free(dump->edges);
  g_string_chunk_free(dump->strings);
  if (dump->file) g_mapped_file_unref(dump->file);
  g_free(dump);
}
