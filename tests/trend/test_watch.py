"""tine watch on real processes, and the verdicts on its recordings."""
import json
import os
import pty
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import unittest
from contextlib import closing, suppress
from pathlib import Path

from harness.recordings import record_steps
from support import GROW, MIB, ON_TINE, STEP_COUNT, STEPPED_CLOCK, TINE, Case, query, tine


class RealProcesses(Case):
    def classify_growth(self, behaviour):
        return self.trend(self.record_stepped(GROW, behaviour, "stepped"))

    def assert_found(self, found, verdict, where):
        self.assertEqual((found["verdict"], found["growth"][0]["where"]), (verdict, where), found)

    def test_a_leak(self):
        found = self.classify_growth("leak")
        self.assert_found(found, "leak", "malloc heap")
        self.assert_near(found["leak_bytes_per_hour"]["estimate"], 32 * MIB / STEP_COUNT * 3600)

    def test_a_cache_that_fills(self):
        self.assert_found(self.classify_growth("cache"), "warm-up", "malloc heap")

    def test_a_heap_that_fragments(self):
        self.assert_found(self.classify_growth("fragment"), "leak", "malloc heap")

    def test_a_leak_on_tine_is_in_live_objects(self):
        path = self.record_stepped(*ON_TINE, "leak", "stepped")
        self.assert_found(self.trend(path), "leak", "live objects")
        (live, collections), = query(
            path, "SELECT max(live_bytes), max(full_collections) FROM collector")
        self.assertTrue(25 * MIB < live < 50 * MIB, live)
        self.assertGreaterEqual(query(path, "SELECT sum(count) FROM pauses")[0][0], collections)

    def test_fragmentation_on_tine_is_told_from_live_objects(self):
        found = self.trend(self.record_stepped(*ON_TINE, "fragment", "stepped"))
        self.assertEqual(found["growth"][0]["where"], "fragmentation", found)

    def test_an_idle_process(self):
        idle = self.start(GROW, "idle", 100)
        self.wait_until(lambda: "(grow) S" in Path(f"/proc/{idle.pid}/stat").read_text())
        record_steps(idle.pid, self.directory / "idle", lambda _: None, 100, 1, STEPPED_CLOCK)
        self.assertEqual(self.trend(self.directory / "idle")["verdict"], "flat")

    def test_threads_grow_malloc_arenas(self):
        self.assert_found(self.classify_growth("threads"), "leak", "malloc arena")

    def test_workers_lose_sharing(self):
        for interval_s, verdict in (1, "too-short"), (600, "leak"):
            found = self.trend(self.record_stepped(GROW, "unshare", "stepped", 2, 64, step_count=96,
                                                   worker_count=2, interval_s=interval_s))
            workers = next(one for one in found["series"] if one["name"] == "grow (each worker)")
            self.assert_found(workers, verdict, "lost sharing")
            self.assertNotIn("leak", [finding["kind"] for finding in found["findings"]])

    def test_an_idle_master_does_not_decide(self):
        found = self.trend(self.record_stepped(GROW, "cache", "stepped", 3, worker_count=3),
                           "--limit", "200m")
        self.assertEqual([one["verdict"] for one in found["series"] if "main" in one["name"]],
                         ["flat"])
        self.assert_found(found, "warm-up", "malloc heap")
        self.assertEqual((found["name"], found["instances"]), ("all processes", 3))
        self.assert_near(found["current_bytes"], (16 + 3 * 16) * MIB, 0.05)

    def test_free_memory_that_workers_share_is_not_their_fragmentation(self):
        program = """import os, sys
blocks = [b"x" * size for _ in range(600) for size in (60000, 1000)][1::2]
is_parent = all(os.fork() for _ in range(int(sys.argv[1])))
if is_parent: print(flush=True)
sys.stdin.read()"""
        for worker_count in 0, 2:
            parent = self.start(sys.executable, "-c", program, worker_count,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            parent.stdout.readline()
            path = self.create_recording_path()
            record_steps(parent.pid, path, lambda _: None, 20, 10, STEPPED_CLOCK)
            found = self.trend(path)
            self.assertGreater(found["malloc"]["free_resident_bytes"], 30 * MIB)
            self.assertEqual("fragmentation" in [one["kind"] for one in found["findings"]],
                             worker_count == 0)

    def test_a_leak_shows_through_short_lived_workers(self):
        found = self.trend(self.record_stepped(GROW, "leak", "stepped", 2, worker_count=2,
                                               step_count=5 * STEP_COUNT // 2))
        self.assert_found(found, "leak", "malloc heap")
        workers = next(one for one in found["series"] if one["name"] == "grow (each worker)")
        self.assertEqual((workers["verdict"], workers["restarts"]), ("leak", 4))

    def test_replaced_workers_are_classified_across_their_lifetimes(self):
        path = self.record_stepped(GROW, "cache", "stepped", 2, worker_count=2,
                                   step_count=5 * STEP_COUNT // 2)
        workers = next(one for one in self.trend(path)["series"] if "worker" in one["name"])
        ended = query(path, "SELECT count(ended_s) FROM processes")[0][0]
        self.assertEqual((workers["verdict"], workers["restarts"]), ("warm-up", ended))
        self.assertEqual(ended, 4)


class Recording(Case):
    def setUp(self):
        super().setUp()
        self.path = self.directory / "app.tine"

    def samples(self, path=None):
        return len(query(path or self.path, "SELECT DISTINCT time_s FROM samples"))

    def test_the_time_after_the_last_walk_is_no_plateau(self):
        path = self.record("sleep", "0.05")
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript("DELETE FROM samples; DELETE FROM sharing; DELETE FROM regions;"
                                   "REPLACE INTO processes"
                                   " VALUES (1, 9, 8, 1, 1, 1000, 'worker', NULL, NULL)")
            database.executemany("INSERT INTO samples VALUES (?, 1, ?, 0, 0, 0, 0, 0)",
                                 [(2000 + at, 400 * MIB) for at in range(300)])
            database.executemany("INSERT INTO sharing VALUES (1, ?, ?, ?, ?, 0, 0)",
                                 [(2000 + at, 400 * MIB, (205 + at // 2) * MIB, (10 + at) * MIB)
                                  for at in range(0, 220, 20)])
        found = self.trend(path)
        self.assertEqual(found["verdict"], "leak")
        self.assert_near(found["current_bytes"], 309 * MIB)

    def test_shared_memory_is_counted_once(self):
        parent = self.start(GROW, "idle", 100, 4, 64)
        watch = self.start(TINE, "watch", parent.pid, "-i", "20ms", "-o", self.path, "--json",
                           stdout=subprocess.PIPE)
        self.wait_until(lambda: (sample := json.loads(watch.stdout.readline()))
                        and len(sample["processes"]) == 5 and not sample["total"]["partial"]
                        and all(one["shared_bytes"] > 60 * MIB for one in sample["processes"])
                        and 64 * MIB <= sample["total"]["pss_bytes"] < 70 * MIB)
        parent.kill()
        watch.communicate()
        self.assertEqual(watch.returncode, 0)
        self.assertEqual(query(self.path, "SELECT pid FROM processes WHERE is_main"),
                         [(parent.pid,)])
        self.assertEqual(query(self.path, """
            SELECT DISTINCT sum(regions.pss_bytes) = sharing.pss_bytes
            FROM regions JOIN sharing USING (process_id, time_s) GROUP BY process_id, time_s"""),
                         [(1,)])
        self.assertEqual([path.name for path in self.directory.iterdir()], ["app.tine"])

    def test_costly_reads_back_off(self):
        program = "import mmap; maps = [mmap.mmap(-1, 1) for _ in range(20000)]; print(); input()"
        large = self.start(sys.executable, "-uc", program, stdin=subprocess.PIPE,
                           stdout=subprocess.PIPE)
        large.stdout.readline()
        watch = self.start(TINE, "watch", large.pid, "-i", "5ms", "-o", self.path)
        self.wait_until(lambda: self.samples() > 100)
        watch.terminate()
        watch.wait()
        self.assertTrue(0 < len(query(self.path, "SELECT * FROM sharing")) < self.samples() / 4)

    def test_a_kill_loses_nothing_that_was_shown(self):
        idle = self.start(GROW, "idle", 100)
        watch = self.start(TINE, "watch", idle.pid, "-i", "2ms", "-o", self.path, "--json",
                           stdout=subprocess.PIPE)
        for _ in range(40):
            watch.stdout.readline()
        self.assertGreaterEqual(self.trend(self.path)["samples"], 39)
        watch.kill()
        displayed = 40 + len(watch.stdout.readlines())
        self.assertGreaterEqual(self.samples(), displayed)
        self.assertEqual(query(self.path, "PRAGMA integrity_check"), [("ok",)])

    def test_a_full_disk_loses_nothing_that_was_shown(self):
        idle = self.start(GROW, "idle", 100)
        done = tine("watch", idle.pid, "-i", "1ms", "-o", self.path, "--json",
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (90000, 90000)))
        self.assert_fails(done, "cannot write", str(self.path))
        self.assertEqual(self.samples(), done.stdout.count("\n"))
        self.assertGreater(self.trend(self.path)["samples"], 10)
        self.assertEqual(query(self.path, "PRAGMA integrity_check"), [("ok",)])

    def test_nothing_overwrites_a_recording(self):
        path = self.record(GROW, "idle", 0.3)
        before = path.read_bytes()
        for command in (("watch", "-o", path, "--", "touch", self.directory / "ran"),
                        ("report", path, "-o", path), ("metrics", os.getpid(), "-o", path)):
            self.assert_fails(tine(*command), "never overwritten")
        self.assertEqual((path.read_bytes(), (self.directory / "ran").exists()), (before, False))

    def test_a_reused_pid_is_a_new_process(self):
        namespace = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]
        choose = "echo 499 > /proc/sys/kernel/ns_last_pid"
        if subprocess.run([*namespace, "sh", "-c", choose], capture_output=True).returncode:
            self.skipTest("this machine does not let a test choose pids")
        script = f"for i in 1 2; do {choose}; sleep 1; done"
        subprocess.run([*namespace, TINE, "watch", "-i", "0.1", "-o", self.path, "--", "sh", "-c",
                        script], check=True)
        self.assertEqual(query(self.path, "SELECT name FROM processes WHERE pid = 500"),
                         [("sleep",)] * 2)

    def test_a_name_can_be_followed_across_restarts(self):
        program = shutil.copy(GROW, self.directory / f"app{os.getpid()}")
        first = self.start(program, "idle", 100)
        watch = self.start(TINE, "watch", program.name, "-f", "-i", "20ms", "-o", self.path)
        self.wait_until(self.samples)
        first.kill()
        first.wait()
        second = self.start(program, "idle", 100)
        self.wait_until(lambda: query(self.path, "SELECT pid FROM processes")
                        == [(first.pid,), (second.pid,)])
        watch.send_signal(signal.SIGINT)
        self.assertEqual((watch.wait(), self.trend(self.path)["restarts"]), (0, 1))

    def test_a_command_keeps_its_streams_status_and_signals(self):
        done = tine("watch", "-o", self.path, "--", "sh", "-c",
                    "cat; grep SigBlk /proc/self/status; exit 7", data="in\n")
        self.assertEqual((done.returncode, done.stdout), (7, f"in\nSigBlk:\t{0:016}\n"))
        self.path.unlink()
        watch = self.start(TINE, "watch", "-o", self.path, "--", GROW, "idle", 100)
        self.wait_until(self.samples)
        watch.terminate()
        self.assertEqual(watch.wait(), 128 + signal.SIGTERM)

    def test_the_duration_is_kept_whatever_the_interval(self):
        began_s = time.time()
        done = tine("watch", "--json", "-d", "0.3", "-i", "1h", "--", "sleep", "100")
        self.assertEqual(done.returncode, 0)
        self.assertGreater(json.loads(done.stdout.splitlines()[-1])["time_s"], began_s + 0.25)

    def test_it_stops_when_its_only_output_fails(self):
        target = self.start("sleep", 100)
        with open("/dev/full", "w") as full:
            done = subprocess.run([TINE, "watch", str(target.pid)], stdout=full, text=True,
                                  stderr=subprocess.PIPE, timeout=60)
        self.assert_fails(done, "cannot write the output")

    def test_dumps_and_traces_spare_a_recording_and_need_a_name(self):
        path = self.record("sleep", "0.05")
        before = path.read_bytes()
        target = self.start("sleep", 100)
        for command in ("dump", target.pid, "-o"), ("stat", target.pid, "--trace"), \
                       ("watch", target.pid, "-o"):
            self.assert_fails(tine(*command, path), "never overwritten")
            self.assert_fails(tine(*command, "-", cwd=self.directory), "standard output")
        self.assertEqual((path.read_bytes(), list(self.directory.iterdir())), (before, [path]))

    def test_bad_input_names_its_cause_and_leaves_no_file(self):
        for arguments, words in ((["no-such-process"], "no process"), ([], "PID or NAME"),
                                 (["--", "no-such-command"], "no-such-command"),
                                 ([os.getpid(), "-i", "0"], "not a duration"),
                                 ([os.getpid(), "-f"], "NAME")):
            self.assert_fails(tine("watch", "-o", self.path, *arguments), words)
        self.assertEqual(list(self.directory.iterdir()), [])

    def test_damaged_and_foreign_databases_are_refused(self):
        path = self.record(GROW, "idle", 0.3)
        self.path.write_bytes(path.read_bytes()[:9000])
        self.assert_fails(tine("trend", self.path), "malformed")
        for pragma, words in (("user_version = 99", "newer"), ("application_id = 1", "not a rec")):
            with closing(sqlite3.connect(path)) as database:
                database.execute(f"PRAGMA {pragma}")
            self.assert_fails(tine("trend", path), words)

    def test_the_terminal_view(self):
        program = shutil.copy(GROW, self.directory / "a\x1b[7mb")
        idle = self.start(program, "idle", 100)
        outer, inner = pty.openpty()
        self.addCleanup(os.close, outer)
        self.start(TINE, "watch", idle.pid, "-i", "20ms", "-d", "0.1", stdout=inner,
                   env={"TERM": "xterm"})
        os.close(inner)
        screen = b""
        with suppress(OSError):
            while chunk := os.read(outer, 4096):
                screen += chunk
        self.assertGreater(screen.count(b"PRIVATE"), 1)
        self.assertRegex(screen.decode(), rf"{idle.pid} +a\\x1b\[7mb ")


if __name__ == "__main__":
    unittest.main()
