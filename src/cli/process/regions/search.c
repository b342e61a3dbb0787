#include "cli/process/regions/search.h"

#include "cli/process/procfs/pages.h"
#include "cli/support/parallel.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

// Small enough to be searched while it is still in the processor's cache.
enum { SPAN_BYTES = 256 << 10 };

// A run of bytes that one read fetches, and what was found to start in it.
typedef struct {
  uint64_t address;
  size_t size;
  int descriptor;
  uint64_t offset;
  size_t read_size;
  uint64_t match_count;
  GArray *addresses;
} Span;

typedef struct {
  GArray *spans;
  const GByteArray *pattern;
  size_t period_bytes; // The least distance between two matches.
  size_t max_addresses;
  // Matches that finished spans have kept. Spans start in order, so once this reaches the limit
  // a span that starts need only count. It guards no other data.
  atomic_size_t kept_count;
} Search;

static void add_span(GArray *spans, uint64_t address, uint64_t end, int descriptor,
                     uint64_t offset) {
  while (address < end) {
    Span *last = spans->len ? &g_array_index(spans, Span, spans->len - 1) : nullptr;
    if (!last || last->size == SPAN_BYTES || last->descriptor != descriptor ||
        last->address + last->size != address || last->offset + last->size != offset) {
      Span span = {.address = address, .descriptor = descriptor, .offset = offset};
      g_array_append_val(spans, span);
      last = &g_array_index(spans, Span, spans->len - 1);
    }
    size_t size = MIN(end - address, SPAN_BYTES - last->size);
    last->size += size;
    address += size;
    offset += size;
  }
}

// Pages of the mapping that the process does not have.
static void plan_gap(const AddressSpace *space, const Mapping *mapping, uint64_t start,
                     uint64_t end, GArray *spans, SearchResult *result) {
  if (start == end || mapping->path[0] != '/' || mapping_is_inaccessible(mapping)) return;
  const LoadedObject *object = objects_find(space->objects, start);
  if (object && object->file && object->code->inode == mapping->inode)
    add_span(spans, start, end, object->file->descriptor,
             mapping->file_offset + start - mapping->start);
  else
    result->absent_bytes += end - start;
}

static void plan_mapping(const AddressSpace *space, const Mapping *mapping, GArray *spans,
                         SearchResult *result) {
  const Target *target = space->target;
  uint64_t done = mapping->start;
  PageCursor cursor;
  page_cursor_start(&cursor, target, mapping, mapping->start, mapping->end);
  for (Page page; page_cursor_next(&cursor, &page);) {
    plan_gap(space, mapping, done, page.address, spans, result);
    done = page.address + target->page_bytes;
    if (page.resident)
      add_span(spans, page.address, done, target->memory, page.address);
    else
      result->swapped_bytes += target->page_bytes;
  }
  plan_gap(space, mapping, done, mapping->end, spans, result);
}

// Reads a span, and enough of those that adjoin it to finish a match that starts in it.
static size_t read_span(const GArray *spans, size_t index, guint8 *buffer, size_t request_bytes) {
  uint64_t address = g_array_index(spans, Span, index).address;
  size_t size = 0;
  for (; index < spans->len && size < request_bytes; index++) {
    const Span *span = &g_array_index(spans, Span, index);
    if (span->address != address + size) break;
    ssize_t count = pread(span->descriptor, buffer + size, MIN(span->size, request_bytes - size),
                          (off_t)span->offset);
    if (count <= 0) break;
    size += (size_t)count;
  }
  return size;
}

static size_t find_period_bytes(const GByteArray *pattern) {
  size_t period = 1;
  while (memcmp(pattern->data, pattern->data + period, pattern->len - period) != 0) period++;
  return period;
}

// How many matches follow one another a period apart, from the one at `first`. A search for each
// would be slow where memory repeats, as zeros do.
static size_t count_repeats(const Search *search, const guint8 *first, const guint8 *end) {
  enum { STEP_BYTES = 256 };
  size_t period = search->period_bytes;
  const guint8 *match_end = first + search->pattern->len, *at = match_end;
  while (end - at >= STEP_BYTES && memcmp(at, at - period, STEP_BYTES) == 0) at += STEP_BYTES;
  while (at < end && *at == *(at - period)) at++;
  return 1 + (size_t)(at - match_end) / period;
}

static void search_span(size_t index, void *context) {
  Search *search = context;
  const GByteArray *pattern = search->pattern;
  Span *span = &g_array_index(search->spans, Span, index);
  size_t remaining_capacity =
      search->max_addresses - MIN(search->max_addresses, search->kept_count);
  size_t request_bytes = span->size + pattern->len - 1;
  guint8 *buffer = g_malloc(request_bytes);
  size_t size = read_span(search->spans, index, buffer, request_bytes);
  span->read_size = MIN(size, span->size);

  const guint8 *end = buffer + size;
  for (const guint8 *at = buffer; (at = memmem(at, end - at, pattern->data, pattern->len)); at++) {
    size_t count = count_repeats(search, at, end);
    for (size_t i = 0; i < count && span->match_count + i < remaining_capacity; i++) {
      uint64_t address = span->address + (at - buffer) + i * search->period_bytes;
      if (!span->addresses) span->addresses = g_array_new(FALSE, FALSE, sizeof address);
      g_array_append_val(span->addresses, address);
    }
    span->match_count += count;
    at += (count - 1) * search->period_bytes;
  }
  search->kept_count += MIN(span->match_count, remaining_capacity);
  g_free(buffer);
}

SearchResult search_memory(const AddressSpace *space, const GByteArray *pattern,
                           size_t max_addresses) {
  SearchResult result = {.addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
  g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Span));
  const GArray *mappings = space->target->mappings;
  for (guint i = 0; i < mappings->len; i++)
    plan_mapping(space, &g_array_index(mappings, Mapping, i), spans, &result);

  Search search = {spans, pattern, find_period_bytes(pattern), max_addresses, 0};
  parallel_for(spans->len, search_span, &search);

  for (guint i = 0; i < spans->len; i++) {
    const Span *span = &g_array_index(spans, Span, i);
    result.match_count += span->match_count;
    result.searched_bytes += span->read_size;
    result.unreadable_bytes += span->size - span->read_size;
    if (!span->addresses) continue;
    g_array_append_vals(result.addresses, span->addresses->data,
                        MIN(span->addresses->len, max_addresses - result.addresses->len));
    g_array_unref(span->addresses);
  }
  return result;
}
