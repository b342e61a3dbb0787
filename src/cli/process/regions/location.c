#include "cli/process/regions/location.h"

#include "cli/process/procfs/pages.h"
#include "cli/process/procfs/threads.h"
#include "cli/support/error.h"

#include <inttypes.h>

static void clear_location(void *location) {
  g_free(((Location *)location)->symbol);
}

GArray *locations_new(void) {
  return records_new(sizeof(Location), clear_location);
}

static void set_page(Location *location, const AddressSpace *space, const Region *region,
                     uint64_t address) {
  location->address = make_address(address);
  location->region = region->label;
  location->kind = region_kind_get_name(region->kind);
  location->permissions = region->mapping->permissions;
  if (region->mapping->path[0] == '/') location->path = region->mapping->path;

  Page page = page_read(space->target, address);
  location->is_resident = (OptionalBool){true, page.resident};
  location->is_swapped = (OptionalBool){true, page.swapped};
  location->is_shared = (OptionalBool){page.resident, !page.exclusive};
  if (page.frame)
    location->physical_address =
        make_address(page.frame * space->target->page_bytes + address - page.address);
}

static void set_object(Location *location, LoadedObject *object) {
  const SymbolTable *table = object_get_symbols(object);
  location->path = object->code->path;
  location->coverage = !table            ? SYMBOLS_UNAVAILABLE
                       : table->complete ? SYMBOLS_COMPLETE
                                         : SYMBOLS_EXPORTED_ONLY;
}

static void set_symbol(Location *location, const Symbol *symbol, uint64_t link_address) {
  location->symbol = symbol_demangle(symbol);
  location->symbol_type = symbol_get_type_name(symbol);
  location->symbol_offset_bytes = make_count(link_address - symbol->address);
  location->symbol_size_bytes = make_count(symbol->size_bytes);
}

static Location locate_address(const AddressSpace *space, uint64_t address) {
  Location location = {};
  const Region *region = address_space_find(space, address);
  if (!region) return location;
  set_page(&location, space, region, address);
  LoadedObject *object = region->object;
  if (object) set_object(&location, object);
  if (!object || !object->file) return location;

  uint64_t link_address = address - object->load_bias;
  location.link_address = make_address(link_address);
  const Section *section = elf_file_find_section(object->file, link_address);
  if (section) location.section = section->name;
  const Symbol *symbol =
      object->symbols ? symbol_table_find_by_address(object->symbols, link_address) : nullptr;
  if (symbol) set_symbol(&location, symbol, link_address);
  return location;
}

void locations_add_address(GArray *locations, const AddressSpace *space, uint64_t address) {
  Location location = locate_address(space, address);
  g_array_append_val(locations, location);
}

// Zero if unknown. Only the dynamic loader knows where a library's thread-local variables are.
static uint64_t get_run_time_address(const Target *target, const LoadedObject *object,
                                     const Symbol *symbol) {
  if (symbol->type != STT_TLS) return object->load_bias + symbol->address;
  const GElf_Phdr *segment = elf_file_find_segment(object->file, PT_TLS);
  if (!segment || !object->is_executable) return 0;
  uint64_t block = thread_find_tls_block(target, segment->p_memsz, segment->p_align);
  return block ? block + symbol->address : 0;
}

static void add_symbol(GArray *locations, const AddressSpace *space, LoadedObject *object,
                       const Symbol *symbol) {
  uint64_t address = get_run_time_address(space->target, object, symbol);
  Location location = {.address = {address != 0, address},
                       .link_address = make_address(symbol->address),
                       .section = symbol->section};
  const Region *region = address_space_find(space, address);
  if (region) set_page(&location, space, region, address);
  set_object(&location, object);
  set_symbol(&location, symbol, symbol->address);
  g_array_append_val(locations, location);
}

static void add_symbols(GArray *locations, const AddressSpace *space, LoadedObject *object,
                        const char *name, bool as_in_source) {
  const SymbolTable *table = object_get_symbols(object);
  if (!table) return;
  g_autoptr(GPtrArray) symbols = symbol_table_find_by_name(table, name, as_in_source);
  for (guint i = 0; i < symbols->len; i++) {
    const Symbol *symbol = symbols->pdata[i];
    // One function is often there under several versions.
    if (i == 0 || symbol->address != ((const Symbol *)symbols->pdata[i - 1])->address)
      add_symbol(locations, space, object, symbol);
  }
}

// The executable's symbols come first, as they do for the dynamic loader. Libraries are mapped
// downward, so the highest was loaded first.
static void find_symbol(GArray *locations, const AddressSpace *space, const char *name) {
  for (int in_executable = 1; in_executable >= 0; in_executable--) {
    for (guint i = space->objects->len; i-- > 0;) {
      LoadedObject *object = space->objects->pdata[i];
      if (object->is_executable != in_executable) continue;
      size_t count_before = locations->len;
      add_symbols(locations, space, object, name, false);
      if (locations->len == count_before) add_symbols(locations, space, object, name, true);
    }
  }
}

static bool fail_without_symbol(const AddressSpace *space, const char *name, GError **error) {
  const LoadedObject *incomplete_object = nullptr;
  for (guint i = 0; i < space->objects->len; i++) {
    const LoadedObject *object = space->objects->pdata[i];
    bool complete = object->symbols && object->symbols->complete;
    if (!complete && (!incomplete_object || object->is_executable)) incomplete_object = object;
  }
  pid_t pid = space->target->pid;
  if (!incomplete_object)
    return fail(error, "process %d has no symbol '%s'; 'tine map FILE' lists a file's symbols", pid,
                name);
  return fail(
      error, "no symbol '%s' was found in process %d; the symbols of %s are unavailable, since %s",
      name, pid, incomplete_object->name,
      incomplete_object->symbols ? "it is stripped: install its debug package, or give an address"
                                 : "it was replaced, is damaged or cannot be read: try sudo");
}

// "0x7f12ab", or digits alone as /proc and pmap write addresses. A name is tried as a symbol first.
static bool parse_address(const char *text, guint64 *address) {
  if (g_ascii_strncasecmp(text, "0x", 2) == 0) text += 2;
  return g_ascii_string_to_unsigned(text, 16, 0, G_MAXUINT64, address, nullptr);
}

bool locations_add_query(GArray *locations, const AddressSpace *space, const char *query,
                         GError **error) {
  if (!g_ascii_isdigit(*query)) find_symbol(locations, space, query);
  if (locations->len > 0) return true;

  guint64 address;
  bool is_hexadecimal = parse_address(query, &address);
  bool is_mapped = is_hexadecimal && address_space_find(space, address);
  // Scripts print addresses in decimal. Read as hexadecimal, those are far beyond any mapping.
  guint64 decimal;
  if (!is_mapped && g_ascii_string_to_unsigned(query, 10, 0, G_MAXUINT64, &decimal, nullptr) &&
      address_space_find(space, decimal)) {
    address = decimal;
    is_mapped = true;
  }
  if (is_mapped) {
    locations_add_address(locations, space, address);
    return true;
  }
  if (!g_ascii_isdigit(*query)) return fail_without_symbol(space, query, error);
  if (!is_hexadecimal)
    return fail_usage(error, "'%s' is not an address; write one like 0x7f3a5c001000", query);
  return fail(error,
              "nothing is mapped at 0x%" PRIx64 " in process %d; 'tine map %d' shows what is",
              (uint64_t)address, space->target->pid, space->target->pid);
}
