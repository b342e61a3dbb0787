"""Running the command from a test."""
import json
import os
import signal
import sqlite3
import subprocess
import tempfile
import time
import unittest
from contextlib import closing, suppress
from pathlib import Path

from harness import BUILD
from harness.recordings import record_steps

TINE = str(BUILD / "tine")
GROW = str(BUILD / "tests/trend/grow")
# In huge pages, a short series is a few noisy stairs, on which the verdict may be too-short.
ON_TINE = [TINE, "run", "--no-huge-pages", str(BUILD / "tests/trend/grow_collected")]
STEPPED_CLOCK = str(BUILD / "tests/trend/libstepped_clock.so")
STEP_COUNT = 128  # PACING_STOP_COUNT
MIB = 1 << 20
HOUR = 3600


def tine(*arguments, data=None, **keywords):
    done = subprocess.run([TINE, *map(str, arguments)], capture_output=True, timeout=120,
                          input=data.encode() if isinstance(data, str) else data, **keywords)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def table(size_mib, hours, step=120):
    """A CSV of a function from hours to MiB."""
    return "seconds,rss_mib\n" + "".join(
        f"{at},{size_mib(at / HOUR):.4f}\n" for at in range(0, int(hours * HOUR), step))


def query(path, sql):
    """The rows, or none while the recording has no tables yet."""
    try:
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
            return database.execute(sql).fetchall()
    except sqlite3.OperationalError:
        return []


def is_stopped(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("T")


class Case(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def trend(self, source, *options):
        """The report on a file, or on text or bytes."""
        is_file = isinstance(source, Path)
        done = tine("trend", "--json", source if is_file else "-", *options,
                    data=None if is_file else source)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return json.loads(done.stdout)

    def assert_fails(self, done, *words):
        self.assertIn(done.returncode, (1, 2), done.stdout)
        for word in words:
            self.assertIn(word, done.stderr)

    def assert_near(self, value, expected, tolerance=0.02):
        self.assertAlmostEqual(value, expected, delta=abs(expected) * tolerance)

    def start(self, *command, **keywords):
        process = subprocess.Popen(list(map(str, command)), **keywords)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def create_recording_path(self):
        return self.directory / f"{len(list(self.directory.iterdir()))}.tine"

    def record(self, *command):
        path = self.create_recording_path()
        done = tine("watch", "-o", path, "-i", "10ms", "--", *command)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return path

    def record_stepped(self, *command, worker_count=0, step_count=STEP_COUNT - 1, interval_s=1):
        """Alternates samples with the steps of a fixture, so that load cannot change the series."""
        pid = self.start(*command, start_new_session=True).pid

        def list_stopped():
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            stopped = [int(one) for one in (children if worker_count else [pid]) if is_stopped(one)]
            return stopped if len(stopped) == max(1, worker_count) else None

        def take_step(_):
            for stopped_pid in list_stopped():
                os.kill(stopped_pid, signal.SIGCONT)
            self.wait_until(list_stopped, poll_interval_s=0.001)

        self.wait_until(list_stopped)
        path = self.create_recording_path()
        record_steps(pid, path, take_step, step_count, interval_s, STEPPED_CLOCK)
        return path

    def wait_until(self, condition, poll_interval_s=0.02):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            self.assertLess(time.monotonic(), deadline, "timed out")
            time.sleep(poll_interval_s)
        return result
