// tine ps: what processes really use.
#include "cli/views/ps.h"
#include "cli/commands/commands.h"
#include "cli/process/procfs/selection.h"
#include "cli/support/error.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
  RecordField process_field, group_field;
  SortOrder order;
} SortKey;

#define SIZE_KEY(process_member, total_member)                                                     \
  {RECORD_FIELD(ProcessUsage, process_member), RECORD_FIELD(ProcessGroup, total.total_member),     \
   SORT_DESCENDING}

static const char *const sort_names[] = {"pss",  "uss", "rss", "swap",
                                         "name", "vss", "pid", nullptr};
static const SortKey sort_keys[] = {
    SIZE_KEY(pss_bytes, pss_bytes),
    SIZE_KEY(uss_bytes, uss_bytes),
    SIZE_KEY(rss_bytes, rss_sum_bytes),
    SIZE_KEY(swap_bytes, swap_bytes),
    {RECORD_FIELD(ProcessUsage, name), RECORD_FIELD(ProcessGroup, name), SORT_ASCENDING},
    {RECORD_FIELD(ProcessUsage, vss_bytes), {}, SORT_DESCENDING},
    {RECORD_FIELD(ProcessUsage, pid), {}, SORT_ASCENDING},
};

typedef struct {
  OutputFormat format;
  SortKey sort_key;
  Grouping grouping;
  gboolean tree;
  gboolean kernel_threads;
  gboolean explain;
} Settings;

static bool print_listing(const Settings *settings, const GPtrArray *processes, GError **error) {
  g_autoptr(ProcessListing) listing = process_listing_read(processes, settings->grouping, error);
  if (!listing) return false;
  records_sort(listing->processes, settings->sort_key.process_field, settings->sort_key.order);
  records_sort(listing->groups, settings->sort_key.group_field, settings->sort_key.order);
  if (settings->tree) process_usages_order_as_tree(listing->processes);
  ps_print(listing, settings->format, settings->tree, settings->kernel_threads);
  return true;
}

static bool parse_order(Settings *settings, const char *sort, const char *group, GError **error) {
  static const char *const groupings[] = {"program", "user", "cgroup", nullptr};
  int sort_index = options_choose("--sort", sort ?: "pss", sort_names, error);
  if (sort_index < 0) return false;
  settings->sort_key = sort_keys[sort_index];
  if (settings->explain && settings->format != OUTPUT_TEXT)
    return fail_usage(error, "--explain goes with text, not with --json or --csv");
  if (!group) return true;
  if (settings->tree) return fail_usage(error, "choose one of --tree and --group");
  if (settings->sort_key.group_field.type == FIELD_NONE)
    return fail_usage(error, "groups have no %s to sort by", sort);
  int grouping = options_choose("--group", group, groupings, error);
  if (grouping >= 0) settings->grouping = grouping;
  return grouping >= 0;
}

int ps_main(char **argv, GError **error) {
  Settings settings = {.grouping = GROUP_NONE};
  g_autofree char *sort = nullptr;
  g_autofree char *group = nullptr;
  const GOptionEntry options[] = {
      {"sort", 's', 0, G_OPTION_ARG_FILENAME, &sort, "pss, uss, rss, vss, swap, pid or name [pss]",
       "KEY"},
      {"tree", 't', 0, G_OPTION_ARG_NONE, &settings.tree,
       "Show descendants too, under their parents", nullptr},
      {"group", 'g', 0, G_OPTION_ARG_FILENAME, &group, "Aggregate by program, user or cgroup",
       "KEY"},
      {"all", 'a', 0, G_OPTION_ARG_NONE, &settings.kernel_threads, "List kernel threads too",
       nullptr},
      {"explain", 0, 0, G_OPTION_ARG_NONE, &settings.explain, "Describe each column", nullptr},
      G_OPTION_ENTRY_NULL,
  };
  const Usage usage = {
      .arguments = "[PID|NAME...]",
      .summary = "Show what processes really use, with totals that count a shared page once.",
      .examples = "  tine ps --tree postgres\n  tine ps --group user\n",
      .options = options,
      .max_arguments = UNLIMITED_ARGUMENTS,
      .format = &settings.format,
  };
  g_auto(GStrv) selectors = options_parse(&usage, argv, error);
  if (!selectors || !parse_order(&settings, sort, group, error)) return EXIT_FAILURE;

  // A selector that matches nothing is reported after the others' listing.
  g_autoptr(GPtrArray) processes =
      *selectors ? processes_select(selectors, error) : processes_list();
  if (*selectors && settings.tree) processes_add_descendants(processes);
  if (*selectors) settings.kernel_threads = TRUE;
  if (processes->len == 0 || !print_listing(&settings, processes, *error ? nullptr : error))
    return EXIT_FAILURE;
  if (settings.explain) {
    putchar('\n');
    ps_print_explanations();
  }
  if (*selectors && !*error) processes_require_access(processes, error);
  return EXIT_SUCCESS;
}
