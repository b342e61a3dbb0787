"""tine ps, against the kernel and smem."""
import csv
import os
import shutil
import unittest

from support import (IS_ROOT, KIB, MIB, UNPRIVILEGED, WORK, Case, build_prefork_program,
                     capture_output, list_children, read_kernel_counters, read_state,
                     run_on_terminal, wait_until)

# The kernel's vDSO is shared with every process, so its share in PSS drifts.
VDSO_BYTES = 8 * KIB


class MemoryCounters(Case):
    def test_a_prefork_adds_up_to_what_it_really_uses(self):
        self.start_process_tree(256, 4, 16)
        report = self.json("ps", build_prefork_program().name)
        self.assertEqual(len(report["processes"]), 5)
        self.assert_near(report["total"]["pss_bytes"], 320)
        self.assert_near(report["total"]["rss_sum_bytes"], 1344, 5 * MIB)
        self.assertFalse(report["total"]["partial"])
        machine = report["machine"]
        self.assertEqual(machine["parts"]["listed_bytes"], report["total"]["pss_bytes"])
        self.assertEqual(sum(machine["parts"].values()), machine["total_bytes"])

    def test_each_row_equals_the_kernels_and_smems(self):
        self.start_process_tree(32, 3, 4)
        name = build_prefork_program().name
        lines = capture_output("smem", "-H", "-P", f"{name} 32 3[ ]4", "-c", "pid rss pss uss")
        by_smem = {int(pid): [int(kib) * KIB for kib in sizes]
                   for pid, *sizes in map(str.split, lines.splitlines())}
        rows = self.json("ps", name)["processes"]
        self.assertCountEqual([row["pid"] for row in rows], by_smem)
        for row in rows:
            kernel = read_kernel_counters(row["pid"])
            vss = read_kernel_counters(row["pid"], "status")["VmSize"]
            rss, pss, uss = by_smem[row["pid"]]
            self.assertEqual((row["rss_bytes"], row["uss_bytes"]), (rss, uss))
            self.assertEqual(tuple(row[f"{key}_bytes"] for key in ("rss", "uss", "anon", "vss")),
                             (kernel["Rss"], kernel["Uss"], kernel["Anonymous"], vss))
            self.assertAlmostEqual(row["pss_bytes"], kernel["Pss"], delta=VDSO_BYTES)
            # smem adds up a value for each mapping, each rounded down.
            self.assertAlmostEqual(row["pss_bytes"], pss, delta=VDSO_BYTES + 16 * KIB)

    def test_touched_shared_memory_is_in_rss(self):
        row, = self.json("ps", self.start_regions().pid)["processes"]
        self.assert_near(row["shmem_bytes"], 2, MIB // 2)
        self.assertEqual(row["anon_bytes"] + row["file_bytes"] + row["shmem_bytes"],
                         row["rss_bytes"])


class Views(Case):
    def test_sorting_the_tree_and_groups(self):
        parent = self.start_process_tree(8, 2, 4).pid
        name = build_prefork_program().name
        pids = [row["pid"] for row in self.json("ps", name, parent, "--sort", "USS")["processes"]]
        self.assertEqual((len(pids), pids[-1]), (3, parent))
        tree = self.json("ps", name, "--tree")["processes"]
        self.assertEqual([(row["pid"] == parent, row["depth"]) for row in tree],
                         [(True, 0), (False, 1), (False, 1)])
        self.assertCountEqual([row["pid"] for row in self.json("ps", parent, "-t")["processes"]],
                              pids)
        for key in "program", "user", "cgroup":
            group, = self.json("ps", name, "--group", key)["groups"]
            self.assertEqual(group["process_count"], 3)
            self.assert_near(group["pss_bytes"], 16)

    def test_with_no_selector_it_lists_everything(self):
        parent = self.start_process_tree(1, 0, 0).pid
        self.assertRegex(self.text("ps", "--tree"), rf"(?m)^ *{parent} +prefork")

    def test_explain_relates_the_columns_to_tops(self):
        text = self.text("ps", "--explain", os.getpid())
        for word in "VIRT", "RES", "SHR":
            self.assertIn(word, text)

    def test_text_fits_a_terminal_and_only_there_has_colour(self):
        parent = self.start_process_tree(8, 2, 1).pid
        for command in ["ps", parent], ["map", parent], ["workers", parent, "--why"]:
            self.assertIn("\x1b[1m", run_on_terminal(80, *command))
            self.assertNotIn("\x1b", self.text(*command))
            plain = run_on_terminal(80, *command, NO_COLOR="1")
            self.assertNotIn("\x1b", plain)
            self.assertLessEqual(max(map(len, plain.splitlines())), 80, plain)


class UnusualProcesses(Case):
    def test_odd_names_stay_text(self):
        name = b"=a) (b\x1b[2J\n\xff,\""
        program = shutil.copy(build_prefork_program(), WORK / os.fsdecode(name))
        pid = self.start(program, 1, 0, 0).pid
        row, = self.json("ps", os.fsdecode(name))["processes"]
        self.assertEqual((row["pid"], row["parent_pid"], row["name"]),
                         (pid, os.getpid(), '=a) (b\x1b[2J\n\\xff,"'))
        escaped = r'=a) (b\x1b[2J\x0a\xff,"'
        self.assertIn(escaped, self.text("ps", pid))
        self.assertNotIn("\x1b", self.text("ps", pid) + self.text("map", pid))
        row, = csv.DictReader(self.text("ps", pid, "--csv").splitlines())
        self.assertEqual(row["name"], "'" + escaped)

    def test_a_name_longer_than_the_kernel_keeps(self):
        program = shutil.copy(build_prefork_program(), WORK / f"a-rather-long-name-{os.getpid()}")
        pid = self.start(program, 1, 0, 0).pid
        self.assertEqual(self.json("ps", program.name)["processes"][0]["pid"], pid)

    def test_a_zombie_is_labelled_and_not_zero(self):
        zombie = self.launch("true")
        wait_until(lambda: read_state(zombie.pid) == "Z")
        row, = self.json("ps", zombie.pid)["processes"]
        self.assertEqual((row["status"], row["rss_bytes"], row["pss_bytes"]),
                         ("zombie", None, None))
        self.assertRegex(self.text("ps", zombie.pid), r"true \[zombie\] +- +- +- +-")
        self.assert_fails(["map", zombie.pid], "is a zombie")

    def test_a_process_outlives_its_first_thread(self):
        fixture = self.start_regions()
        thread = next(word for word in fixture.addresses if word.isdigit())
        print(file=fixture.stdin, flush=True)
        wait_until(lambda: read_state(fixture.pid) == "Z")
        row, = self.json("ps", thread)["processes"]
        self.assertEqual((row["pid"], row["status"]), (fixture.pid, "ok"))
        self.assertGreater(row["uss_bytes"], 3 * MIB)
        self.assertIn("regions .text", self.text("map", fixture.pid))

    @unittest.skipUnless(IS_ROOT, "needs two users")
    def test_a_refusal_is_labelled_and_makes_the_total_partial(self):
        mine = self.start_process_tree(4, 0, 0, **UNPRIVILEGED).pid
        theirs = self.start_process_tree(16, 0, 0).pid
        report = self.json("ps", mine, theirs, **UNPRIVILEGED)
        self.assertEqual([(row["pid"], row["status"], row["pss_bytes"] is None)
                          for row in report["processes"]],
                         [(mine, "ok", False), (theirs, "access denied", True)])
        self.assert_near(report["processes"][1]["rss_bytes"], 16)
        self.assertTrue(report["total"]["partial"])
        self.assertIn("total (partial)", self.text("ps", mine, theirs, **UNPRIVILEGED))

    def test_processes_that_come_and_go_never_spoil_a_listing(self):
        shutil.copy(shutil.which("true"), WORK / "fleeting")
        shell = shutil.copy(shutil.which("sh"), WORK / "churn")
        parent = self.launch(shell, "-c", f"while :; do ({WORK}/fleeting; :); done").pid
        wait_until(lambda: list_children(parent))
        for _ in range(20):
            for row in self.json("ps", "churn")["processes"]:
                self.assertIn((row["status"], row["pss_bytes"] is None),
                              [("ok", False), ("ended", True), ("zombie", True)])
