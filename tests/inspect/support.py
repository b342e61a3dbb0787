"""Builds and starts the processes that the tests inspect, and runs tine on them."""
import atexit
import contextlib
import ctypes
import fcntl
import json
import os
import platform
import pty
import re
import shutil
import signal
import struct
import subprocess
import tempfile
import termios
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["TINE_BUILD_DIR"]).resolve()
PREFORK_SOURCE = HERE.parents[1] / "bench/probes/process_tree.c"
KIB, MIB = 1 << 10, 1 << 20
KERNEL = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
IS_ROOT = os.geteuid() == 0
# Keywords for subprocess that leave a process without privileges.
UNPRIVILEGED = {"user": 65534, "group": 65534, "extra_groups": []} if IS_ROOT else {}

# Everything is copied here, where an unprivileged user can reach it.
WORK = Path(tempfile.mkdtemp(prefix="tine-inspect-"))
WORK.chmod(0o755)
atexit.register(shutil.rmtree, WORK)
TINE = shutil.copy(BUILD / "tine", WORK)

# Orphans come to this process, so that no test sees the zombies of another.
PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def capture_output(*command):
    return subprocess.check_output([str(word) for word in command], text=True)


def build(source, name, *flags):
    if not (WORK / name).exists():
        capture_output("cc", "-D_GNU_SOURCE", "-pthread", HERE / "fixtures" / source,
                       "-o", WORK / name, *flags)
    return WORK / name


def build_prefork_program():
    """Static and with a name of its own, so that it shares nothing with any other process."""
    return build(PREFORK_SOURCE, f"prefork{os.getpid()}", "-O2", "-static")


def run(*arguments, **keywords):
    return subprocess.run([TINE, *map(str, arguments)], capture_output=True, text=True, **keywords)


def run_on_terminal(columns, *arguments, **environment):
    leader, follower = pty.openpty()
    fcntl.ioctl(follower, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    displayed = b""
    with subprocess.Popen([TINE, *map(str, arguments)], stdout=follower,
                          env={"TERM": "xterm", **environment}), open(leader, "rb", 0) as screen:
        os.close(follower)
        try:
            while True:
                displayed += screen.read(4096)
        except OSError:  # How a terminal says that the program has closed it.
            return displayed.decode()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def read_kernel_counters(pid, file="smaps_rollup"):
    lines = Path(f"/proc/{pid}/{file}").read_bytes().decode(errors="replace").split("\n")
    counters = {line.split(":")[0]: int(line.split()[1]) * KIB
                for line in lines if line.endswith(" kB")}
    counters["Uss"] = counters.get("Private_Clean", 0) + counters.get("Private_Dirty", 0)
    return counters


def list_children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def read_state(pid):
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0].decode()


def wait_until_idle(pid):
    wait_until(lambda: all(read_state(member) in "SZ" for member in [pid, *list_children(pid)]))


def stop(process):
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-process.pid, 0)


class Case(unittest.TestCase):
    def launch(self, *command, **keywords):
        process = subprocess.Popen([str(word) for word in command], text=True,
                                   start_new_session=True, **keywords)
        self.addCleanup(stop, process)
        return process

    def start(self, *command, **keywords):
        """Starts a fixture, and keeps the words of its first line."""
        process = self.launch(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **keywords)
        process.words = process.stdout.readline().split()
        self.assertTrue(process.words, "the fixture did not start")
        wait_until_idle(process.pid)
        return process

    def start_process_tree(self, *sizes, **keywords):
        return self.start(build_prefork_program(), *sizes, **keywords)

    def start_regions(self, *files, **keywords):
        process = self.start(build("regions.c", "regions"), *files, **keywords)
        process.addresses = dict(zip(process.words[::2], process.words[1::2]))
        return process

    def send_command(self, prefork, command):
        print(command, file=prefork.stdin, flush=True)
        self.assertEqual(prefork.stdout.readline(), "done\n")
        wait_until_idle(prefork.pid)

    def text(self, *arguments, **keywords):
        result = run(*arguments, **keywords)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def json(self, *arguments, **keywords):
        return json.loads(self.text(*arguments, "--json", **keywords))

    def assert_near(self, size_bytes, mib, tolerance_bytes=2 * MIB):
        self.assertAlmostEqual(size_bytes, mib * MIB, delta=tolerance_bytes)

    def assert_fails(self, arguments, message, status=1, **keywords):
        result = run(*arguments, **keywords)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertRegex(result.stderr, message)
        return result
