"""Runs self-checking programs on the collector, with random settings, in hostile surroundings.

Each trial follows from its number (see trials.py). A failure prints the command that repeats it.
"""
import argparse
import collections
import concurrent.futures
import contextlib
import itertools
import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from trials import plan

# libgc's interface has no way to report that the collector or a thread could not start, and the
# heap checker cannot work without memory of its own.
REFUSALS = ("cannot map memory for the heap", "while attaching a thread",
            "the checker's own tables")


@contextlib.contextmanager
def memory_cgroup(limit_mib, name):
    """Gives the words that start a command in a new group beneath our own, if one can be made."""
    for line in Path("/proc/self/cgroup").read_text().splitlines() if limit_mib else []:
        _, controllers, path = line.split(":", 2)
        if controllers not in ("memory", ""):
            continue
        directory = Path(f"/sys/fs/cgroup/{controllers}{path}/{name}")
        limit = directory / ("memory.limit_in_bytes" if controllers else "memory.max")
        if not (directory.parent / limit.name).exists() or not os.access(directory.parent, os.W_OK):
            continue
        directory.mkdir()
        try:
            if limit.exists():
                limit.write_text(str(limit_mib << 20))
                yield ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(directory / "cgroup.procs")]
                return
        finally:
            while (directory / "cgroup.procs").read_text():
                time.sleep(0.01)
            directory.rmdir()
    yield None


def collect_backtraces(group):
    members = subprocess.run(["pgrep", "-g", str(group)], capture_output=True, text=True).stdout
    return "".join(
        subprocess.run(["gdb", "-q", "-batch", "-p", pid, "-ex", "thread apply all bt 14"],
                       capture_output=True, text=True).stdout
        for pid in (members.split() if shutil.which("gdb") else []))


def execute(words, timeout_s):
    """Returns what went wrong, or None."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(words, stdout=output, stderr=output, start_new_session=True)
        try:
            problem = process.wait(timeout_s) and f"it ended with status {process.returncode}"
        except subprocess.TimeoutExpired:
            problem = f"it hung\n{collect_backtraces(process.pid)}"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(0)
        return f"{problem}\n{output.read()}" if problem else None


def run(number, options):
    name, trial = plan(number, options.size)
    variables = {"LD_PRELOAD": options.build / "tests/torture/libhazards.so", **trial.variables}
    words = ["env", *(f"{key}={value}" for key, value in variables.items()),
             str(options.build / trial.command[0]), *map(str, trial.command[1:])]
    with memory_cgroup(trial.memory_limit_mib, f"tine-torture-{os.getpid()}-{number}") as prefix:
        if trial.memory_limit_mib and not prefix:
            return f"{name} (skipped: cannot make a cgroup)", False
        problem = execute((prefix or []) + words, options.timeout)
    starved = "TORTURE_FAULT" in variables or "TORTURE_ADDRESS_SPACE_MIB" in variables
    if problem and starved and any(text in problem for text in REFUSALS):
        return f"{name} (gave up with a message)", False
    if problem:
        again = [sys.argv[0], str(options.build), f"--size={options.size}", f"--first={number}"]
        print(f"Trial {number} ({name}) failed: {problem}\nIt ran: {shlex.join(words)}\n"
              f"To replay: python3 {shlex.join(again)} --trials=1\n", flush=True)
    return name, bool(problem)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda path: Path(path).resolve())
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--trials", type=int, help="stop after this many")
    parser.add_argument("--first", type=int, default=random.randrange(1 << 30),
                        help="the first trial's number, which is its seed")
    parser.add_argument("--size", type=float, default=1, help="scales each trial's work")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each trial")
    options = parser.parse_args()
    print(f"Starting from trial {options.first}", flush=True)
    end = time.monotonic() + 60 * options.minutes
    numbers = itertools.islice(itertools.count(options.first), options.trials)

    def work(_):
        return [run(number, options)
                for number in itertools.takewhile(lambda _: time.monotonic() < end, numbers)]

    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        try:
            results = sum(pool.map(work, range(options.jobs)), [])
        finally:
            end = 0
    for name, count in sorted(collections.Counter(name for name, _ in results).items()):
        print(f"{count:6} {name}")
    failures = sum(failed for _, failed in results)
    print(f"{len(results)} trials, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
