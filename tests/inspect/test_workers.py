"""tine workers, on families whose every write is known."""
import csv
import sys
import unittest
from pathlib import Path

from support import (KERNEL, MIB, UNPRIVILEGED, Case, build_prefork_program, list_children,
                     read_kernel_counters, wait_until)

GREEDY_WORKER_PROGRAM = """
import os, signal
inherited = b'x' * (32 << 20)
if os.fork() and not os.fork():
    print(len(b'x' * (110 << 20)))
signal.pause()
"""


class Sharing(Case):
    def test_totals_cost_and_room(self):
        prefork = self.start_process_tree(256, 4, 16)
        report = self.json("workers", build_prefork_program().name, "--limit", "0.5 GiB")
        self.assertEqual((report["pid"], report["worker_count"]), (prefork.pid, 4))
        self.assert_near(report["total_pss_bytes"], 320)
        self.assert_near(report["shared_bytes"], 256)
        self.assert_near(report["worker_cost_bytes"], 16.5, MIB)
        self.assertEqual(report["workers_that_fit"], 15)
        for worker in report["workers"]:
            self.assertEqual(worker["copied_bytes"] + worker["new_bytes"], worker["uss_bytes"])
            self.assert_near(worker["new_bytes"], 16, MIB)
        self.assertEqual(self.json("workers", prefork.pid, "--limit", "300m")["workers_that_fit"],
                         2)
        self.assertEqual(self.json("workers", prefork.pid, "--limit", "100m")["workers_that_fit"],
                         0)

    def test_the_count_that_fits_allows_for_peaks_and_flags_cold_workers(self):
        parent = self.start(sys.executable, "-uc", GREEDY_WORKER_PROGRAM)
        report = self.json("workers", parent.pid, "--limit", "1g")
        self.assertEqual([worker["cold"] for worker in report["workers"]], [True, False])
        self.assert_near(report["spike_bytes"], 110, 3 * MIB)
        self.assertEqual((report["workers_that_fit"], report["cold_worker_count"]), (8, 1))
        self.assertGreater(report["workers_that_fit_at_rest"], 100)
        self.assertRegex(self.text("workers", parent.pid, "--limit", "1g"),
                         r"(?s)cold worker.*At its peak.*: 8, .*1 of 2 workers is cold")
        self.assertIn("The workers are cold",
                      self.text("workers", self.start_process_tree(64, 2, 1).pid))

    def test_overwriting_inherited_memory_raises_uss_and_not_rss(self):
        prefork = self.start_process_tree(128, 2, 1, **UNPRIVILEGED)
        before = self.json("workers", prefork.pid, **UNPRIVILEGED)["workers"][0]
        self.send_command(prefork, "overwrite 64")
        after = self.json("workers", prefork.pid, **UNPRIVILEGED)["workers"][0]
        self.assert_near(after["rss_bytes"] - before["rss_bytes"], 0, MIB)
        self.assert_near(after["uss_bytes"] - before["uss_bytes"], 64, MIB)
        self.assertEqual(after["uss_bytes"], read_kernel_counters(after["pid"])["Uss"])
        region = after["regions"][0]
        self.assertEqual((region["start"], region["copied_bytes"], region["picture"]),
                         (prefork.words[0], 64 * MIB, "#" * 32 + "." * 32))
        self.assertIn(f"anonymous, 128 MiB at {prefork.words[0]}\n"
                      f"{after['pid']:9}  {region['picture']}", self.text("workers", prefork.pid))

    def test_a_program_that_a_parent_runs_is_no_worker(self):
        parent = self.start("sh", "-c", "sleep 600 & (echo ready; read -r _); :").pid
        wait_until(lambda: any(Path(f"/proc/{pid}/comm").read_text() == "sleep\n"
                               for pid in list_children(parent)))
        rows = csv.DictReader(self.text("workers", parent, "--csv").splitlines())
        self.assertEqual([(row["role"], row["name"]) for row in rows],
                         [("parent", "sh"), ("worker", "sh"), ("helper", "sleep")])

    def test_children_that_exec_inherit_nothing(self):
        report = self.json("workers",
                           self.start("sh", "-c", f"{build_prefork_program()} 8 0 0; :").pid)
        worker, = report["workers"]
        self.assertEqual((report["forked"], worker["copied_bytes"]), (False, 0))
        self.assert_near(worker["new_bytes"], 8)

    def test_a_worker_is_pointed_to_its_parent(self):
        parent = self.start_process_tree(1, 1, 1).pid
        self.assert_fails(["workers", list_children(parent)[0]],
                          f"no workers.*its parent, {parent}")


class Why(Case):
    def diagnose(self, command, size_mib=16):
        prefork = self.start_process_tree(size_mib, 2, 1, **UNPRIVILEGED)
        if command:
            self.send_command(prefork, command)
        return self.json("workers", prefork.pid, "--why", **UNPRIVILEGED)["why"]

    def test_marks_at_a_stride(self):
        for stride in 16, 40, 100, 1024:
            why = self.diagnose(f"mark {stride}")
            self.assertEqual((why["cause"], why["stride_bytes"]), ("object metadata", stride))
            self.assertAlmostEqual(why["differing_share"], 1 / stride, delta=0.002)

    def test_csv_has_a_row_for_each_region(self):
        prefork = self.start_process_tree(4, 1, 1)
        self.send_command(prefork, "mark 40")
        row = next(csv.DictReader(self.text("workers", prefork.pid, "--why", "--csv").splitlines()))
        self.assertEqual((row["start"], row["stride_bytes"]), (prefork.words[0], "40"))

    def test_a_large_heap_is_sampled(self):
        why = self.diagnose("mark 64", 128)
        self.assertEqual(why["stride_bytes"], 64)
        self.assertLess(why["compared_bytes"], 128 * MIB)

    def test_other_causes(self):
        for command, cause, pattern in (("undo 64", "object metadata", "identical"),
                                        ("scatter 20", "scattered writes", "scattered"),
                                        ("overwrite 8", "data", "rewritten")):
            why = self.diagnose(command)
            self.assertEqual((why["cause"], why["pattern"]), (cause, pattern))

    @unittest.skipUnless(KERNEL >= (6, 7), "older kernels do not point out huge pages")
    def test_the_kernel_is_blamed_for_merging_pages_into_huge_ones(self):
        prefork = self.start_process_tree(16, 2, 1, **UNPRIVILEGED)
        self.send_command(prefork, "collapse 16")
        if read_kernel_counters(list_children(prefork.pid)[0])["AnonHugePages"] < 8 * MIB:
            self.skipTest("the kernel has no huge pages to give")
        for user in {}, UNPRIVILEGED:
            self.assertEqual(self.json("workers", prefork.pid, "--why", **user)["why"]["cause"],
                             "huge pages")

    def test_workers_that_wrote_nothing_need_no_remedy(self):
        why = self.diagnose("")
        self.assertEqual((why["cause"], why["remedy"]), ("none", None))
