// The output of `tine map`.
#pragma once

#include "cli/output/columns.h"
#include "cli/process/elf/elf_summary.h"
#include "cli/process/regions/memory_map.h"
#include "cli/support/options.h"

extern const Column map_kind_columns[];

// With `by_kind`, text and CSV list the kinds and not the regions.
void memory_map_print(const Process *process, const MemoryMap *map, bool by_kind,
                      OutputFormat format);

void elf_summary_print(const char *path, const ElfSummary *summary, OutputFormat format);
