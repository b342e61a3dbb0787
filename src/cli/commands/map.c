// tine map: a process's address space, labelled, or a file's sections.
#include "cli/views/map.h"

#include "cli/commands/commands.h"
#include "cli/process/procfs/selection.h"
#include "cli/process/regions/address_space.h"
#include "cli/support/error.h"
#include "cli/support/text.h"

#include <stdlib.h>
#include <string.h>

constexpr int DEFAULT_SYMBOL_COUNT = 20;

typedef struct {
  OutputFormat format;
  char *sort;
  gboolean summary;
  int symbol_count;
} Settings;

static bool map_process(const char *selector, const Settings *settings, RecordField sort_field,
                        GError **error) {
  g_autoptr(Process) process = process_select_instead_of_file(selector, error);
  g_autoptr(AddressSpace) space =
      process ? address_space_read(process, DETAIL_SECTIONS, error) : nullptr;
  if (!space) return false;
  g_auto(MemoryMap) map = memory_map_build(space);
  if (sort_field.type != FIELD_NONE)
    records_sort(settings->summary ? map.kinds : map.regions, sort_field, SORT_DESCENDING);
  memory_map_print(process, &map, settings->summary, settings->format);
  return true;
}

static bool map_file(const char *path, const Settings *settings, GError **error) {
  if (settings->sort || settings->summary)
    return fail_usage(error, "--sort and --summary are for a process, and %s is a file", path);
  g_autoptr(ElfSummary) summary = elf_summary_read(path, (size_t)settings->symbol_count, error);
  if (summary) elf_summary_print(path, summary, settings->format);
  return summary != nullptr;
}

// Digits are a pid. Anything else is a file if it has a slash or exists, and otherwise a name.
static bool is_file_argument(const char *argument) {
  if (text_is_digits(argument)) return false;
  return strchr(argument, '/') || g_file_test(argument, G_FILE_TEST_IS_REGULAR);
}

static bool map_argument(const char *argument, const Settings *settings, GError **error) {
  static const char *const sort_names[] = {"address", "size", "rss", "pss", "uss", "swap", nullptr};
  static const RecordField sort_fields[] = {
      {},
      RECORD_FIELD(MapEntry, size_bytes),
      RECORD_FIELD(MapEntry, rss_bytes),
      RECORD_FIELD(MapEntry, pss_bytes),
      RECORD_FIELD(MapEntry, uss_bytes),
      RECORD_FIELD(MapEntry, swap_bytes),
  };
  int sort_index = options_choose("--sort", settings->sort ?: "address", sort_names, error);
  if (sort_index < 0) return false;
  if (settings->symbol_count < 0) return fail_usage(error, "--symbols cannot be negative");
  return is_file_argument(argument)
             ? map_file(argument, settings, error)
             : map_process(argument, settings, sort_fields[sort_index], error);
}

int map_main(char **argv, GError **error) {
  Settings settings = {.symbol_count = DEFAULT_SYMBOL_COUNT};
  const GOptionEntry options[] = {
      {"sort", 's', 0, G_OPTION_ARG_FILENAME, &settings.sort,
       "address, size, rss, pss, uss or swap [address]", "KEY"},
      {"summary", 0, 0, G_OPTION_ARG_NONE, &settings.summary, "One row for each kind of region",
       nullptr},
      {"symbols", 0, 0, G_OPTION_ARG_INT, &settings.symbol_count,
       "How many of a file's symbols to list [20]", "N"},
      G_OPTION_ENTRY_NULL,
  };
  const Usage usage = {
      .arguments = "PID|NAME|FILE",
      .summary = "Show a process's sections, heaps, stacks and shared memory, and what each uses;\n"
                 "or an ELF file's sections and largest symbols.",
      .examples = "  tine map --sort uss 4711\n  tine map ./a.out\n",
      .options = options,
      .min_arguments = 1,
      .max_arguments = 1,
      .format = &settings.format,
  };
  g_auto(GStrv) arguments = options_parse(&usage, argv, error);
  bool done = arguments && map_argument(arguments[0], &settings, error);
  g_free(settings.sort);
  return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
