#include "cli/heap_dump/symbolizer.h"

#include "cli/process/elf/debug_file.h"
#include "cli/support/ranges.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  uint64_t start, end;
  const DumpModule *module;
  const char *path;
  bool symbols_tried;
  SymbolTable *symbols;
} Image;

struct Symbolizer {
  const Dump *dump;
  const char *root;
  GArray *images; // Image, by rising address.
  GPtrArray *missing_files;
};

Symbolizer *symbolizer_new(const Dump *dump, const char *root) {
  Symbolizer *symbolizer = g_new(Symbolizer, 1);
  *symbolizer =
      (Symbolizer){dump, root, g_array_new(FALSE, FALSE, sizeof(Image)), g_ptr_array_new()};
  for (guint i = 0; i < dump->modules->len; i++) {
    const DumpModule *module = &g_array_index(dump->modules, DumpModule, i);
    // The kernel's path is absolute, which the loader's need not be.
    const DumpMapping *mapping = ranges_find(dump->mappings, module->start);
    Image image = {module->start, module->end, module, mapping ? mapping->path : module->name,
                   false,         nullptr};
    g_array_append_val(symbolizer->images, image);
  }
  g_array_sort(symbolizer->images, compare_to_range);
  return symbolizer;
}

void symbolizer_free(Symbolizer *symbolizer) {
  if (!symbolizer) return;
  for (guint i = 0; i < symbolizer->images->len; i++)
    symbol_table_free(g_array_index(symbolizer->images, Image, i).symbols);
  g_array_unref(symbolizer->images);
  g_ptr_array_unref(symbolizer->missing_files);
  g_free(symbolizer);
}

static SymbolTable *read_symbols(const Image *image, const char *root, const char *path) {
  g_autofree char *full_path = g_strconcat(root, path, nullptr);
  g_autoptr(ElfFile) file = elf_file_open(full_path, nullptr);
  g_autofree char *build_id = file ? elf_file_get_build_id(file) : nullptr;
  return file && g_str_equal(build_id ? build_id : "", image->module->build_id)
             ? symbol_table_read(file, root, path, nullptr)
             : nullptr;
}

static const SymbolTable *get_image_symbols(Symbolizer *symbolizer, Image *image) {
  if (image->symbols_tried || !symbolizer->root) return image->symbols;
  image->symbols_tried = true;
  // A deleted file may have been installed again, which only a build id can prove.
  size_t length = strlen(image->path);
  if (g_str_has_suffix(image->path, " (deleted)") && *image->module->build_id)
    length -= strlen(" (deleted)");
  g_autofree char *path = g_strndup(image->path, length);
  image->symbols = read_symbols(image, symbolizer->root, path);
  if (!image->symbols && *symbolizer->root) image->symbols = read_symbols(image, "", path);
  if (!image->symbols) g_ptr_array_add(symbolizer->missing_files, (char *)image->path);
  return image->symbols;
}

CodeLocation symbolizer_resolve(Symbolizer *symbolizer, uint64_t address) {
  Image *image = ranges_find(symbolizer->images, address);
  if (image) {
    const SymbolTable *symbols = get_image_symbols(symbolizer, image);
    uint64_t load_bias = image->module->load_bias;
    return (CodeLocation){image->module,
                          symbols ? symbol_table_find_by_address(symbols, address - load_bias)
                                  : nullptr,
                          basename(image->path), load_bias};
  }
  const DumpMapping *mapping = ranges_find(symbolizer->dump->mappings, address);
  if (!mapping) return (CodeLocation){};
  return (CodeLocation){nullptr, nullptr, basename(mapping->path),
                        mapping->start - mapping->file_offset};
}

char *code_location_format(CodeLocation location, uint64_t address) {
  if (location.symbol) return symbol_demangle(location.symbol);
  return g_strdup_printf("%s%s0x%" PRIx64, location.file_name ? location.file_name : "",
                         location.file_name ? "+" : "", address - location.file_start);
}

size_t symbolizer_read_mapped(const Symbolizer *symbolizer, uint64_t address, void *buffer,
                              size_t size_bytes) {
  const DumpMapping *mapping = ranges_find(symbolizer->dump->mappings, address);
  if (!mapping || !symbolizer->root) return 0;
  g_autofree char *path = g_strconcat(symbolizer->root, mapping->path, nullptr);
  int descriptor = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                       ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                       : -1;
  if (descriptor < 0) return 0;
  ssize_t count = pread(descriptor, buffer, size_bytes,
                        (off_t)(address - mapping->start + mapping->file_offset));
  close(descriptor);
  return (size_t)MAX(count, 0);
}

const GPtrArray *symbolizer_get_missing_files(const Symbolizer *symbolizer) {
  return symbolizer->missing_files;
}
