"""tine dump and --dump-on-oom."""
import os
import resource
import signal
import subprocess
from pathlib import Path

from observed import LEAK, Observed
from support import MIB, TINE, UNPRIVILEGED, read_state, run, wait_until


def count_context_switches(pid):
    return [line for line in Path(f"/proc/{pid}/status").read_text().split("\n") if "ctxt" in line]


def limit(kind, size_bytes):
    return lambda: resource.setrlimit(kind, (size_bytes, size_bytes))


class Dump(Observed):
    def test_a_waiting_process_answers_and_goes_on_waiting(self):
        for mode in "input", "sleep", "usleep", "pause", "blocking":
            with self.subTest(mode):
                process = self.start_leak(mode=mode)
                self.dump(process)
                self.assert_leak_found(self.dump(process))
                wait_until(lambda: read_state(process.pid) in "SZ")
                os.kill(process.pid, signal.SIGTERM)
                self.assertEqual(process.stdout.read(), "")

    def test_a_busy_process_of_another_user(self):
        process = self.start_leak("--verify", mode="churn", **UNPRIVILEGED)
        self.directory.chmod(0o700)
        self.assert_leak_found(self.dump(process))
        self.assertNotEqual(read_state(process.pid), "Z")

    def test_after_the_program_closes_every_descriptor(self):
        process = self.start_leak()
        self.send_command(process, "close")
        self.assert_leak_found(self.dump(process))

    def test_stat_and_dump_under_a_filter_that_kills_memfd_create(self):
        process = self.start_leak(mode="seccomp", **UNPRIVILEGED)
        self.assertIn("Seccomp:\t2", Path(f"/proc/{process.pid}/status").read_text())
        before = self.json("stat", process.pid, **UNPRIVILEGED)["full_collections"]
        self.send_command(process, "collect")
        after = self.json("stat", process.pid, **UNPRIVILEGED)["full_collections"]
        self.assertEqual(after, before + 1)
        self.assert_leak_found(self.dump(process, **UNPRIVILEGED))
        self.send_command(process, "close")  # The ring's file is created a second time.
        self.assert_leak_found(self.dump(process))
        self.send_command(process, "leak")

    def test_files_are_private_and_hold_contents_only_if_asked(self):
        process = self.start_leak()
        self.text("dump", process.pid, cwd=self.directory, umask=0)
        self.text("dump", process.pid, "--contents", cwd=self.directory, umask=0)
        files = [self.directory / f"tine-{process.pid}{suffix}.dump" for suffix in ("", "-2")]
        self.assertEqual([file.stat().st_mode & 0o777 for file in files], [0o600, 0o600])
        self.assertEqual([b"password-42" in file.read_bytes() for file in files], [False, True])

    def test_a_process_without_tine_is_sent_nothing(self):
        process = self.launch("sleep", "600")
        wait_until(lambda: Path(f"/proc/{process.pid}/wchan").read_text().endswith("nanosleep"))
        before = count_context_switches(process.pid)
        self.assert_fails(["dump", process.pid], "does not use tine", cwd=self.directory)
        self.assertEqual((count_context_switches(process.pid), os.listdir(self.directory)),
                         (before, []))

    def test_a_process_that_cannot_answer(self):
        stopped = self.start_leak()
        stopped.send_signal(signal.SIGSTOP)
        for process in stopped, self.start_leak(mode="spin"), self.start_leak(mode="own-signal"):
            self.assert_fails(["dump", process.pid, "--timeout", "0.3"], "cannot safely answer",
                              cwd=self.directory)
            self.assertNotEqual(read_state(process.pid), "Z")
            if process is not stopped:
                os.kill(process.pid, signal.SIGKILL)
        self.assertEqual(os.listdir(self.directory), [])
        stopped.send_signal(signal.SIGCONT)
        self.send_command(stopped, "leak")

    def test_a_failed_write_keeps_the_old_file_and_spares_the_process(self):
        process = self.start_leak()
        old = self.directory / "heap.dump"
        old.write_text("old")
        self.assert_fails(["dump", process.pid, "--contents", "-o", old], "File too large",
                          preexec_fn=limit(resource.RLIMIT_FSIZE, 10000))
        self.assertEqual((os.listdir(self.directory), old.read_text()), ([old.name], "old"))
        self.assert_fails(["dump", process.pid, "-o", self.directory], "not a regular file")
        self.assert_leak_found(self.dump(process))

    def test_the_command_is_killed(self):
        process = self.start_leak()
        for delay_s in 0.1, 0.16, 0.17:
            subprocess.run(["timeout", "-sKILL", str(delay_s), TINE, "dump", str(process.pid),
                            "--contents"], cwd=self.directory, capture_output=True)
            self.send_command(process, "collect")
        self.assertFalse(list(self.directory.glob(".*")))
        self.assert_leak_found(self.dump(process))

    def test_out_of_memory(self):
        dump = self.directory / "oom.dump"
        for flags, keywords in (["--max-heap", "16m"], {}), (
                [], {"preexec_fn": limit(resource.RLIMIT_AS, 80 * MIB)}):
            result = run("run", *flags, "--dump-on-oom", dump, LEAK, "exhaust", **keywords)
            self.assertEqual(result.returncode, 3)
            self.assertIn(f"dumped the heap to {dump}", result.stderr)
            root = self.json("heap", dump)["roots"][0]
            self.assertEqual(root["name"], "session_cache")
            self.assertGreater(root["retained_bytes"], 10 * MIB)
            self.assertEqual(dump.stat().st_mode & 0o777, 0o600)
            dump.unlink()

    def test_out_of_memory_and_of_disk(self):
        result = run("run", "--max-heap", "16m", "--dump-on-oom", self.directory / "oom.dump", LEAK,
                     "exhaust", preexec_fn=limit(resource.RLIMIT_FSIZE, 10000))
        self.assertEqual((result.returncode, os.listdir(self.directory)), (3, []))
        self.assertRegex(result.stderr, "cannot dump the heap to .*File too large")
        self.assert_fails(["run", "--dump-on-oom", self.directory / "no/oom.dump", LEAK], "No such")
