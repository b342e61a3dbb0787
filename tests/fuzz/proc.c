// The same text as smaps, smaps_rollup, stat, status, meminfo, cmdline, cgroup and mountinfo.
#include "cli/process/procfs/cgroup.h"
#include "cli/process/procfs/meminfo.h"
#include "cli/process/procfs/program_name.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
  g_autofree char *text = g_strndup(size_bytes ? (const char *)bytes : "", size_bytes);
  g_autoptr(GArray) mappings = smaps_parse(text);
  uint64_t previous_end = 0;
  for (guint i = 0; i < mappings->len; i++) {
    const Mapping *mapping = &g_array_index(mappings, Mapping, i);
    g_assert_true(previous_end <= mapping->start && mapping->start < mapping->end);
    g_assert_true(mappings_find(mappings, mapping->end - 1) == mapping);
    previous_end = mapping->end;
  }
  smaps_rollup_parse(text);
  process_parse_status(text);
  meminfo_parse(text);
  g_autoptr(Process) process = process_parse_stat(text);
  g_assert_true(!process || process->name);
  g_auto(GStrv) arguments = g_strsplit(text, " ", -1);
  g_free(program_name_parse(arguments));
  g_free(cgroup_parse_path(text));

  CgroupMemory memory;
  cgroup_read_memory_in(text, "/no-such-group", &memory);
  return 0;
}
