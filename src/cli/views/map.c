#include "cli/views/map.h"

#include "cli/output/table.h"
#include "cli/support/size.h"

#include <stdio.h>

#define SIZE_COLUMNS                                                                               \
  COLUMN(MapEntry, size_bytes, "size_bytes", "SIZE", CELL_BYTES, .has_total = true),               \
      COLUMN(MapEntry, rss_bytes, "rss_bytes", "RSS", CELL_BYTES, .has_total = true),              \
      COLUMN(MapEntry, pss_bytes, "pss_bytes", "PSS", CELL_BYTES, .has_total = true),              \
      COLUMN(MapEntry, uss_bytes, "uss_bytes", "USS", CELL_BYTES, .has_total = true),              \
      COLUMN(MapEntry, swap_bytes, "swap_bytes", "SWAP", CELL_BYTES, .is_optional = true,          \
             .has_total = true),                                                                   \
      COLUMN(MapEntry, hugetlb_bytes, "hugetlb_bytes", "HUGETLB", CELL_BYTES, .is_optional = true, \
             .has_total = true)

static const Column region_columns[] = {
    COLUMN(MapEntry, start, "start", "START", CELL_NUMBER),
    COLUMN(MapEntry, end, "end"),
    COLUMN(MapEntry, label, "label", "REGION", CELL_TEXT, .has_total = true),
    COLUMN(MapEntry, kind, "kind"),
    COLUMN(MapEntry, path, "path"),
    COLUMN(MapEntry, section, "section"),
    COLUMN(MapEntry, thread, "thread", nullptr, .skip_csv = true),
    SIZE_COLUMNS,
    COLUMN(MapEntry, permissions, "permissions", "ACCESS", CELL_WORD, .is_optional = true),
    {},
};

const Column map_kind_columns[] = {
    COLUMN(MapEntry, kind, "kind", "KIND", CELL_WORD, .has_total = true),
    SIZE_COLUMNS,
    {},
};

static const Column total_columns[] = {SIZE_COLUMNS, {}};

void memory_map_print(const Process *process, const MemoryMap *map, bool by_kind,
                      OutputFormat format) {
  const Column *columns = by_kind ? map_kind_columns : region_columns;
  const GArray *entries = by_kind ? map->kinds : map->regions;
  if (format == OUTPUT_JSON) {
    output_json(json_pack("{s:i, s:o, s:o, s:o, s:o}", "pid", process->pid, "name",
                          json_text(process->name), "regions",
                          records_to_json(region_columns, map->regions), "kinds",
                          records_to_json(map_kind_columns, map->kinds), "total",
                          record_to_json(total_columns, &map->total)));
  } else if (format == OUTPUT_CSV) {
    csv_print(columns, entries);
  } else {
    MapEntry total = map->total;
    total.label = total.kind = "total";
    table_print(columns, entries, &total);
  }
}

static const Column section_columns[] = {
    COLUMN(SectionSummary, name, "name", "SECTION", CELL_TEXT),
    COLUMN(SectionSummary, address, "address", "ADDRESS", CELL_NUMBER),
    COLUMN(SectionSummary, size_bytes, "size_bytes", "SIZE", CELL_BYTES),
    COLUMN(SectionSummary, file_bytes, "file_bytes", "IN FILE", CELL_BYTES),
    COLUMN(SectionSummary, content, "holds", "HOLDS", CELL_WORD),
    {},
};

static const Column symbol_columns[] = {
    COLUMN(SymbolSummary, size_bytes, "size_bytes", "SIZE", CELL_BYTES),
    COLUMN(SymbolSummary, section, "section", "SECTION", CELL_TEXT),
    COLUMN(SymbolSummary, address, "address", "ADDRESS", CELL_NUMBER),
    COLUMN(SymbolSummary, name, "name", "LARGEST SYMBOLS", CELL_TEXT),
    COLUMN(SymbolSummary, type, "type"),
    {},
};

static void print_elf_text(const ElfSummary *summary) {
  table_print(section_columns, summary->sections, nullptr);
  putchar('\n');
  output_paragraph("The sections take %s in the file, and %s once loaded.",
                   size_format(summary->file_bytes).text, size_format(summary->loaded_bytes).text);
  if (!summary->symbol_table->complete)
    output_paragraph("It is stripped and has no debug file here, so all but its exported symbols "
                     "are unavailable.");
  if (summary->symbols->len == 0) return;
  putchar('\n');
  table_print(symbol_columns, summary->symbols, nullptr);
}

void elf_summary_print(const char *path, const ElfSummary *summary, OutputFormat format) {
  if (format == OUTPUT_TEXT)
    print_elf_text(summary);
  else if (format == OUTPUT_CSV)
    csv_print(section_columns, summary->sections);
  else
    output_json(json_pack("{s:o, s:o, s:{s:o, s:o}, s:b, s:o}", "path", json_text(path), "sections",
                          records_to_json(section_columns, summary->sections), "total",
                          "loaded_bytes", json_count(summary->loaded_bytes), "file_bytes",
                          json_count(summary->file_bytes), "symbols_complete",
                          summary->symbol_table->complete, "symbols",
                          records_to_json(symbol_columns, summary->symbols)));
}
