// The readers of /proc and cgroups, on states that a test cannot bring about on every machine.
#include "unit.h"

#include "cli/process/listing.h"
#include "cli/process/procfs/cgroup.h"
#include "cli/process/procfs/procfs.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KIB = 1024 };

static const char smaps[] = "1000-3000 rw-p 00002000 fe:01 77     /a b/[c] (deleted)\n"
                            "Rss:  8 kB\nPss:  4 kB\nPss_Dirty:  3 kB\nPss_Anon:  2 kB\n"
                            "Rss_Future:  99 kB\nPs:  99 kB\nAnonymous:\nTHPeligible:  1\n"
                            "Private_Clean:  1 kB\nPrivate_Dirty:  2 kB\nVmFlags:\n"
                            "3000-4000 ---p 00000000 00:00 0 \nVmFlags: mr nr ht \n";

TEST(fields_match_by_whole_name) {
  g_autoptr(GArray) mappings = smaps_parse(smaps);
  assert_int_equal(mappings->len, 2);
  const Mapping *file = mappings_find(mappings, 0x2fff);
  assert_string_equal(file->path, "/a b/[c]");
  assert_true(file->deleted && !file->no_reserve && file->inode == 77 &&
              file->file_offset == 0x2000);
  MemoryUsage expected = {
      .rss_bytes = 8 * KIB, .pss_bytes = 4 * KIB, .uss_bytes = 3 * KIB, .pss_anon_bytes = 2 * KIB};
  assert_memory_equal(&file->usage, &expected, offsetof(MemoryUsage, missing_fields));
  assert_true(PROCFS_GET(&file->usage, rss_bytes).is_known);
  assert_false(PROCFS_GET(&file->usage, anonymous_bytes).is_known);
  const Mapping *anonymous = mappings_find(mappings, 0x3000);
  assert_true(mapping_is_anonymous(anonymous) && anonymous->no_reserve && anonymous->is_hugetlb);
  assert_null(mappings_find(mappings, 0x4000));
}

TEST(damaged_smaps_gives_ordered_mappings) {
  GRand *random = g_rand_new_with_seed(1);
  for (int round = 0; round < 5000; round++) {
    g_autofree char *text = g_strdup(smaps);
    for (int i = 0; i < 4; i++)
      text[g_rand_int_range(random, 0, sizeof smaps - 1)] =
          "0f9 \n-:"[g_rand_int_range(random, 0, 8)];
    g_autoptr(GArray) mappings = smaps_parse(text);
    uint64_t previous_end = 0;
    for (guint i = 0; i < mappings->len; i++) {
      const Mapping *mapping = &g_array_index(mappings, Mapping, i);
      assert_true(previous_end <= mapping->start && mapping->start < mapping->end);
      previous_end = mapping->end;
    }
  }
  g_rand_free(random);
}

TEST(shared_swap_counts_once_and_hugetlb_stands_apart) {
  Process process = {.name = "server",
                     .has_counters = true,
                     .counters = process_parse_status("VmSwap:\t100 kB\nHugetlbPages:\t4096 kB\n"),
                     .usage =
                         smaps_rollup_parse("Rss: 8 kB\nPss: 4 kB\nSwap: 100 kB\nSwapPss: 50 kB\n"
                                            "Private_Dirty: 0 kB\n"
                                            "Private_Hugetlb: 2048 kB\nShared_Hugetlb: 2048 kB\n")};
  ProcessUsage usage = process_usage_get(&process);
  assert_int_equal(usage.hugetlb_bytes.value, 4096 * KIB);
  assert_true(usage.uss_bytes.is_known && usage.uss_bytes.value == 0);
  process_usage_clear(&usage);
  g_autoptr(GPtrArray) pair = g_ptr_array_new();
  g_ptr_array_add(pair, &process);
  g_ptr_array_add(pair, &process);
  UsageTotal total = usage_total_compute(pair);
  assert_int_equal(total.swap_bytes.value, 100 * KIB);
  assert_int_equal(total.pss_bytes.value, 8 * KIB);
}

TEST(the_machines_parts_add_up_and_none_is_negative) {
  MachineMemory machine =
      meminfo_parse("MemTotal: 1000 kB\nMemFree: 100 kB\nCached: 500 kB\nSwapCached: 7 kB\n"
                    "AnonPages: 90 kB\nShmem: 300 kB\nHugetlb: 900 kB\n");
  UsageTotal total = {.pss_bytes = make_count(95 * KIB), .pss_anon_bytes = make_count(95 * KIB)};
  MachineUsage usage = machine_usage_compute(&machine, &total);
  assert_int_equal(usage.part_bytes[MACHINE_OTHER_ANON], 0);
  assert_int_equal(usage.part_bytes[MACHINE_OTHER_FILE_CACHE], 200 * KIB);
  assert_int_equal(usage.part_bytes[MACHINE_OTHER_SHMEM], 300 * KIB);
  assert_int_equal(usage.part_bytes[MACHINE_HUGETLB], 305 * KIB);
  assert_int_equal(usage.part_bytes[MACHINE_UNACCOUNTED], 0);
}

TEST(a_kernel_thread_is_labelled_and_not_zero) {
  g_autoptr(Process) process = process_parse_stat(
      "7 (kworker/0:1) R) I 2 0 0 0 -1 69238880 0 0 0 0 0 5 0 0 20 0 1 0 31 0 0\n");
  assert_string_equal(process->name, "kworker/0:1) R");
  assert_true(process->parent_pid == 2 && process->start_ticks == 31);
  ProcessUsage usage = process_usage_get(process);
  assert_string_equal(usage.status, "kernel thread");
  assert_false(usage.rss_bytes.is_known);
  process_usage_clear(&usage);
  assert_null(process_parse_stat("7 (cut) S 2"));
}

TEST(a_process_that_vanishes_makes_the_total_partial) {
  pid_t pid = fork();
  if (pid == 0) pause();
  g_autoptr(Process) process = process_read(pid, nullptr);
  kill(pid, SIGKILL);
  waitpid(pid, nullptr, 0);
  assert_false(process_read_usage(process));
  assert_int_equal(process->state, PROCESS_GONE);
  g_autoptr(GPtrArray) processes = g_ptr_array_new();
  g_ptr_array_add(processes, process);
  UsageTotal total = usage_total_compute(processes);
  assert_true(total.is_partial);
  assert_false(total.pss_bytes.is_known);
}

TEST(yama_is_named_when_it_is_the_cause) {
  assert_non_null(strstr(procfs_get_denial_advice(false, true, 1), "ptrace_scope=0"));
  assert_non_null(strstr(procfs_get_denial_advice(true, true, 3), "ptrace_scope = 3"));
  assert_null(strstr(procfs_get_denial_advice(false, false, 1), "Yama"));
  assert_null(strstr(procfs_get_denial_advice(false, true, 0), "Yama"));
}

static CgroupMemory read_sample_cgroup(const char *cgroup_file, const char *mountinfo) {
  g_autofree char *path = cgroup_parse_path(cgroup_file);
  CgroupMemory memory;
  assert_true(cgroup_read_memory_in(mountinfo, path, &memory));
  return memory;
}

TEST(a_cgroups_shmem_and_slab_stand_apart_from_its_cache) {
  CgroupMemory memory =
      read_sample_cgroup("0::/service\n", "1 1 0:1 / cgroups/v2 rw - cgroup2 none rw\n");
  assert_int_equal(memory.file_cache_bytes, 100);
  assert_int_equal(memory.shmem_bytes, 300);
  assert_int_equal(memory.reclaimable_slab_bytes, 500);
  // The limit is its parent's, where other groups take room too.
  assert_int_equal(memory.limit_bytes, 4000);
  assert_int_equal(memory.unreclaimable_bytes, 3000 - 200 - 500);
}

TEST(version_1_in_a_container) {
  CgroupMemory memory =
      read_sample_cgroup("0::/other\n4:cpu,memory:/docker/a\n",
                         "1 1 0:1 / cgroups/v2 rw - cgroup none rw,cpuset\n"
                         "2 1 0:2 /docker/a cgroups/v1 rw shared:1 - cgroup none rw,cpu,memory\n");
  assert_true(memory.charged_bytes == 900 && memory.file_cache_bytes == 100 && !memory.has_slab);
  assert_int_equal(memory.limit_bytes, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(fields_match_by_whole_name),
      cmocka_unit_test(damaged_smaps_gives_ordered_mappings),
      cmocka_unit_test(shared_swap_counts_once_and_hugetlb_stands_apart),
      cmocka_unit_test(the_machines_parts_add_up_and_none_is_negative),
      cmocka_unit_test(a_kernel_thread_is_labelled_and_not_zero),
      cmocka_unit_test(a_process_that_vanishes_makes_the_total_partial),
      cmocka_unit_test(yama_is_named_when_it_is_the_cause),
      cmocka_unit_test(a_cgroups_shmem_and_slab_stand_apart_from_its_cache),
      cmocka_unit_test(version_1_in_a_container),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
