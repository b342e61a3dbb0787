#include "diagnostics/dump_classes.h"

#include <errno.h>

#include "heap/object.h"
#include "mutator/embedder_hooks.h"
#include "support/table.h"

struct class_writer {
  struct dump_stream *stream;
  struct table
      classes; // Of struct table_entry, keyed by the name's address, in order of first use.
};

static void write_class(struct object object, void *context) {
  struct class_writer *writer = context;
  size_t external_bytes = 0;
  const char *name = embedder.describe_object(object.address, &external_bytes);
  struct table_entry *known = table_find(&writer->classes, (uintptr_t)name);
  struct table_entry *entry = known ? known : table_add(&writer->classes, (uintptr_t)name);
  if (!entry) return (void)(writer->stream->error = ENOMEM);
  dump_number(writer->stream,
              (size_t)(entry - (struct table_entry *)writer->classes.entries.items));
  if (!known) dump_text(writer->stream, name);
  dump_number(writer->stream, external_bytes);
}

void dump_classes(struct dump_stream *stream, enum side_bitmap members) {
  struct class_writer writer = {stream, TABLE_OF(struct table_entry)};
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span)
    if (!stream->error) span_each_object(span, members, write_class, &writer);
  table_free(&writer.classes);
}
