#include "cli/process/elf/symbols.h"

#include "cli/process/elf/debug_file.h"
#include "cli/support/error.h"

#include <string.h>

// The C++ ABI's demangler; its header is for C++ only.
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

enum { VERSION_HIDDEN = 0x8000, NAME_CHUNK_BYTES = 1 << 16 };

static Elf_Scn *find_section(const ElfFile *file, uint32_t type) {
  for (guint i = 0; i < file->sections->len; i++)
    if (g_array_index(file->sections, Section, i).type == type) return elf_getscn(file->elf, i);
  return nullptr;
}

static const char *get_section_name(const ElfFile *file, const GElf_Sym *entry,
                                    Elf32_Word extended) {
  if (entry->st_shndx == SHN_COMMON) return "COMMON";
  if (entry->st_shndx >= SHN_LORESERVE && entry->st_shndx != SHN_XINDEX) return nullptr;
  size_t index = entry->st_shndx == SHN_XINDEX ? extended : entry->st_shndx;
  if (index == SHN_UNDEF || index >= file->sections->len) return nullptr;
  const Section *section = &g_array_index(file->sections, Section, index);
  return section->flags & SHF_ALLOC ? section->name : nullptr;
}

// Returns false if the table is damaged.
static bool add_symbols(SymbolTable *table, const ElfFile *file, uint32_t type) {
  Elf_Scn *section = find_section(file, type);
  if (!section) return true;
  GElf_Shdr header;
  Elf_Data *entries = elf_getdata(section, nullptr);
  if (!entries || !gelf_getshdr(section, &header)) return false;
  Elf_Data *extended_indexes = elf_getdata(find_section(file, SHT_SYMTAB_SHNDX), nullptr);
  Elf_Data *versions =
      type == SHT_DYNSYM ? elf_getdata(find_section(file, SHT_GNU_versym), nullptr) : nullptr;

  GElf_Sym entry;
  Elf32_Word extended_index = 0;
  for (int i = 0; gelf_getsymshndx(entries, extended_indexes, i, &entry, &extended_index); i++) {
    const char *name = elf_strptr(file->elf, header.sh_link, entry.st_name);
    if (!name) return false;
    const char *section_label = get_section_name(file, &entry, extended_index);
    // Names that start with $ mark runs of code and data on Arm.
    if (!section_label || !*name || *name == '$' || GELF_ST_TYPE(entry.st_info) == STT_SECTION)
      continue;
    const char *version = strchrnul(name, '@');
    GElf_Versym version_index = 0;
    gelf_getversym(versions, i, &version_index);
    Symbol symbol = {
        .name = g_string_chunk_insert_len(table->names, name, version - name),
        .section = g_string_chunk_insert_const(table->names, section_label),
        .address = entry.st_value,
        .size_bytes = entry.st_size,
        .type = GELF_ST_TYPE(entry.st_info),
        .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
        .is_old_version = (version_index & VERSION_HIDDEN) || (*version && version[1] != '@'),
    };
    g_array_append_val(table->symbols, symbol);
  }
  return true;
}

// A lower rank is the name that a programmer is more likely to know: malloc, not __libc_malloc.
static int get_alias_rank(const Symbol *symbol) {
  return 16 * (symbol->size_bytes == 0) + 8 * symbol->is_local + 4 * symbol->is_old_version +
         (int)MIN(strspn(symbol->name, "_"), 3);
}

// Lookups walk downward, so at one address the best name goes last.
static int compare_addresses(const void *left_symbol, const void *right_symbol) {
  const Symbol *left = left_symbol;
  const Symbol *right = right_symbol;
  if (left->address != right->address) return left->address < right->address ? -1 : 1;
  return get_alias_rank(right) - get_alias_rank(left);
}

// A label without a size covers its own address only; a thread-local variable covers none.
static uint64_t get_symbol_end(const Symbol *symbol) {
  return symbol->type == STT_TLS ? 0 : symbol->address + MAX(symbol->size_bytes, 1);
}

SymbolTable *symbol_table_read(const ElfFile *file, const char *root, const char *path,
                               GError **error) {
  g_autoptr(ElfFile) debug_file =
      find_section(file, SHT_SYMTAB) ? nullptr : debug_file_open(file, root, path);
  if (debug_file && find_section(debug_file, SHT_SYMTAB)) file = debug_file;

  SymbolTable *table = g_new(SymbolTable, 1);
  *table = (SymbolTable){.symbols = g_array_new(FALSE, FALSE, sizeof(Symbol)),
                         .complete = find_section(file, SHT_SYMTAB) != nullptr,
                         .names = g_string_chunk_new(NAME_CHUNK_BYTES)};
  if (!add_symbols(table, file, table->complete ? SHT_SYMTAB : SHT_DYNSYM)) {
    fail(error, "%s is a damaged ELF file: its symbols cannot be read; rebuild or reinstall it",
         path);
    symbol_table_free(table);
    return nullptr;
  }
  g_array_sort(table->symbols, compare_addresses);
  table->max_end_addresses = g_new(uint64_t, table->symbols->len);
  for (guint i = 0; i < table->symbols->len; i++)
    table->max_end_addresses[i] = MAX(i ? table->max_end_addresses[i - 1] : 0,
                                      get_symbol_end(&g_array_index(table->symbols, Symbol, i)));
  return table;
}

void symbol_table_free(SymbolTable *table) {
  if (!table) return;
  g_array_unref(table->symbols);
  g_string_chunk_free(table->names);
  g_free(table->max_end_addresses);
  g_free(table);
}

const Symbol *symbol_table_find_by_address(const SymbolTable *table, uint64_t address) {
  const Symbol *symbols = (const Symbol *)table->symbols->data;
  size_t after = 0; // Becomes the first symbol that starts above the address.
  for (size_t high = table->symbols->len; after < high;) {
    size_t middle = after + (high - after) / 2;
    if (symbols[middle].address <= address)
      after = middle + 1;
    else
      high = middle;
  }
  for (size_t i = after; i > 0 && table->max_end_addresses[i - 1] > address; i--)
    if (get_symbol_end(&symbols[i - 1]) > address) return &symbols[i - 1];
  return nullptr;
}

// Compilers add ".0" to a function's static variable, and C++ adds the parameters to a function.
static bool has_source_name(const Symbol *symbol, const char *name, const char *identifier) {
  if (!strstr(symbol->name, identifier)) return false;
  g_autofree char *display_name = symbol_demangle(symbol);
  if (!g_str_has_prefix(display_name, name)) return false;
  const char *rest = display_name + strlen(name);
  return !*rest || strchr("([", *rest) || (*rest == '.' && g_ascii_isdigit(rest[1]));
}

static int compare_alias_ranks(const void *left, const void *right) {
  return get_alias_rank(*(const Symbol *const *)left) -
         get_alias_rank(*(const Symbol *const *)right);
}

GPtrArray *symbol_table_find_by_name(const SymbolTable *table, const char *name,
                                     bool as_in_source) {
  // A mangled name holds its first identifier as it is, which spares demangling nearly all.
  g_autofree char *identifier =
      g_strndup(name, g_str_has_prefix(name, "std::") ? 0 : strcspn(name, ":(<[ "));
  GPtrArray *matches = g_ptr_array_new();
  for (guint i = 0; i < table->symbols->len; i++) {
    Symbol *symbol = &g_array_index(table->symbols, Symbol, i);
    if (as_in_source ? has_source_name(symbol, name, identifier) : g_str_equal(symbol->name, name))
      g_ptr_array_add(matches, symbol);
  }
  g_ptr_array_sort(matches, compare_alias_ranks);
  return matches;
}

char *symbol_demangle(const Symbol *symbol) {
  char *demangled = g_str_has_prefix(symbol->name, "_Z")
                        ? __cxa_demangle(symbol->name, nullptr, nullptr, nullptr)
                        : nullptr;
  return demangled ?: g_strdup(symbol->name);
}

const char *symbol_get_type_name(const Symbol *symbol) {
  switch (symbol->type) {
  case STT_FUNC:
    return "function";
  case STT_GNU_IFUNC:
    return "indirect function";
  case STT_TLS:
    return "thread-local variable";
  case STT_NOTYPE:
    return "label";
  default:
    return "variable";
  }
}
