#include "cli/heap_dump/objects.h"

static const SlotWord *get_span_slots(const Dump *dump, const Span *span) {
  return &g_array_index(dump->slots, SlotWord, span->first_word);
}

uint64_t object_get_address(const Dump *dump, uint32_t object) {
  const Span *span = object_get_span(dump, object);
  const SlotWord *words = get_span_slots(dump, span);
  size_t word = 0, last_word = (span->slot_count - 1) / 64;
  while (word < last_word && words[word + 1].first_object <= object) word++;
  uint64_t members = words[word].members;
  for (uint32_t before = words[word].first_object; before < object; before++)
    members &= members - 1;
  return span->start + (word * 64 + (unsigned)__builtin_ctzll(members)) * span->slot_bytes;
}

static inline uint32_t find_object_in_span(const Dump *dump, const Span *span, uint64_t address) {
  uint64_t slot = (address - span->start) / span->slot_bytes;
  if (slot >= span->slot_count) return NO_NODE;
  const SlotWord *word = &get_span_slots(dump, span)[slot / 64];
  uint64_t bit = UINT64_C(1) << slot % 64;
  uint32_t object = word->first_object + (uint32_t)__builtin_popcountll(word->members & (bit - 1));
  return word->members & bit ? object : NO_NODE;
}

void objects_index_spans(Dump *dump) {
  const uint64_t *starts = (const uint64_t *)dump->span_starts->data;
  size_t count = dump->span_starts->len;
  if (!count) return;
  while ((starts[count - 1] - starts[0]) >> dump->zone_shift > 2 * count) dump->zone_shift++;
  dump->zone_count = ((starts[count - 1] - starts[0]) >> dump->zone_shift) + 1;
  dump->zone_spans = g_new(uint32_t, dump->zone_count + 1);
  for (uint32_t zone = 0, span = 0; zone <= dump->zone_count; zone++) {
    while (span + 1 < count && starts[span + 1] - starts[0] <= (uint64_t)zone << dump->zone_shift)
      span++;
    dump->zone_spans[zone] = span;
  }
}

uint32_t object_find_by_address(const Dump *dump, uint64_t address) {
  const uint64_t *starts = (const uint64_t *)dump->span_starts->data;
  if (!dump->zone_count || address < starts[0]) return NO_NODE;
  size_t zone = MIN((address - starts[0]) >> dump->zone_shift, dump->zone_count - 1);
  size_t first = dump->zone_spans[zone], count = dump->zone_spans[zone + 1] - first + 1;
  for (; count > 1; count -= count / 2)
    first += starts[first + count / 2] <= address ? count / 2 : 0;
  return find_object_in_span(dump, &g_array_index(dump->spans, Span, first), address);
}

// The object after the reader's is usually in the very next slot.
static uint64_t get_next_address(const RecordReader *reader, const Span *span, uint32_t object) {
  uint64_t guess = reader->address + span->slot_bytes;
  return reader->span == span && find_object_in_span(reader->dump, span, guess) == object
             ? guess
             : object_get_address(reader->dump, object);
}

RecordReader record_reader_at(const Dump *dump, const uint8_t *start) {
  return (RecordReader){.dump = dump, .cursor = {start, dump->end, nullptr}};
}

void record_begin(RecordReader *reader, uint32_t object) {
  const Span *span = object_get_span(reader->dump, object);
  reader->address = reader->previous = get_next_address(reader, span, object);
  reader->span = span;
  if (reader->dump->has_contents)
    reader->contents = cursor_read_bytes(&reader->cursor, span->slot_bytes);
}

bool objects_resolve(const Dump *dump, const uint64_t *addresses, size_t count, uint32_t *objects) {
  bool all_found = true;
  for (size_t i = 0; i < count; i++)
    all_found &= (objects[i] = object_find_by_address(dump, addresses[i])) != NO_NODE;
  return all_found;
}

bool record_next(RecordReader *reader, Reference *reference) {
  uint64_t offset = record_next_address(reader);
  if (offset == DUMP_LIST_END) return false;
  reference->offset = offset == DUMP_LOCATION_UNKNOWN
                          ? NO_OFFSET
                          : (offset - DUMP_LOCATION_FIRST_WORD) * sizeof(uint64_t);
  reference->target = object_find_by_address(reader->dump, reader->previous);
  return cursor_require(&reader->cursor, reference->target != NO_NODE, DANGLING_REFERENCE);
}

RecordReader record_find(const Dump *dump, uint32_t object) {
  const Span *span = object_get_span(dump, object);
  RecordReader reader = record_reader_at(dump, span->records);
  for (uint32_t before = span->first_object; before < object; before++) {
    record_begin(&reader, before);
    while (record_next_address(&reader) != DUMP_LIST_END) continue;
  }
  record_begin(&reader, object);
  return reader;
}
