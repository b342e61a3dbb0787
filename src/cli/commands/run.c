// tine run: execs the command, with the drop-in preloaded and the options in its environment.
#include "cli/commands/commands.h"
#include "cli/process/launch/flags.h"
#include "cli/process/launch/preload.h"
#include "cli/process/launch/preload_check.h"
#include "cli/support/error.h"
#include "cli/support/options.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

// As in the shell.
enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

// Returns only if the command cannot start.
static int exec_command(char **command) {
  g_autofree char *path = g_find_program_in_path(command[0]);
  g_autofree char *blocker = path ? preload_find_blocker(path) : nullptr;
  if (blocker) {
    // It still runs, since the programs that it starts may be able to.
    print_diagnostic("warning: %s, so it cannot use tine", blocker);
    execv(path, command); // execvp would give another processor's code to the shell as a script.
  } else {
    execvp(command[0], command);
  }
  int saved_errno = errno;
  print_diagnostic("cannot run '%s': %s", command[0], g_strerror(saved_errno));
  return saved_errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}

int run_main(char **argv, GError **error) {
  g_autoptr(Flags) flags = flags_new();
  const Usage usage = {
      .arguments = "[--] COMMAND [ARGUMENT...]",
      .summary =
          "Run a program that uses libgc or Ruby 3.4, and all that it starts, on tine.\n"
          "The exit status and signals are the command's own.\n\n"
          "A switch alone is on (--stats), and off after no- (--no-huge-pages). Each\n"
          "option has a variable, as --max-heap has TINE_MAX_HEAP. Defaults are in brackets.",
      .examples = "  tine run -- guile app.scm\n"
                  "  tine run --stats --max-heap 512m -- ./server",
      .options = flags_get_entries(flags),
      .min_arguments = 1,
      .max_arguments = UNLIMITED_ARGUMENTS,
      .takes_command = true,
  };
  g_auto(GStrv) expanded_argv = flags_expand_switches(argv);
  g_auto(GStrv) command = options_parse(&usage, expanded_argv, error);
  if (!command || !flags_export(flags, error) || !preload_drop_in(error)) return EXIT_FAILURE;
  return exec_command(command);
}
