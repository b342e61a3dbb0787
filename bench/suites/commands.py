"""Every subcommand, small, at the default size and at ten times that, beside its peer."""
import contextlib
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import Failure, Options, Result, Row, get_build_path
from harness.measure import Configuration, compare, set_ratios
from harness.simulated_series import MIB
from suites.inspect import NEEDLE, start_process_tree, expect_substring, gdb, tine
from suites.trend import START, simulate_leak, write_recording

SCALE = 10


@dataclass(frozen=True)
class Job:
    arguments: Sequence[str]  # After "tine".
    expected: str  # Somewhere in the output, of the peer too.
    peer: Configuration | None = None


Jobs = Generator[dict[str, Job], None, None]  # Yields once, and cleans up when it is closed.
# What there is more of: its default number, and what sets up that many and gives the jobs on them.
DIMENSIONS: dict[str, tuple[int, Callable[[int, Path], Jobs]]] = {}


def dimension(name: str, default_count: int) -> Callable[[Callable[[int, Path], Jobs]], None]:
    return lambda set_up: DIMENSIONS.update({name: (default_count, set_up)})


@contextlib.contextmanager
def start_program(*command: str) -> Iterator[str]:
    """Gives the pid of a program once it has printed a line."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if not process.stdout or not process.stdout.readline():
            raise Failure(f"{' '.join(command)} could not start")
        yield str(process.pid)


def start_fixture(resource_kind: str, count: int) -> contextlib.AbstractContextManager[str]:
    return start_program(get_build_path("bench/commands/command-fixture"), resource_kind,
                         str(count))


def process_jobs(pid: str) -> dict[str, Job]:
    return {"ps": Job(["ps", pid], pid, Configuration("ps", ["ps", "-o", "pid,pss,uss", pid])),
            "map": Job(["map", pid], "stack", Configuration("pmap -X", ["pmap", "-X", pid])),
            "where": Job(["where", pid, "main"], "0x", gdb(pid, "info address main")),
            "find": Job(["find", pid, NEEDLE], "match"),
            "metrics": Job(["metrics", pid], "tine_process_private_bytes")}


@dimension("processes", 200)
def processes(count: int, directory: Path) -> Jobs:
    with start_process_tree(8, count, 1) as (pid, _):
        columns = ["-C", "process_tree", "-o", "pid,pss,uss,comm"]
        yield {"ps": Job(["ps", "process_tree"], pid, Configuration("ps", ["ps", *columns])),
               "ps --tree": Job(["ps", "--tree", "process_tree"], pid,
                                Configuration("ps", ["ps", "--forest", *columns])),
               "top": Job(["top", "--once", pid], f" {count + 1} "),
               "workers --why": Job(["workers", "--why", pid], "Cause"),
               "metrics": Job(["metrics", pid], f"}} {count + 1}\n"),
               "watch": Job(["watch", pid, "-i", "0.1", "-d", "1"], f" {count + 1} ")}


@dimension("mappings", 6000)
def mappings(count: int, directory: Path) -> Jobs:
    with start_fixture("mappings", count) as pid:
        yield process_jobs(pid)


@dimension("threads", 500)
def threads(count: int, directory: Path) -> Jobs:
    with start_fixture("threads", count) as pid:
        yield {name: job for name, job in process_jobs(pid).items() if name != "where"}


@dimension("resident-mib", 400)
def resident(size_mib: int, directory: Path) -> Jobs:
    with start_process_tree(size_mib, 4, 1) as (pid, _):
        yield {**process_jobs(pid), "workers --why": Job(["workers", "--why", pid], "Cause")}


@dimension("malloc-chunks", 400_000)
def malloc_chunks(count: int, directory: Path) -> Jobs:
    with start_fixture("malloc-chunks", count) as pid:
        yield {"malloc": Job(["malloc", pid], "in use")}


@dimension("zeros-mib", 100)
def zeros(size_mib: int, directory: Path) -> Jobs:
    """A match starts at every byte."""
    with start_fixture("zeros", size_mib) as pid:
        yield {"find": Job(["find", pid, "--hex", "00" * 8], "matches")}


def compile_waiter(directory: Path, *inputs: str) -> str:
    """A program that prints a line and waits for its input to end."""
    source = '#include <stdio.h>\nint main(void) { puts(""); fflush(stdout); getchar(); }\n'
    subprocess.run(["cc", "-o", "waiter", "-Wl,--no-as-needed,-z,noexecstack", *inputs, "-xc", "-"],
                   input=source, text=True, cwd=directory, check=True)
    return str(directory / "waiter")


@dimension("symbols", 50_000)
def symbols(count: int, directory: Path) -> Jobs:
    (directory / "symbols.s").write_text(".data\n" + "".join(
        f".globl name_{n}\nname_{n}: .quad 0\n.size name_{n}, 8\n" for n in range(count)))
    program = compile_waiter(directory, "symbols.s")
    with start_program(program) as pid:
        yield {"where": process_jobs(pid)["where"],
               "map FILE": Job(["map", program], "name_",
                               Configuration("nm", ["nm", "--size-sort", program])),
               "run": Job(["run", program], "\n", Configuration("env", ["env", program]))}


@dimension("libraries", 100)
def libraries(count: int, directory: Path) -> Jobs:
    subprocess.run(["cc", "-shared", "-o", "first.so", "-xc", "-"], input=b"int variable = 1;",
                   cwd=directory, check=True)
    copies = [str(shutil.copy(directory / "first.so", directory / f"{n}.so")) for n in range(count)]
    with start_program(compile_waiter(directory, *copies)) as pid:
        yield {name: job for name, job in process_jobs(pid).items() if name != "ps"}


@dimension("events", 100)
def events(count: int, directory: Path) -> Jobs:
    with start_fixture("events", count) as pid:
        yield {"stat --json": Job(["stat", "--json", pid], "Pause"),
               "stat --trace": Job(["stat", pid, "--trace", str(directory / "trace")], "Pause")}


def heap(resource_kind: str, count: int, directory: Path) -> Jobs:
    dump = str(directory / "heap.dump")
    with start_fixture(resource_kind, count) as pid:
        subprocess.run([get_build_path("tine"), "dump", pid, dump], check=True,
                       stdout=subprocess.DEVNULL)
        jobs = {"dump": Job(["dump", pid, dump], "Wrote"),
                "heap": Job(["heap", dump], "reachable"),
                "heap DUMP DUMP": Job(["heap", dump, dump], "changed by 0 B")}
        if resource_kind == "objects":
            jobs["heap --path"] = Job(["heap", dump, "--path", "untyped"], "kept")
            jobs["heap --export"] = Job(["heap", dump, "--export", f"{dump}.json"], "Wrote")
        yield jobs


for kind, number in ("objects", 10**6), ("large-objects", 2000), ("types", 2000), ("roots", 20_000):
    dimension(kind, number)(partial(heap, kind))


def time_series_jobs(path: Path) -> dict[str, Job]:
    return {"trend": Job(["trend", str(path)], "leak: "),
            "report": Job(["report", str(path), "-o", "-"], "<noscript><p>leak: "),
            "metrics": Job(["metrics", str(path)], 'verdict="leak"} 1')}


def dated_rows(count: int, directory: Path, spelling: str) -> Jobs:
    (directory / "rows.csv").write_text("Time,app\n" + "".join(
        f"{time.strftime(spelling, time.gmtime(at))},{size / MIB:.1f} MiB\n"
        for at, size in simulate_leak(count)))
    yield time_series_jobs(directory / "rows.csv")


dimension("csv-rows", 60_000)(partial(dated_rows, spelling="%F %T"))
dimension("csv-rows-us-dates", 60_000)(partial(dated_rows, spelling="%m/%d/%Y %I:%M:%S %p"))


@dimension("csv-columns", 20)
def columns(count: int, directory: Path) -> Jobs:
    series = [simulate_leak(1000, seed) for seed in range(count)]
    lines = [["time", *(f"pod-{n}" for n in range(count))],
             *([str(row[0][0]), *(str(size) for _, size in row)] for row in zip(*series))]
    (directory / "columns.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    yield time_series_jobs(directory / "columns.csv")


@dimension("prometheus-samples", 100_000)
def prometheus(count: int, directory: Path) -> Jobs:
    series = [{"metric": {"pod": str(seed)},
               "values": [[at, str(size)] for at, size in simulate_leak(count // 10, seed)]}
              for seed in range(10)]
    (directory / "range.json").write_text(json.dumps({"data": {"result": series}}))
    yield {"trend": time_series_jobs(directory / "range.json")["trend"]}


@dimension("recorded-samples", 300_000)
def recording(count: int, directory: Path) -> Jobs:
    write_recording(directory / "app.tine", [size for _, size in simulate_leak(count // 5)], 4)
    yield time_series_jobs(directory / "app.tine")


@dimension("compared-samples", 300_000)
def compared_recordings(count: int, directory: Path) -> Jobs:
    paths = [directory / "before.tine", directory / "after.tine"]
    for divisor, path in enumerate(paths, 1):
        write_recording(path, [size // divisor for _, size in simulate_leak(count // 5)], 4)
    yield {"compare": Job(["compare", *map(str, paths)], "better")}


@dimension("logged-requests", 200_000)
def access_log(count: int, directory: Path) -> Jobs:
    """Ten requests a second, to 50 endpoints."""
    samples = [(START + index, (100 + 80 * (index % 100 == 50)) * MIB)
               for index in range(count // 10)]
    (directory / "rss.csv").write_text(
        "time,rss_bytes\n" + "".join(f"{at},{size}\n" for at, size in samples))
    with (directory / "access.log").open("w") as log:
        for at, size in samples:
            paths = [f"/page{(7 * at + n) % 49}/{at}" for n in range(9)]
            timestamp = time.strftime("%d/%b/%Y:%T +0000", time.gmtime(at))
            log.writelines(f'::1 - - [{timestamp}] "GET {path} HTTP/1.1" 200 2 "-" "curl/8"\n'
                           for path in [*paths, "/export" if size > 100 * MIB else "/page0/1"])
    yield {"trend": Job(["trend", str(directory / "rss.csv"), "--access-log",
                         str(directory / "access.log")], "coincides with GET /export")}


def timed_lines(count: int, directory: Path, template: str) -> Jobs:
    with (directory / "samples.log").open("w") as log:
        log.writelines(template.format(time.strftime("%FT%TZ", time.gmtime(at)), size >> 10)
                       for at, size in simulate_leak(count))
    yield {"trend": time_series_jobs(directory / "samples.log")["trend"]}


for format_name, line_template in {
        "json-lines": '{{"time":"{}","level":"info","pid":12,"rss_kb":{}}}\n',
        "logfmt-lines": "time={} level=info pid=12 rss_kb={}\n",
        "kubectl-blocks": "{}\nNAME CPU(cores) MEMORY(bytes)\nweb 45m {}Ki\n"}.items():
    dimension(format_name, 60_000)(partial(timed_lines, template=line_template))


def sweep(name: str, count: int, runs: int) -> list[Row]:
    rows: list[Row] = []
    with (tempfile.TemporaryDirectory() as directory,
          contextlib.closing(DIMENSIONS[name][1](count, Path(directory))) as set_up):
        for command, job in next(set_up).items():
            configurations = [tine(*job.arguments), *([job.peer] if job.peer else [])]
            ours, *peers = compare(f"{name}: {command}", configurations, runs,
                                   expect_substring(job.expected))
            for peer in peers:
                set_ratios(ours, peer)
            rows += [{**row, "count": count} for row in (ours, *peers)]
    return rows


def run(options: Options) -> Result:
    result = Result(notes=["growth: CPU time over that at the default size."])
    for name, (default_count, _) in DIMENSIONS.items():
        if not options.is_selected(name):
            continue
        counts = [max(1, default_count // 100), default_count,
                  *([] if options.quick else [default_count * SCALE])]
        rows = [sweep(name, count, options.get_run_count(3)) for count in counts]
        for before, after in [] if options.quick else zip(rows[1], rows[2]):
            after["growth_ratio"] = growth = round(after["cpu_s"] / before["cpu_s"], 1)
            rss_growth = after["peak_rss_bytes"] / before["peak_rss_bytes"]
            if after["system"] == "tine" and max(growth, rss_growth) > 1.5 * SCALE:
                result.notes.append(f"{after['workload']}: {growth:.0f}x the time and "
                                    f"{rss_growth:.0f}x the memory")
        result.rows += [row for sizes in zip(*rows) for row in sizes]
    return result
