// The machine's processes grouped into services, and their memory over the last samples.
//
// A service is a process with those descendants that run the same program. If processes are
// selected, each selected one with all its descendants is a service.
//
// Every sample reads each process's counters. The page tables of new processes are walked at once,
// and those of the others in turn, within a budget of CPU time.
#pragma once

#include "cli/process/procfs/process.h"
#include "cli/support/record.h"

enum { HISTORY_LENGTH = 16 };

typedef struct {
  size_t count;
  double bytes[HISTORY_LENGTH]; // Oldest first.
} History;

// A service or one of its processes. Text is valid until the next sample.
typedef struct {
  pid_t pid; // Of a service's root.
  const char *name;
  const char *command;
  uint64_t process_count;
  OptionalCount rss_bytes;      // Added up, so a shared page counts in each process.
  OptionalCount peak_rss_bytes; // The highest of any one process.
  OptionalCount pss_bytes, uss_bytes, swap_bytes;
  double shared_fraction;  // Of RSS; NAN if unknown.
  double pss_change_bytes; // Since it was first sampled; NAN if unknown.
  History history;         // Of PSS.
  bool is_partial;         // PSS and USS leave out a process that denied access.
  GArray *members;         // ServiceUsage for each process of a service, or NULL.
} ServiceUsage;

typedef struct ServiceTable ServiceTable;

// `selectors` is empty for all processes, and must outlive the table.
ServiceTable *service_table_new(char *const *selectors, double interval_s);
void service_table_free(ServiceTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ServiceTable, service_table_free)

// Returns a ServiceUsage for each service, which the table owns until the next sample.
GArray *service_table_sample(ServiceTable *table);

ServiceUsage service_usages_add_up(const GArray *usages);
