#include "cli/heap_dump/nearby_text.h"

enum {
  DEPTH = 2,
  SMALL_BYTES = 64, // Larger objects lead to too much that has nothing to do with them.
  MAX_EDGES = 8,
  HEADER_BYTES = 16, // Text may start after this much.
  MIN_TEXT_LENGTH = 4,
  MAX_TEXT_LENGTH = 60,
};

// Text starts on a word, and ends with a zero or with the bytes.
static char *extract_text(const char *bytes, size_t size_bytes) {
  for (size_t start = 0; start <= HEADER_BYTES; start += sizeof(uint64_t)) {
    size_t end = start;
    while (end < size_bytes && end < start + MAX_TEXT_LENGTH && g_ascii_isprint(bytes[end])) end++;
    bool is_long = end == size_bytes || end == start + MAX_TEXT_LENGTH;
    // A pointer into the program or malloc's heap can look like six letters that end in one of
    // these.
    bool is_pointer = end == start + 6 && strchr("UV", bytes[end - 1]);
    if (end >= start + MIN_TEXT_LENGTH && (is_long || !bytes[end]) && !is_pointer)
      return g_strndup(bytes + start, end - start);
  }
  return nullptr;
}

// A literal lies in the program's file, not in the heap.
static char *read_referenced_literal(const Graph *graph, const char *contents, size_t size_bytes) {
  char *text = nullptr, bytes[HEADER_BYTES + MAX_TEXT_LENGTH];
  for (size_t offset = 0; offset + sizeof(uint64_t) <= size_bytes && !text;
       offset += sizeof(uint64_t)) {
    uint64_t address;
    memcpy(&address, contents + offset, sizeof address);
    text = extract_text(bytes,
                        symbolizer_read_mapped(graph->symbolizer, address, bytes, sizeof bytes));
  }
  return text;
}

static char *find_text_at_depth(const Graph *graph, uint32_t object, uint32_t excluded, int depth) {
  Edges edges = node_get_edges(graph, object);
  size_t size_bytes = object_get_span(graph->dump, object)->slot_bytes;
  bool is_small = size_bytes <= SMALL_BYTES && edges.end - edges.first <= MAX_EDGES;
  char *text = nullptr;
  if (depth) {
    for (const uint32_t *edge = edges.first; is_small && edge < edges.end && !text; edge++)
      if (*edge != excluded) text = find_text_at_depth(graph, *edge, excluded, depth - 1);
    return text;
  }
  const char *contents = (const char *)record_find(graph->dump, object).contents;
  if (edges.first == edges.end) text = extract_text(contents, size_bytes);
  return text || !is_small ? text : read_referenced_literal(graph, contents, size_bytes);
}

char *nearby_text_find(const Graph *graph, uint32_t object, uint32_t excluded) {
  char *text = nullptr;
  for (int depth = 0; graph->dump->has_contents && depth <= DEPTH && !text; depth++)
    text = find_text_at_depth(graph, object, excluded, depth);
  return text;
}
