"""What tine watch records, and how a recording survives locks, kills, deletion and damage."""
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import unittest
from contextlib import closing

from support import MIB, TINE, Case, query, tine

SPIKE_PROGRAM = "while input(): len(b'x' * (100 << 20)); print(flush=True)"


class Recording(Case):
    def setUp(self):
        super().setUp()
        self.path = self.directory / "app.tine"

    def count_samples(self):
        return len(query(self.path, "SELECT DISTINCT time_s FROM samples"))

    def start_watch(self, *arguments, **keywords):
        sample_count = self.count_samples()
        watch = self.start(TINE, "watch", "-i", "20ms", "-o", self.path, *arguments, **keywords)
        self.wait_until(lambda: self.count_samples() >= sample_count + 3)
        return watch

    def stop_watch(self, watch):
        watch.send_signal(signal.SIGINT)
        self.assertEqual(watch.wait(60), 0)

    def test_a_peak_between_samples_is_recorded_and_not_reset(self):
        target = self.start(sys.executable, "-c", SPIKE_PROGRAM, stdin=subprocess.PIPE,
                            stdout=subprocess.PIPE, text=True)
        watch = self.start_watch(target.pid)
        watch.send_signal(signal.SIGSTOP)
        os.waitpid(watch.pid, os.WUNTRACED)
        print("spike", file=target.stdin, flush=True)
        target.stdout.readline()
        watch.send_signal(signal.SIGCONT)
        self.wait_until(lambda: query(self.path, "SELECT * FROM peaks WHERE peak_rss_bytes > 1e8"))
        self.stop_watch(watch)
        self.assertLess(query(self.path, "SELECT max(rss_bytes) FROM samples")[0][0], 50 * MIB)
        with open(f"/proc/{target.pid}/status") as status:
            peak_kib, = (int(line.split()[1]) for line in status if line.startswith("VmHWM"))
        self.assertGreater(peak_kib << 10, 100 * MIB)

    def test_it_is_private_and_holds_arguments_only_on_request(self):
        command = "--", "sh", "-c", "sh -c 'sleep 0.2; :' --token=hunter2; :"
        tine("watch", "-i", "20ms", "-o", self.path, *command, umask=0,
             env={**os.environ, "PASSWORD": "hunter2"})
        self.assertEqual(self.path.stat().st_mode & 0o777, 0o600)
        self.assertGreater(self.count_samples(), 0)
        self.assertNotIn(b"hunter2", self.path.read_bytes())
        self.path.unlink()
        tine("watch", "-i", "20ms", "-o", self.path, "--record-arguments", *command)
        self.assertTrue(query(self.path, "SELECT * FROM processes WHERE command LIKE '%hunter2%'"))

    def test_no_sample_is_lost_while_the_database_is_locked(self):
        watch = self.start_watch(self.start("sleep", 100).pid, "--json", stdout=subprocess.PIPE)
        with closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE")
            database.execute("CREATE INDEX by_process ON samples (process_id)")
            shown_count = self.count_samples() + 10
            for _ in range(shown_count):
                self.assertTrue(watch.stdout.readline())
            watch.send_signal(signal.SIGINT)
            database.execute("COMMIT")
        shown_count += len(watch.stdout.readlines())
        self.assertEqual((watch.wait(), self.count_samples()), (0, shown_count))

    def test_appending_after_a_kill_continues_each_process(self):
        survivor, exiting = self.start("sleep", 100), self.start("sleep", 100)
        watch = self.start_watch(survivor.pid, exiting.pid, "--append")
        self.assert_fails(tine("watch", survivor.pid, "-ao", self.path), "another 'tine watch'")
        for process in watch, exiting:
            process.kill()
            process.wait()
        before = query(self.path, "SELECT * FROM samples")
        self.assert_fails(tine("watch", survivor.pid, "-o", self.path), "--append")
        self.stop_watch(self.start_watch(survivor.pid, "--append"))
        self.assertEqual(query(self.path, "SELECT * FROM samples")[:len(before)], before)
        self.assertCountEqual(query(self.path, "SELECT pid, ended_s IS NULL FROM processes"),
                              [(survivor.pid, 1), (exiting.pid, 0)])
        self.assertEqual(list(self.directory.iterdir()), [self.path])

    def test_appended_samples_follow_a_recording_from_the_future(self):
        path = self.record("sleep", "0.05")
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("UPDATE samples SET time_s = time_s + 1000")
        tine("watch", "-ao", path, "-i", "10ms", "--", "sleep", "0.05")
        (last_s,), = query(path, "SELECT max(time_s) FROM samples WHERE process_id = 1")
        (first_s,), = query(path, "SELECT min(time_s) FROM samples WHERE process_id = 2")
        self.assertGreater(first_s, last_s)

    def test_appending_leaves_other_files_unchanged(self):
        foreign = self.directory / "foreign.db"
        with closing(sqlite3.connect(foreign)) as database:
            database.execute("CREATE TABLE users (name)")
        self.path.write_text("notes\n" * 100)
        for path, words in (foreign, "not a recording"), (self.path, "not a database"):
            before = path.read_bytes()
            self.assert_fails(tine("watch", os.getpid(), "-ao", path), words)
            self.assertEqual(path.read_bytes(), before)

    def test_a_deleted_file_is_reported(self):
        watch = self.start_watch(self.start("sleep", 100).pid, stderr=subprocess.PIPE, text=True)
        self.path.unlink()
        self.assertIn("was deleted", watch.communicate(timeout=60)[1])
        self.assertEqual((watch.returncode, list(self.directory.iterdir())), (1, []))

    def test_damage_to_any_table_is_an_error(self):
        path = self.record("sleep", "0.1")
        (page_bytes,), = query(path, "PRAGMA page_size")
        tables = query(path, "SELECT name, rootpage FROM sqlite_schema WHERE type = 'table'")
        self.assertGreaterEqual(len(tables), 10)
        for name, page_number in tables:
            contents = bytearray(path.read_bytes())
            contents[(page_number - 1) * page_bytes] = 0xff
            self.path.write_bytes(contents)
            self.assert_fails(tine("trend", self.path), "is damaged")
            shutil.copy(path, self.path)
            with closing(sqlite3.connect(self.path)) as database:
                database.execute(f"DROP TABLE {name}")
            self.assert_fails(tine("trend", self.path), "is damaged", name)
        self.assert_fails(tine("watch", os.getpid(), "-ao", self.path), "is damaged")

    def test_independent_processes_are_followed_as_one_service(self):
        program = shutil.copy(shutil.which("sleep"), self.directory / f"job{os.getpid()}")
        first, second = self.start(program, 100), self.start(program, 100)
        watch = self.start_watch(program.name, "--follow")
        first.kill()
        first.wait()
        third = self.start(program, 100)
        expected = {(first.pid, 0), (second.pid, 1), (third.pid, 1)}
        self.wait_until(lambda: expected == set(
            query(self.path, "SELECT pid, ended_s IS NULL FROM processes WHERE is_main")))
        self.stop_watch(watch)


if __name__ == "__main__":
    unittest.main()
