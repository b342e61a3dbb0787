// Finding a dump's objects by number and by address, and reading their records.
#pragma once

#include "cli/heap_dump/cursor.h"
#include "cli/heap_dump/dump.h"

static inline const Span *object_get_span(const Dump *dump, uint32_t object) {
  return &g_array_index(dump->spans, Span, dump->object_spans[object]);
}

static inline uint32_t object_get_group_index(const Dump *dump, uint32_t object) {
  return dump->object_groups ? dump->object_groups[object] : object_get_span(dump, object)->group;
}

static inline const Group *object_get_group(const Dump *dump, uint32_t object) {
  return &g_array_index(dump->groups, Group, object_get_group_index(dump, object));
}

// Its slot, and what it owns outside the heap.
static inline uint64_t object_get_size(const Dump *dump, uint32_t object) {
  return object_get_span(dump, object)->slot_bytes +
         (dump->external_bytes ? dump->external_bytes[object] : 0);
}

uint64_t object_get_address(const Dump *dump, uint32_t object);

// Sets up the zones, once the spans are known.
void objects_index_spans(Dump *dump);

// The object that covers an address, or NO_NODE.
uint32_t object_find_by_address(const Dump *dump, uint64_t address);

// The same for many, whose cache misses then overlap. False if any has no object.
bool objects_resolve(const Dump *dump, const uint64_t *addresses, size_t count, uint32_t *objects);
#define DANGLING_REFERENCE "a reference leads to no object"

// Reads the objects' records, in order.
typedef struct {
  const Dump *dump;
  Cursor cursor;
  const Span *span;
  uint64_t address;        // Of the object,
  uint64_t previous;       // and of its last target.
  const uint8_t *contents; // NULL if the dump has none.
} RecordReader;

RecordReader record_reader_at(const Dump *dump, const uint8_t *start);

// Moves to an object's record, which must be the next one in the cursor.
void record_begin(RecordReader *reader, uint32_t object);

// Returns the offset in the file's encoding, and leaves the target's address in `previous`.
static inline uint64_t record_next_address(RecordReader *reader) {
  uint64_t offset = cursor_read_number(&reader->cursor);
  if (offset != DUMP_LIST_END)
    reader->previous += cursor_read_signed(&reader->cursor) * DUMP_ALIGNMENT;
  return offset;
}

// False at the end of the list.
bool record_next(RecordReader *reader, Reference *reference);

// A reader at any object's record.
RecordReader record_find(const Dump *dump, uint32_t object);
