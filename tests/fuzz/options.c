// The same text as the name and the value of each of the collector's options, and as the command's
// sizes and durations.
#include "support/options.h"

#include "cli/support/duration.h"
#include "cli/support/size.h"
#include "fuzz.h"

// A value that is refused changes nothing, and one that is accepted can be printed and read again.
static void try_value(const struct option_spec *spec, const char *text) {
  static struct options defaults, parsed, again;
  char message[OPTION_MESSAGE_BYTES] = "", printed[OPTION_PATH_BYTES];
  options_set_defaults(&defaults);
  parsed = again = defaults;
  if (!option_parse(&parsed, spec, text, message)) {
    g_assert_true(message[0] && memcmp(&parsed, &defaults, sizeof parsed) == 0);
    return;
  }
  option_format(&parsed, spec, printed, sizeof printed);
  g_assert_true(option_parse(&again, spec, printed, message));
  g_assert_true(spec->kind == OPTION_PATH || memcmp(&parsed, &again, sizeof parsed) == 0);
  options_are_consistent(&parsed, message);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
  g_autofree char *text = g_strndup(size_bytes ? (const char *)bytes : "", size_bytes);
  option_find(text);
  option_find_similar(text, strlen(text));
  for (size_t i = 0; i < option_spec_count; i++) try_value(&option_specs[i], text);
  uint64_t value_bytes;
  if (size_parse(text, &value_bytes, nullptr)) size_format((int64_t)value_bytes);
  double seconds;
  if (duration_parse(text, &seconds, nullptr))
    g_assert_true(seconds > 0 && *duration_format(seconds).text);
  return 0;
}
