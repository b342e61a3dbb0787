"""Runs and times commands. A run counts only if it succeeds and its output passes the check."""
import os
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from harness import Failure, Row

# The limit on a program's peak RSS, relative to its peak RSS on libgc.
RSS_LIMIT_FACTOR = 1.1
RSS_LIMIT_SLACK_MIB = 8

Metrics = dict[str, float]
# Takes a run's stdout, raises Failure if it is wrong, and returns any metrics that it holds.
# Those replace the measured ones, so a program may report times that leave out its warm-up.
Check = Callable[[str], Metrics]


@dataclass(frozen=True)
class Configuration:
    system: str
    command: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)


def expect(expected: str) -> Check:
    """A check that requires exactly this output."""
    def check(output: str) -> Metrics:
        if output != expected:
            raise Failure(f"printed {output[:200]!r}, not {expected[:200]!r}")
        return {}
    return check


def get_children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(configuration: Configuration, check: Check) -> Metrics:
    """Runs the command once, until it has ended and its stdout is closed."""
    # A process's peak RSS starts from that of whatever forked it, even after exec. GNU time is
    # small enough to hide nothing, which Python is not. Its CPU times have a resolution of
    # 10 ms, so those come from getrusage.
    with tempfile.NamedTemporaryFile("r") as usage:
        start, start_cpu_s = time.perf_counter(), get_children_cpu_s()
        process = subprocess.run(
            ["/usr/bin/time", "-f", "%M", "-o", usage.name, *configuration.command],
            env={**os.environ, **configuration.environment}, stdin=subprocess.DEVNULL,
            capture_output=True, text=True, errors="replace")
        wall_s, cpu_s = time.perf_counter() - start, get_children_cpu_s() - start_cpu_s
        try:
            if process.returncode != 0:
                raise Failure(f"ended with status {process.returncode}")
            reported = check(process.stdout)
        except Failure as failure:
            raise Failure(f"{shlex.join(configuration.command)} ({configuration.system}) "
                          f"{failure}\n{process.stderr[-2000:]}") from None
        peak_rss_bytes = int(usage.read()) * 1024
    return {"wall_s": wall_s, "cpu_s": cpu_s, "peak_rss_bytes": peak_rss_bytes, **reported}


def interleave(workload: str, systems: Mapping[str, Callable[[], Metrics]], runs: int) -> list[Row]:
    """Alternates among the systems, and returns one aggregated row for each."""
    names = list(systems)
    samples: dict[str, list[Metrics]] = {name: [] for name in names}
    for turn in range(runs):
        # Reversing every other round cancels a steady drift in the machine's speed.
        for name in names[::-1] if turn % 2 else names:
            show_progress(f"{workload} on {name}, run {turn + 1} of {runs}")
            samples[name].append(systems[name]())
    show_progress("")
    return [{"workload": workload, "system": name, **aggregate(samples[name])} for name in names]


def compare(workload: str, configurations: Sequence[Configuration], runs: int,
            check: Check) -> list[Row]:
    """Interleaves runs of commands that all pass the same check."""
    return interleave(workload, {configuration.system: partial(measure, configuration, check)
                                 for configuration in configurations}, runs)


def aggregate(samples: Sequence[Metrics]) -> Metrics:
    """The median of each metric, the maximum of each worst_* metric, and the spread of times."""
    columns = {key: [sample[key] for sample in samples] for key in samples[0]}
    metrics: Metrics = {
        key: round(max(values) if key.startswith("worst_") else statistics.median(values),
                   None if key.endswith("_bytes") else 6)
        for key, values in columns.items()}
    for clock in ("wall", "cpu"):
        times = columns.get(f"{clock}_s", [])
        if len(times) > 1:
            metrics[f"{clock}_spread_percent"] = round(
                100 * (max(times) - min(times)) / statistics.median(times), 1)
    return metrics


def set_ratios(row: Row, peer: Row, time_key: str = "wall_s") -> None:
    """Stores the peer's times over the row's, and the row's peak RSS over the peer's."""
    row["peer"] = peer["system"]
    row["speed_ratio"] = round(peer[time_key] / row[time_key], 3)
    row["cpu_ratio"] = round(peer["cpu_s"] / row["cpu_s"], 3)
    row["rss_ratio"] = round(row["peak_rss_bytes"] / peer["peak_rss_bytes"], 3)
    if peer["system"] == "libgc":
        row["within_rss_limit"] = (row["peak_rss_bytes"] <= RSS_LIMIT_FACTOR
                                   * peer["peak_rss_bytes"] + (RSS_LIMIT_SLACK_MIB << 20))


def add_ratios(rows: Sequence[Row], peer: str, time_key: str = "wall_s") -> None:
    """Compares every other system's row with the row of `peer` for the same workload."""
    peers = {row["workload"]: row for row in rows if row["system"] == peer}
    for row in rows:
        if row["workload"] in peers and row["system"] != peer:
            set_ratios(row, peers[row["workload"]], time_key)


def geometric_mean(rows: Iterable[Row], key: str) -> float:
    """Over the rows that have the key."""
    return statistics.geometric_mean(row[key] for row in rows if key in row)


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
