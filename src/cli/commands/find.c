// tine find: where some bytes are in a running process.
#include "cli/commands/commands.h"
#include "cli/process/procfs/selection.h"
#include "cli/process/regions/address_space.h"
#include "cli/support/error.h"
#include "cli/views/location.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int DEFAULT_MAX_MATCHES = 1000;

// Pairs of digits in memory order, as xxd and gdb print them: "dead", "de ad", "0xde, 0xad",
// "\xde".
static bool parse_hex(const char *text, GByteArray *pattern, GError **error) {
  for (const char *at = text; *(at += strspn(at, " \t\n,:-")); at += 2) {
    if ((at[0] == '0' || at[0] == '\\') && g_ascii_tolower(at[1]) == 'x') at += 2;
    if (!g_ascii_isxdigit(at[0]) || !g_ascii_isxdigit(at[1]))
      return fail_usage(error, "'%s' is not pairs of hexadecimal digits, like 'de ad be ef'", text);
    guint8 byte = g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1]);
    g_byte_array_append(pattern, &byte, 1);
  }
  return true;
}

static bool parse_pattern(const char *text, bool hex, GByteArray *pattern, GError **error) {
  if (!hex) g_byte_array_append(pattern, (const guint8 *)text, strlen(text));
  if (hex && !parse_hex(text, pattern, error)) return false;
  return pattern->len > 0 || fail_usage(error, "the pattern is empty");
}

static bool search_process(const Process *process, const GByteArray *pattern, size_t max_matches,
                           OutputFormat format, GError **error) {
  g_autoptr(AddressSpace) space = address_space_read(process, DETAIL_SECTIONS, error);
  if (!space || !target_require_contents(space->target, error)) return false;
  SearchResult result = search_memory(space, pattern, max_matches);
  g_autoptr(GArray) addresses = result.addresses;

  g_autoptr(GArray) matches = locations_new();
  RECORDS_EACH(const uint64_t, address, addresses) locations_add_address(matches, space, *address);
  search_result_print(process->pid, &result, matches, format);
  fflush(stdout);
  if (result.match_count > addresses->len)
    print_diagnostic("only the first %u of %" PRIu64 " matches are listed; --max lists more",
                     addresses->len, result.match_count);
  return true;
}

int find_main(char **argv, GError **error) {
  OutputFormat format;
  gboolean hex = FALSE;
  int max_matches = DEFAULT_MAX_MATCHES;
  const GOptionEntry options[] = {
      {"hex", 'x', 0, G_OPTION_ARG_NONE, &hex, "TEXT is bytes in hexadecimal, in memory order",
       nullptr},
      {"max", 'm', 0, G_OPTION_ARG_INT, &max_matches,
       "List at most N matches; all are counted [1000]", "N"},
      G_OPTION_ENTRY_NULL,
  };
  const Usage usage = {
      .arguments = "PID|NAME TEXT",
      .summary = "Find text or bytes in a process's memory, without faulting any of it in.",
      .examples = "  tine find 4711 'Hello, world'\n  tine find 4711 --hex 'ef be ad de'\n",
      .options = options,
      .min_arguments = 2,
      .max_arguments = 2,
      .format = &format,
  };
  g_auto(GStrv) arguments = options_parse(&usage, argv, error);
  g_autoptr(GByteArray) pattern = g_byte_array_new();
  if (!arguments || !parse_pattern(arguments[1], hex, pattern, error)) return EXIT_FAILURE;
  if (max_matches < 0) return fail_usage(error, "--max cannot be negative");
  g_autoptr(Process) process = process_select_one(arguments[0], error);
  return process && search_process(process, pattern, (size_t)max_matches, format, error)
             ? EXIT_SUCCESS
             : EXIT_FAILURE;
}
