// tine where: locates a symbol or an address in a running process.
#include "cli/commands/commands.h"
#include "cli/process/procfs/selection.h"
#include "cli/process/regions/address_space.h"
#include "cli/support/error.h"
#include "cli/views/location.h"

#include <stdlib.h>

int where_main(char **argv, GError **error) {
  OutputFormat format;
  const Usage usage = {
      .arguments = "PID|NAME SYMBOL|ADDRESS",
      .summary = "Show where a symbol or an address is in a process: its region, section and\n"
                 "addresses, and whether its page is resident and shared.",
      .examples = "  tine where 4711 main\n  tine where 4711 0x7f3a5c001000\n",
      .min_arguments = 2,
      .max_arguments = 2,
      .format = &format,
  };
  g_auto(GStrv) arguments = options_parse(&usage, argv, error);
  if (!arguments) return EXIT_FAILURE;
  if (!*arguments[1]) return fail_usage(error, "the symbol or address is empty");
  g_autoptr(Process) process = process_select_one(arguments[0], error);
  g_autoptr(AddressSpace) space =
      process ? address_space_read(process, DETAIL_SECTIONS, error) : nullptr;
  g_autoptr(GArray) locations = locations_new();
  if (!space || !locations_add_query(locations, space, arguments[1], error)) return EXIT_FAILURE;
  locations_print(process->pid, locations, format);
  return EXIT_SUCCESS;
}
