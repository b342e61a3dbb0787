#include "cli/views/location.h"

#include "cli/output/table.h"
#include "cli/support/size.h"

#include <inttypes.h>
#include <stdio.h>

static char *format_symbol(const void *record) {
  const Location *location = record;
  if (location->symbol_offset_bytes.value > 0)
    return g_strdup_printf("%s+%" PRIu64, location->symbol, location->symbol_offset_bytes.value);
  bool may_be_missing =
      location->coverage == SYMBOLS_EXPORTED_ONLY || location->coverage == SYMBOLS_UNAVAILABLE;
  return !location->symbol && may_be_missing ? g_strdup("unavailable") : nullptr;
}

static char *format_address(const void *record) {
  bool is_known = ((const Location *)record)->address.is_known;
  return is_known ? nullptr : g_strdup("unavailable: each thread has its own");
}

static const Column location_columns[] = {
    COLUMN(Location, symbol, "symbol", "Symbol", .format = format_symbol),
    COLUMN(Location, symbol_offset_bytes, "symbol_offset_bytes"),
    COLUMN(Location, symbol_type, "symbol_type", "Type"),
    COLUMN(Location, symbol_size_bytes, "symbol_size_bytes", "Size", CELL_BYTES),
    COLUMN(Location, section, "section", "Section"),
    COLUMN(Location, path, "path", "File"),
    COLUMN(Location, region, "region", "Region"),
    COLUMN(Location, kind, "kind", nullptr, .skip_csv = true),
    COLUMN(Location, permissions, "permissions", "Access"),
    COLUMN(Location, link_address, "link_address", "Link-time address"),
    COLUMN(Location, address, "address", "Run-time address", .format = format_address),
    COLUMN(Location, physical_address, "physical_address", "Physical address"),
    COLUMN(Location, is_resident, "resident", "Resident"),
    COLUMN(Location, is_shared, "shared", "Shared"),
    COLUMN(Location, is_swapped, "swapped", "Swapped out"),
    {},
};

static const Column match_columns[] = {
    COLUMN(Location, address, "address", "ADDRESS", CELL_NUMBER),
    COLUMN(Location, region, "region", "REGION", CELL_TEXT),
    COLUMN(Location, path, "path"),
    COLUMN(Location, symbol, "symbol", "SYMBOL", CELL_TEXT, .is_optional = true,
           .format = format_symbol),
    COLUMN(Location, symbol_offset_bytes, "symbol_offset_bytes"),
    COLUMN(Location, section, "section", "SECTION", CELL_TEXT, .is_optional = true),
    COLUMN(Location, link_address, "link_address"),
    COLUMN(Location, is_resident, "resident", "RESIDENT", CELL_WORD),
    COLUMN(Location, is_shared, "shared", "SHARED", CELL_WORD),
    {},
};

static json_t *location_to_json(const Location *location) {
  static const char *const coverage_names[] = {[SYMBOLS_COMPLETE] = "complete",
                                               [SYMBOLS_EXPORTED_ONLY] = "exported only",
                                               [SYMBOLS_UNAVAILABLE] = "unavailable"};
  return json_merge(record_to_json(location_columns, location),
                    json_pack("{s:s?}", "symbols", coverage_names[location->coverage]));
}

static json_t *locations_to_json(const GArray *locations, size_t first) {
  json_t *array = json_array();
  for (size_t i = first; i < locations->len; i++)
    json_array_append_new(array, location_to_json(records_get(locations, i)));
  return array;
}

void locations_print(pid_t pid, const GArray *locations, OutputFormat format) {
  if (format == OUTPUT_CSV) {
    csv_print(location_columns, locations);
  } else if (format == OUTPUT_JSON) {
    json_t *document =
        json_merge(json_pack("{s:i}", "pid", pid), location_to_json(records_get(locations, 0)));
    json_object_set_new(document, "others", locations_to_json(locations, 1));
    output_json(document);
  } else {
    for (size_t i = 0; i < locations->len; i++) {
      if (i > 0) putchar('\n');
      table_print_record(location_columns, records_get(locations, i));
    }
  }
}

static void print_search_text(const SearchResult *result, const GArray *matches) {
  if (matches->len > 0) {
    table_print(match_columns, matches, nullptr);
    putchar('\n');
  }
  output_paragraph("%" PRIu64 " %s in %s.", result->match_count,
                   result->match_count == 1 ? "match" : "matches",
                   size_format(result->searched_bytes).text);
  if (result->swapped_bytes)
    output_paragraph("Not searched: %s in swap.", size_format(result->swapped_bytes).text);
  if (result->absent_bytes)
    output_paragraph("Not searched: %s of files and shared memory that it has not touched.",
                     size_format(result->absent_bytes).text);
  if (result->unreadable_bytes)
    output_paragraph("%s could not be read.", size_format(result->unreadable_bytes).text);
}

void search_result_print(pid_t pid, const SearchResult *result, const GArray *matches,
                         OutputFormat format) {
  static const Column result_columns[] = {
      COLUMN(SearchResult, match_count, "match_count"),
      COLUMN(SearchResult, searched_bytes, "searched_bytes"),
      COLUMN(SearchResult, swapped_bytes, "skipped_swapped_bytes"),
      COLUMN(SearchResult, absent_bytes, "skipped_untouched_file_bytes"),
      COLUMN(SearchResult, unreadable_bytes, "unreadable_bytes"),
      {},
  };
  if (format == OUTPUT_TEXT)
    print_search_text(result, matches);
  else if (format == OUTPUT_CSV)
    csv_print(match_columns, matches);
  else
    output_json(
        json_merge(json_pack("{s:i, s:o}", "pid", pid, "matches", locations_to_json(matches, 0)),
                   record_to_json(result_columns, result)));
}
