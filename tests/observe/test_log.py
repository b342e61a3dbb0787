"""The GC log."""
import os
import re
import resource
import subprocess

from observed import LEAK, Observed
from support import run

LINE = re.compile(
    r"\[(\d+\.\d{3})s\]\[info\]\[gc\] GC\((\d+)\) "
    r"(Pause (?:Young|Full|Remark) \([A-Za-z.() ]+\) (\d+)M->(\d+)M\((\d+)M\)|Concurrent Cycle)"
    r" \d+\.\d{3}ms\n")
REQUESTED = "Pause Full (System.gc())"


class Log(Observed):
    def check(self, text):
        lines = [LINE.fullmatch(line) for line in text.splitlines(keepends=True)]
        self.assertTrue(lines and all(lines), text[:2000])
        self.assertEqual([int(line[2]) for line in lines], list(range(len(lines))))
        times = [float(line[1]) for line in lines]
        self.assertEqual(times, sorted(times))
        return lines

    def test_a_line_for_each_pause(self):
        log = self.directory / "gc.log"
        log.write_text("from an earlier run\n")
        process = self.start_leak("--log", "gc.log", cwd=self.directory)
        self.send_command(process, "collect")
        lines = self.check(log.read_text())
        self.assertEqual(log.read_text().count("Pause"), self.json("stat", process.pid)["pauses"])
        self.assertIn(REQUESTED, lines[-1][3])
        before, after, heap = map(int, lines[-1].groups()[3:])
        self.assertTrue(5 <= after <= 6 and after <= before <= heap, lines[-1][0])

    def test_the_last_five_logs_are_kept(self):
        log = self.directory / "gc.log"
        for number in range(7):
            log.write_text(f"run {number}")
            self.assertEqual(run("run", "--log", log, "true").returncode, 0)
        self.assertEqual({file.name: file.read_text() for file in self.directory.iterdir()},
                         {"gc.log": "", **{f"gc.log.old{age}": f"run {7 - age}"
                                           for age in range(1, 6)}})

    def test_each_worker_has_its_own_file(self):
        for pattern in "gc.log", "gc-%p.log":
            result = run("run", "--log", self.directory / pattern, LEAK, input="workers\n")
            self.assertEqual(result.returncode, 0)
            counts = []
            for file in self.directory.iterdir():
                self.assertRegex(file.name, r"^gc(-\d+)?\.log(\.\d+)?$")
                self.check(file.read_text())
                counts.append(file.read_text().count(REQUESTED))
                file.unlink()
            self.assertEqual(sorted(counts), [20, 50, 51, 52])

    def test_a_log_in_use_is_left_alone(self):
        log = self.directory / "gc.log"
        first = self.start_leak("--log", log)
        self.send_command(first, "collect")
        before = log.read_text()
        second = self.start_leak(env={"TINE_LOG": str(log)})
        third = self.start_leak("--log", log)
        self.assertEqual(log.read_text(), before)
        for process in second, third:
            self.check((self.directory / f"gc.log.{process.pid}").read_text())

    def test_the_program_closes_every_descriptor(self):
        log = self.directory / "gc.log"
        run("run", "--log", log, LEAK, input="collect\nclose\ncollect\n")
        self.check(log.read_text())
        self.assertEqual(log.read_text().count(REQUESTED), 2)

    def test_automatic_collections_give_the_policys_reason(self):
        result = run("run", "--log", "-", LEAK, input="")
        self.assertIn("Pause Full (Allocation Failure due to heap target)", result.stderr)
        # GCViewer removes the first group in parentheses, and must know the name that is left.
        names = {re.sub(r" \([^()]*\)| \d+M->.*", "", line[3]) for line in self.check(result.stderr)
                 if "System.gc" not in line[3]}
        self.assertLessEqual(names, {"Pause Young", "Pause Full", "Pause Remark"})

    def test_standard_error(self):
        self.check(run("run", "--log", "-", LEAK, input="collect\n").stderr)

    def test_a_full_disk_costs_one_warning(self):
        result = run("run", "--log", "/dev/full", LEAK, input="collect\ncollect\n")
        self.assertEqual((result.returncode, result.stdout), (0, "ready\ndone\ndone\nwoke\n"))
        self.assertEqual(result.stderr.count("No space left"), 1)

    def test_a_file_size_limit_leaves_whole_lines(self):
        log = self.directory / "gc.log"
        result = run("run", "--log", log, LEAK, input="collect\n" * 10,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)))
        self.assertEqual(result.returncode, 0)
        self.assertRegex(log.read_text(), f"^({LINE.pattern})+\\Z")

    def test_a_pipe_without_a_reader(self):
        reading, writing = os.pipe()
        os.close(reading)
        process = self.start_leak("--log", "-", stderr=writing)
        os.close(writing)
        self.send_command(process, "collect")

    def test_a_bad_path(self):
        self.assert_fails(["run", "--log", self.directory / "no/gc.log", LEAK], "No such file")
        process = self.start_leak(env={"TINE_LOG": str(self.directory)}, stderr=subprocess.PIPE)
        self.assertRegex(process.stderr.readline(), "cannot open the log .*Is a directory")
