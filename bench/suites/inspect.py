"""The inspector against ps, smem, pmap and gdb."""
import contextlib
import itertools
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator

from harness import ROOT, Failure, Options, Result, Row, get_build_path
from harness.measure import Check, Configuration, Metrics, add_ratios, compare
from harness.workloads import build_c_probe

NEEDLE = "needle in the heap"
WORKERS = 200
SERVERS: dict[str, tuple[list[str], str]] = {"puma": ([], "booted in"),
                                             "gunicorn": (["wsgi"], "Booting worker")}


@contextlib.contextmanager
def start_process_tree(*arguments: int) -> Iterator[tuple[str, int]]:
    """Runs probes/process_tree.c, and gives its pid and the address of its block."""
    with subprocess.Popen([*build_c_probe("process_tree"), *map(str, arguments)], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        address = process.stdout.readline()
        if not address:
            raise Failure("probes/process_tree.c could not start")
        yield str(process.pid), int(address, 16)


@contextlib.contextmanager
def start_server(name: str) -> Iterator[None]:
    """Runs a real server, with about 130 MiB preloaded, until all its workers are idle."""
    options, boot_message = SERVERS[name]
    with tempfile.TemporaryDirectory() as directory, subprocess.Popen(
            [name, "--preload", f"--workers={WORKERS}", f"--bind=unix://{directory}/socket",
             *options],
            cwd=ROOT / "tests/inspect/apps", env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            assert process.stdout
            booted = (line for line in process.stdout if boot_message in line)
            if len(list(itertools.islice(booted, WORKERS))) < WORKERS:
                raise Failure(f"{name} could not start its workers")
            time.sleep(0.5)
            yield
        finally:
            process.terminate()
            process.communicate()


def expect_substring(text: str, times: int = 1) -> Check:
    def check(output: str) -> Metrics:
        if output.count(text) < times:
            raise Failure(f"printed {text!r} fewer than {times} times")
        return {}
    return check


def tine(*arguments: str, system: str = "tine") -> Configuration:
    return Configuration(system, [get_build_path("tine"), *arguments])


def gdb(pid: str, command: str) -> Configuration:
    return Configuration("gdb", ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off",
                                 "-p", pid, "-ex", command])


def list_workers(workload: str, name: str, runs: int) -> list[Row]:
    return compare(workload, [Configuration("ps", ["ps", "-C", name, "-o", "pid,pss,uss,comm"]),
                              Configuration("smem",
                                            ["smem", "-P", f"^{name}$", "-c", "pid pss uss name"]),
                              tine("ps", name)], runs, expect_substring(name, WORKERS + 1))


def find(name: str, size_mib: int, runs: int) -> list[Row]:
    with start_process_tree(size_mib, 0, 0) as (pid, block):
        size = size_mib << 20
        # As bytes: for a string, gdb would call malloc in the target.
        pattern = ", ".join(map(str, NEEDLE.encode()))
        return compare(name, [gdb(pid, f"find /b {block}, +{size}, {pattern}"),
                              tine("find", pid, NEEDLE)],
                       runs, expect_substring(hex(block + size - len(NEEDLE) - 1)))


def where(runs: int) -> list[Row]:
    with start_process_tree(1, 0, 0) as (pid, _):
        return compare("where", [gdb(pid, "info address needle"), tine("where", pid, "needle")],
                       runs, expect_substring("0x"))


def map_regions(runs: int) -> list[Row]:
    with start_process_tree(1024, 0, 0) as (pid, _):
        return compare("map", [Configuration("pmap", ["pmap", "-X", pid]), tine("map", pid)],
                       runs, expect_substring("libc"))


def reserved(command: list[str], runs: int) -> list[Row]:
    """The same command with and without a terabyte of untouched address space."""
    with (start_process_tree(64, 4, 1) as (plain, _),
          start_process_tree(64, 4, 1, 1024) as (reserving, _)):
        return compare(f"terabyte-{command[0]}",
                       [tine(command[0], plain, *command[1:], system="without"),
                        tine(command[0], reserving, *command[1:], system="with")], runs,
                       expect_substring("MiB"))


def run(options: Options) -> Result:
    runs = options.get_run_count(7)
    rows: list[Row] = []
    for name in SERVERS:
        if options.is_selected("ps", f"ps-{name}"):
            with start_server(name):
                rows += list_workers(f"ps-{name}", name, runs)
    for name, parent_mib in ("ps-c", 128), ("ps-c-small", 1):
        if options.is_selected("ps", name):
            with start_process_tree(parent_mib, WORKERS, 1):
                rows += list_workers(name, "process_tree", runs)
    for name, size_mib in ("find", 1024), ("find-small", 16):
        if options.is_selected(name):
            rows += find(name, size_mib, runs)
    if options.is_selected("where"):
        rows += where(runs)
    if options.is_selected("map"):
        rows += map_regions(runs)
    for command in ["ps"], ["map"], ["find", NEEDLE], ["workers", "--why"]:
        if options.is_selected("terabyte", f"terabyte-{command[0]}"):
            rows += reserved(command, runs)
    for peer in "ps", "gdb", "pmap", "without":
        add_ratios(rows, peer)
    wall_s = {(row["workload"], row["system"]): row["wall_s"] for row in rows}
    return Result(rows, [f"{workload}: tine is {seconds / wall_s[workload, 'tine']:.1f}x smem"
                         for (workload, system), seconds in wall_s.items() if system == "smem"])
