// Where the collector's messages go: the client's procedures, a log, or the standard streams.
#pragma once

// Hands the collector's warnings and fatal errors to the client's procedures.
void libgc_redirect_messages(void);

// With `everything`, reports and dumps go there as well as the log.
void libgc_log_to_file(const char *path, bool everything);

// Logs a line for each collection, and a summary at exit.
void libgc_log_collections(void);

// Prints the summary where GC_printf would.
void libgc_print_summary(void);

// In dumps.c.
void libgc_dump_at_collections(bool heap_state, bool address_map);
