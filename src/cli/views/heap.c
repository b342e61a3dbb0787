#include "cli/views/heap.h"

#include "cli/output/table.h"
#include "cli/support/size.h"

#include <inttypes.h>
#include <stdio.h>

// One table of the output. A list of them ends with a zeroed one.
typedef struct {
  const char *key;
  const char *title; // Or NULL.
  const Column *columns;
  const GArray *records;
} TableSection;

static void print_sections(const TableSection *sections) {
  for (; sections->key; sections++) {
    if (sections->records->len == 0) continue;
    if (sections->title) {
      putchar('\n');
      output_paragraph("%s", sections->title);
    }
    table_print(sections->columns, sections->records, nullptr);
  }
}

static void print_json(const Column *columns, const void *record, const TableSection *sections) {
  json_t *document = record_to_json(columns, record);
  for (; sections->key; sections++)
    json_object_set_new(document, sections->key,
                        records_to_json(sections->columns, sections->records));
  output_json(document);
}

static const Column summary_columns[] = {
    COLUMN(HeapSummary, program, "program"),
    COLUMN(HeapSummary, pid, "pid"),
    COLUMN(HeapSummary, time, "time"),
    COLUMN(HeapSummary, reason, "reason"),
    COLUMN(HeapSummary, has_contents, "has_contents"),
    COLUMN(HeapSummary, live_bytes, "live_bytes"),
    COLUMN(HeapSummary, object_count, "object_count"),
    COLUMN(HeapSummary, garbage_bytes, "garbage_bytes"),
    COLUMN(HeapSummary, free_bytes, "free_bytes"),
    COLUMN(HeapSummary, block_bytes, "block_bytes"),
    COLUMN(HeapSummary, shared_bytes, "shared_bytes"),
    {},
};

static const Column root_columns[] = {
    COLUMN(RootSummary, retained_bytes, "retained_bytes", "RETAINED", CELL_BYTES),
    COLUMN(RootSummary, nearest_bytes, "nearest_bytes", "NEAREST", CELL_BYTES),
    COLUMN(RootSummary, kind, "kind", "KIND", CELL_WORD),
    COLUMN(RootSummary, name, "name", "ROOT", CELL_TEXT),
    {},
};

static const Column object_columns[] = {
    COLUMN(ObjectSummary, retained_bytes, "retained_bytes", "RETAINED", CELL_BYTES),
    COLUMN(ObjectSummary, address, "address", "ADDRESS", CELL_WORD),
    COLUMN(ObjectSummary, type, "type", "TYPE", CELL_TEXT),
    COLUMN(ObjectSummary, size_bytes, "size_bytes"),
    COLUMN(ObjectSummary, root, "root", "ROOT", CELL_TEXT),
    COLUMN(ObjectSummary, site, "site", "ALLOCATED IN", CELL_TEXT, .is_optional = true),
    {},
};

static const Column type_columns[] = {
    COLUMN(TypeSummary, size_bytes, "size_bytes", "SIZE", CELL_BYTES),
    COLUMN(TypeSummary, object_count, "count", "OBJECTS", CELL_NUMBER),
    COLUMN(TypeSummary, name, "name", "TYPE", CELL_TEXT),
    COLUMN(TypeSummary, site, "site", "MOSTLY ALLOCATED IN", CELL_TEXT, .is_optional = true),
    {},
};

static const Column site_columns[] = {
    COLUMN(AllocationSite, live_bytes, "live_bytes", "LIVE", CELL_BYTES),
    COLUMN(AllocationSite, allocated_bytes, "allocated_bytes", "ALLOCATED", CELL_BYTES),
    COLUMN(AllocationSite, sample_count, "samples", "SAMPLES", CELL_NUMBER),
    COLUMN(AllocationSite, function, "function", "FUNCTION", CELL_TEXT),
    COLUMN(AllocationSite, caller, "caller", "CALLED FROM", CELL_TEXT, .is_optional = true),
    {},
};

static const Column size_class_columns[] = {
    COLUMN(SizeClassSummary, slot_bytes, "slot_bytes", "SLOT", CELL_NUMBER),
    COLUMN(SizeClassSummary, block_bytes, "block_bytes", "BLOCKS", CELL_BYTES),
    COLUMN(SizeClassSummary, live_bytes, "live_bytes", "LIVE", CELL_BYTES),
    COLUMN(SizeClassSummary, garbage_bytes, "garbage_bytes", "GARBAGE", CELL_BYTES),
    COLUMN(SizeClassSummary, free_bytes, "free_bytes", "FREE", CELL_BYTES),
    COLUMN(SizeClassSummary, released_bytes, "released_bytes", "RELEASED", CELL_BYTES,
           .is_optional = true),
    COLUMN(SizeClassSummary, fragmentation, "fragmentation", "FRAGMENTATION", CELL_PERCENT),
    {},
};

void heap_summary_print(const HeapSummary *summary, OutputFormat format) {
  const TableSection sections[] = {
      {"roots", "Roots: what each alone keeps alive, and what it is the nearest root of",
       root_columns, summary->roots},
      {"objects", "Objects that keep most alive (--path ADDRESS shows what holds one)",
       object_columns, summary->objects},
      {"types", "Types (untyped objects as KIND/SIZE)", type_columns, summary->types},
      {"sites", "Allocation sites, estimated from samples", site_columns, summary->sites},
      {"size_classes", "Size classes with most free space (- stands for large objects)",
       size_class_columns, summary->size_classes},
      {},
  };
  if (format == OUTPUT_JSON) {
    print_json(summary_columns, summary, sections);
    return;
  }
  output_paragraph("%s (pid %" PRIu64 ") at %s (%s)", summary->program, summary->pid, summary->time,
                   summary->reason);
  output_paragraph("%s reachable in %" PRIu64 " objects, of which %s from several roots. %s of "
                   "garbage awaits collection.",
                   size_format(summary->live_bytes).text, summary->object_count,
                   size_format(summary->shared_bytes).text,
                   size_format(summary->garbage_bytes).text);
  print_sections(sections);
}

static const Column difference_columns[] = {
    COLUMN(HeapDifference, earlier_time, "earlier_time"),
    COLUMN(HeapDifference, time, "time"),
    COLUMN(HeapDifference, live_bytes.value, "live_bytes"),
    COLUMN(HeapDifference, live_bytes.change, "change_bytes"),
    COLUMN(HeapDifference, object_count.value, "object_count"),
    COLUMN(HeapDifference, object_count.change, "count_change"),
    {},
};

static const Column root_change_columns[] = {
    COLUMN(HeapChange, primary.change, "change_bytes", "CHANGE", CELL_BYTES),
    COLUMN(HeapChange, primary.value, "retained_bytes", "RETAINED", CELL_BYTES),
    COLUMN(HeapChange, secondary.change, "nearest_change_bytes", "NEAREST, CHANGE", CELL_BYTES),
    COLUMN(HeapChange, secondary.value, "nearest_bytes"),
    COLUMN(HeapChange, qualifier, "kind", "KIND", CELL_WORD),
    COLUMN(HeapChange, name, "name", "ROOT", CELL_TEXT),
    {},
};

static const Column type_change_columns[] = {
    COLUMN(HeapChange, primary.change, "change_bytes", "CHANGE", CELL_BYTES),
    COLUMN(HeapChange, primary.value, "size_bytes", "SIZE", CELL_BYTES),
    COLUMN(HeapChange, secondary.change, "count_change", "OBJECTS, CHANGE", CELL_NUMBER),
    COLUMN(HeapChange, secondary.value, "count"),
    COLUMN(HeapChange, name, "name", "TYPE", CELL_TEXT),
    {},
};

static const Column site_change_columns[] = {
    COLUMN(HeapChange, primary.change, "change_bytes", "CHANGE", CELL_BYTES),
    COLUMN(HeapChange, primary.value, "live_bytes", "LIVE", CELL_BYTES),
    COLUMN(HeapChange, secondary.change, "allocated_change_bytes"),
    COLUMN(HeapChange, secondary.value, "allocated_bytes"),
    COLUMN(HeapChange, name, "function", "FUNCTION", CELL_TEXT),
    COLUMN(HeapChange, qualifier, "caller", "CALLED FROM", CELL_TEXT, .is_optional = true),
    {},
};

void heap_difference_print(const HeapDifference *difference, OutputFormat format) {
  const TableSection sections[] = {
      {"roots", "Roots", root_change_columns, difference->roots},
      {"types", "Types", type_change_columns, difference->types},
      {"sites", "Allocation sites, estimated from samples", site_change_columns, difference->sites},
      {},
  };
  if (format == OUTPUT_JSON) {
    print_json(difference_columns, difference, sections);
    return;
  }
  output_paragraph("From %s to %s, reachable memory changed by %s (%+" PRId64 " objects) to %s.",
                   difference->earlier_time, difference->time,
                   size_format(difference->live_bytes.change).text, difference->object_count.change,
                   size_format(difference->live_bytes.value).text);
  print_sections(sections);
}

static const Column path_columns[] = {
    COLUMN(RetainingPath, root, "root"),
    COLUMN(RetainingPath, root_kind, "root_kind"),
    COLUMN(RetainingPath, length, "length"),
    COLUMN(RetainingPath, shared_object, "shared_object"),
    {},
};

static const Column step_columns[] = {
    COLUMN(PathStep, offset, "offset", "AT OFFSET", CELL_NUMBER),
    COLUMN(PathStep, object.address, "address", "ADDRESS", CELL_WORD),
    COLUMN(PathStep, object.type, "type", "TYPE", CELL_TEXT),
    COLUMN(PathStep, object_count, "count", "IN A ROW", CELL_NUMBER),
    COLUMN(PathStep, object.size_bytes, "size_bytes"),
    COLUMN(PathStep, object.retained_bytes, "retained_bytes", "RETAINED", CELL_BYTES),
    COLUMN(PathStep, nearby_text, "text", "TEXT NEARBY", CELL_TEXT, .is_optional = true),
    COLUMN(PathStep, object.site, "site", "ALLOCATED IN", CELL_TEXT, .is_optional = true),
    {},
};

static const Column retainer_columns[] = {
    COLUMN(Retainer, object.address, "address", "ADDRESS", CELL_WORD, .is_optional = true),
    COLUMN(Retainer, object.type, "type", "TYPE", CELL_TEXT, .is_optional = true),
    COLUMN(Retainer, object.size_bytes, "size_bytes"),
    COLUMN(Retainer, object.retained_bytes, "retained_bytes"),
    COLUMN(Retainer, object.root, "root", "ROOT", CELL_TEXT),
    COLUMN(Retainer, object.site, "site"),
    COLUMN(Retainer, nearby_text, "text", "TEXT NEARBY", CELL_TEXT, .is_optional = true),
    {},
};

void retaining_path_print(const RetainingPath *path, OutputFormat format) {
  g_autofree char *title = g_strdup_printf("Also holding 0x%" PRIx64, path->shared_object.value);
  const TableSection sections[] = {
      {"steps", nullptr, step_columns, path->steps},
      {"other_holders", title, retainer_columns, path->other_retainers},
      {},
  };
  if (format == OUTPUT_JSON) {
    print_json(path_columns, path, sections);
    return;
  }
  output_paragraph("From the root %s (%s). Each line is held by the one above.", path->root,
                   path->root_kind);
  print_sections(sections);
}
