#include "cli/process/elf/elf_summary.h"

#include <stdlib.h>

static const char *describe_content(const Section *section) {
  if (!(section->flags & SHF_ALLOC)) return "not loaded";
  if (section->flags & SHF_TLS) return "thread-local data";
  if (section->flags & SHF_EXECINSTR) return "code";
  if (section->type == SHT_NOBITS) return "zeroed data";
  return section->flags & SHF_WRITE ? "data" : "constants";
}

static void add_sections(ElfSummary *summary) {
  const ElfFile *file = summary->file;
  for (guint i = 1; i < file->sections->len; i++) {
    const Section *section = &g_array_index(file->sections, Section, i);
    bool is_loaded = section->flags & SHF_ALLOC;
    SectionSummary entry = {.name = section->name,
                            .address = {is_loaded && file->type != ET_REL, section->address},
                            .size_bytes = section->size_bytes,
                            .file_bytes = section->type == SHT_NOBITS ? 0 : section->size_bytes,
                            .content = describe_content(section)};
    g_array_append_val(summary->sections, entry);
    summary->loaded_bytes += is_loaded ? section->size_bytes : 0;
    summary->file_bytes += entry.file_bytes;
  }
}

static bool is_alias(const Symbol *symbol, const Symbol *next) {
  return symbol->address == next->address && symbol->size_bytes == next->size_bytes &&
         symbol->section == next->section && g_strcmp0(symbol->section, "COMMON") != 0;
}

static int compare_largest_first(const void *left_symbol, const void *right_symbol) {
  const Symbol *left = left_symbol, *right = right_symbol;
  return (left->size_bytes < right->size_bytes) - (left->size_bytes > right->size_bytes);
}

static void add_symbols(ElfSummary *summary, size_t max_symbols) {
  const GArray *all = summary->symbol_table->symbols;
  const Symbol *symbols = (const Symbol *)all->data;
  g_autoptr(GArray) distinct = records_new(sizeof(Symbol), nullptr);
  for (guint i = 0; i < all->len; i++)
    if (symbols[i].size_bytes && (i + 1 == all->len || !is_alias(&symbols[i], &symbols[i + 1])))
      g_array_append_val(distinct, symbols[i]);
  g_array_sort(distinct, compare_largest_first);
  records_truncate(distinct, max_symbols);
  RECORDS_EACH(const Symbol, symbol, distinct) {
    SymbolSummary entry = {symbol_demangle(symbol), symbol_get_type_name(symbol), symbol->section,
                           make_address(symbol->address), symbol->size_bytes};
    g_array_append_val(summary->symbols, entry);
  }
}

static void clear_symbol(void *symbol) {
  g_free(((SymbolSummary *)symbol)->name);
}

ElfSummary *elf_summary_read(const char *path, size_t max_symbols, GError **error) {
  g_autoptr(ElfFile) file = elf_file_open(path, error);
  if (!file) return nullptr;
  // The search for a debug file starts at the canonical path.
  g_autofree char *real_path = realpath(path, nullptr);
  SymbolTable *table = symbol_table_read(file, "", real_path ?: path, error);
  if (!table) return nullptr;
  ElfSummary *summary = g_new(ElfSummary, 1);
  *summary = (ElfSummary){.file = g_steal_pointer(&file),
                          .symbol_table = table,
                          .sections = records_new(sizeof(SectionSummary), nullptr),
                          .symbols = records_new(sizeof(SymbolSummary), clear_symbol)};
  add_sections(summary);
  add_symbols(summary, max_symbols);
  return summary;
}

void elf_summary_free(ElfSummary *summary) {
  g_array_unref(summary->sections);
  g_array_unref(summary->symbols);
  symbol_table_free(summary->symbol_table);
  elf_file_close(summary->file);
  g_free(summary);
}
