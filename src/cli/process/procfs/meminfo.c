#include "cli/process/procfs/meminfo.h"

#include "cli/process/procfs/fields.h"
#include "support/basics.h"

MachineMemory meminfo_parse(const char *text) {
  static const ProcfsField fields[] = {
      {"MemTotal", offsetof(MachineMemory, total_bytes)},
      {"MemAvailable", offsetof(MachineMemory, available_bytes)},
      {"MemFree", offsetof(MachineMemory, free_bytes)},
      {"AnonPages", offsetof(MachineMemory, anon_bytes)},
      {"Cached", offsetof(MachineMemory, file_cache_bytes)},
      {"Buffers", offsetof(MachineMemory, file_cache_bytes)},
      {"Shmem", offsetof(MachineMemory, shmem_bytes)},
      {"SReclaimable", offsetof(MachineMemory, reclaimable_slab_bytes)},
      {"SUnreclaim", offsetof(MachineMemory, kernel_bytes)},
      {"PageTables", offsetof(MachineMemory, kernel_bytes)},
      {"VmallocUsed", offsetof(MachineMemory, kernel_bytes)},
      {"Percpu", offsetof(MachineMemory, kernel_bytes)},
      {"Hugetlb", offsetof(MachineMemory, hugetlb_bytes)},
      {"SwapTotal", offsetof(MachineMemory, swap_total_bytes)},
      {"SwapFree", offsetof(MachineMemory, swap_free_bytes)},
      {nullptr, 0},
  };
  MachineMemory memory = {};
  fields_parse(text, fields, &memory);
  memory.file_cache_bytes = saturating_subtract(memory.file_cache_bytes, memory.shmem_bytes);
  return memory;
}

bool meminfo_read(MachineMemory *memory, GError **error) {
  g_autofree char *text = nullptr;
  if (!g_file_get_contents("/proc/meminfo", &text, nullptr, error)) return false;
  *memory = meminfo_parse(text);
  return true;
}
