// A heap dump, parsed and checked.
//
// Objects are numbered from zero in order of address. Every number in a parsed dump is in range,
// whatever the file held, and memory in use is in proportion to the file's size.
#pragma once

#include "format/dump.h"

#include <glib.h>

#define NO_NODE UINT32_MAX
#define NO_OFFSET UINT64_MAX

typedef struct {
  uint64_t start, end, file_offset;
  char *path;
} DumpMapping;

typedef struct {
  uint64_t start, end, load_bias;
  char *build_id; // In hexadecimal; empty if it has none.
  char *name;
} DumpModule;

// A type, or for untyped objects a kind and a size, as in "data/48".
typedef struct {
  char *name;
  char *type_name;
} Group;

typedef struct {
  uint64_t start, size_bytes, released_bytes, slot_bytes;
  uint32_t slot_count;
  uint32_t allocated_count; // Garbage included.
  uint32_t first_object, object_count;
  uint32_t group;
  size_t first_word;      // In the dump's `slots`.
  const uint8_t *records; // Of its objects.
} Span;

// 64 slots of a span.
typedef struct {
  uint64_t members;
  uint32_t first_object;
} SlotWord;

typedef struct {
  enum dump_root_kind kind;
  char *name, *thread_name;
  uint64_t thread;
  size_t first_reference, reference_count;
} RootSource;

typedef struct {
  uint64_t offset; // A byte offset in an object, an address for a root, or NO_OFFSET.
  uint32_t target;
} Reference;

typedef struct {
  uint64_t allocated_bytes;
  size_t first_frame, frame_count;
} Site;

typedef struct {
  uint32_t object, site;
  uint64_t weight_bytes;
} Sample;

typedef struct {
  GMappedFile *file; // NULL if it was parsed from a buffer.
  const uint8_t *end;
  GStringChunk *strings;
  bool has_contents;
  uint64_t pid, unix_time;
  enum dump_reason reason;
  char *program;
  GArray *mappings;        // DumpMapping, by rising address.
  GArray *modules;         // DumpModule; the first is the program.
  GArray *groups;          // Group
  GArray *spans;           // Span, by rising address.
  GArray *span_starts;     // uint64_t; apart, so that searching them stays in the cache.
  GArray *slots;           // SlotWord
  GArray *root_sources;    // RootSource
  GArray *root_references; // Reference
  GArray *sites;           // Site
  GArray *frames;          // uint64_t: return addresses, innermost first.
  GArray *samples;         // Sample
  // The addresses from the first span to the last, cut into about two zones for each span.
  uint32_t *zone_spans; // The last span that starts at or before each zone's start.
  size_t zone_count;
  unsigned zone_shift;
  uint32_t object_count;
  uint32_t *object_spans;
  uint32_t *object_groups;  // With classes or mixed spans, these replace the spans' groups.
  uint64_t *external_bytes; // With classes: what each object owns outside the heap.
  uint32_t *edge_starts;    // Object i refers to edges[edge_starts[i]] up to edge_starts[i + 1].
  uint32_t *edges;
} Dump;

// Takes any bytes, which must outlast the dump.
Dump *dump_parse(const void *bytes, size_t size_bytes, GError **error);
Dump *dump_open(const char *path, GError **error);
void dump_free(Dump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dump, dump_free)

// Checks the header, the trailer and the checksum alone.
bool dump_check_frame(const void *bytes, size_t size_bytes, GError **error);
