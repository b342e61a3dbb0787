"""The accuracy of tine trend on simulated series and real servers, and its cost."""
import json
import math
import random
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from harness import Failure, Options, Result, Row, get_build_path
from harness.measure import Configuration, Metrics, measure, compare
from harness.recordings import CAUSES, SERVERS, Scenario, record_scenario
from harness.simulated_series import (DAY, HOUR, MIB, SCENARIOS, TRUTHS, classify, simulate,
                                      simulate_scenario)
from harness.workloads import build_c_probe

WEEK = 7 * DAY
START = 1_730_000_000
# The priors and thresholds were chosen while looking at other seeds than these.
FIRST_SEED = 200_000


def count_verdicts(title: str, verdicts: list[str]) -> str:
    return f"{len(verdicts):4} {title}: " + ", ".join(
        f"{count} {name}" for name, count in sorted(Counter(verdicts).items()))


def measure_accuracy(count: int) -> list[str]:
    results = [(series, classify(series))
               for series in map(simulate, range(FIRST_SEED, FIRST_SEED + count))]
    notes = [count_verdicts(f"{truth} series", [found["verdict"] for series, found in results
                                                if series.truth == truth]) for truth in TRUTHS]
    right = [series.is_right(found["verdict"]) for series, found in results]
    alarms = [found["verdict"] == "leak" for series, found in results if series.truth != "leak"]
    covered = [found["leak_bytes_per_hour"]["low"] <= series.leak_bytes_per_hour
               <= found["leak_bytes_per_hour"]["high"]
               for series, found in results if series.truth == found["verdict"] == "leak"]
    return notes + [f"{sum(hits) / len(hits):.1%} {what}" for hits, what in (
        (right, "of verdicts are right"), (alarms, "of healthy series are called leaks"),
        (covered, "of the leak rates' intervals hold the true rate"))]


def measure_scenario_accuracy(count: int) -> list[str]:
    verdicts = defaultdict(list)
    for name in SCENARIOS:
        for seed in range(FIRST_SEED, FIRST_SEED + count):
            series = simulate_scenario(name, seed)
            verdicts[f"{name} ({series.truth})"].append(classify(series)["verdict"])
    return [count_verdicts(title, found) for title, found in verdicts.items()]


def classify_server(scenario: Scenario, path: Path, sample_count: int) -> str:
    """The verdict and findings, other than that young workers are cold."""
    record_scenario(scenario, path, sample_count, interval_s=1)
    report = json.loads(subprocess.check_output([get_build_path("tine"), "trend", "--json", path,
                                                 "--access-log", path.with_suffix(".log")]))
    return " + ".join([report["verdict"], *(
        f"finding {one['kind']}" for one in report["findings"] if one["kind"] != "cold-workers")])


def measure_server_accuracy(directory: Path, run_count: int, sample_count: int) -> list[str]:
    """All scenarios of a run are recorded at once, on the real clock."""
    scenarios = {f"{server}, {cause}": Scenario(server, cause)
                 for cause in CAUSES for server in SERVERS}
    scenarios |= {f"{server}, cache without --preload": Scenario(server, "cache", options=())
                  for server in SERVERS}
    results = defaultdict(list)
    with ThreadPoolExecutor(len(scenarios)) as pool:
        for run_index in range(run_count):
            futures = {title: pool.submit(classify_server, scenario,
                                          directory / f"{title} {run_index}.tine", sample_count)
                       for title, scenario in scenarios.items()}
            for title, future in futures.items():
                results[title].append(future.result())
    return [count_verdicts(title, found) for title, found in results.items()]


def simulate_leak(count: int, seed: int = 1) -> list[tuple[int, int]]:
    """Times and sizes over a week, or a second apart if there are more than fit."""
    rng, step_s = random.Random(seed), max(1, WEEK // count)
    return [(START + at, int(MIB * (300 + 40 * math.log1p(at / HOUR) + 2 * at / HOUR
                                    + rng.gauss(0, 3))))
            for at in range(0, count * step_s, step_s)]


def write_recording(path: Path, sizes: list[int], workers: int) -> None:
    """Has tine make the tables, and fills them with samples a second apart."""
    subprocess.run([get_build_path("tine"), "watch", "-o", str(path), "--", "true"], check=True)
    with closing(sqlite3.connect(path)) as database, database:
        for table in ("processes", "samples", "sharing", "regions", "peaks", "malloc", "profiles"):
            database.execute(f"DELETE FROM {table}")
        database.executemany("INSERT INTO processes VALUES (?, ?, 1, ?, 0, ?, 'app', 'app', NULL)",
                             [(n, 100 + n, n == 1, START) for n in range(1, workers + 2)])
        database.execute("CREATE TEMP TABLE sizes (time_s INTEGER PRIMARY KEY, bytes)")
        database.executemany("INSERT INTO sizes VALUES (?, ?)", enumerate(sizes, START))
        database.execute("INSERT INTO samples SELECT time_s, id, bytes, bytes, 0, 0, 0, 0"
                         " FROM sizes CROSS JOIN processes")
        database.execute("INSERT INTO sharing SELECT id, time_s, bytes, bytes, bytes, 0, 0"
                         " FROM processes CROSS JOIN sizes WHERE time_s % 30 = 0")
        database.execute("INSERT INTO regions SELECT *, 'heap' FROM sharing")


def expect_leak(output: str) -> Metrics:
    if json.loads(output)["verdict"] != "leak":
        raise Failure(f"gave the verdict {json.loads(output)['verdict']}")
    return {}


def measure_week(directory: Path, options: Options) -> list[Row]:
    sizes, tine = [size for _, size in simulate_leak(WEEK)], get_build_path("tine")
    files = {"csv": directory / "week.csv", "recording": directory / "week.tine"}
    files["csv"].write_text("Time,app\n" + "".join(
        f"{time.strftime('%F %T', time.gmtime(at))},{size / MIB:.1f} MiB\n"
        for at, size in enumerate(sizes, START)))
    write_recording(files["recording"], sizes, 0)
    if not options.quick:
        files["recording of 8 workers"] = directory / "workers.tine"
        write_recording(files["recording of 8 workers"], sizes, 8)
    rows = compare("trend on a week", [Configuration(name, [tine, "trend", "--json", str(path)])
                                       for name, path in files.items()], options.get_run_count(3),
                   expect_leak)
    page = directory / "report.html"
    return rows + compare("report on a week", [
        Configuration(name, [tine, "report", str(path), "-o", str(page)])
        for name, path in files.items()
    ], options.get_run_count(3), lambda _: {"page_bytes": page.stat().st_size})


def measure_watch_cost(directory: Path, seconds: int) -> Row:
    """Start-up is included: 50 workers that share 128 MiB, at the default interval."""
    with subprocess.Popen([*build_c_probe("grow"), "leak", "600", "50", "128"]) as parent:
        try:
            time.sleep(1)
            metrics = measure(Configuration("tine", [
                get_build_path("tine"), "watch", str(parent.pid), "-d", str(seconds),
                "-o", str(directory / "cost.tine")]), lambda _: {})
        finally:
            parent.kill()
    return {"workload": "watch 50 workers", "system": "recording", **metrics,
            "core_percent": 100 * metrics["cpu_s"] / metrics["wall_s"]}


def run(options: Options) -> Result:
    result = Result()
    with tempfile.TemporaryDirectory() as directory:
        if options.is_selected("week"):
            result.rows += measure_week(Path(directory), options)
        if options.is_selected("watch"):
            result.rows.append(measure_watch_cost(Path(directory), 10 if options.quick else 25))
        if options.is_selected("accuracy"):
            path = Path(directory, "one.csv")
            path.write_text(simulate(4).format_csv())
            one = Configuration("csv", [get_build_path("tine"), "trend", "--json", str(path)])
            result.rows += compare("trend on one series", [one], options.get_run_count(),
                                   expect_leak)
            result.notes += measure_accuracy(140 if options.quick else 1400)
            result.notes += measure_scenario_accuracy(10 if options.quick else 100)
        if options.is_selected("servers"):
            result.notes += measure_server_accuracy(Path(directory), options.get_run_count(3),
                                                    60 if options.quick else 180)
            path = next(Path(directory).glob("puma, leak*.tine"))
            result.rows += compare("trend on a server", [Configuration("recording", [
                get_build_path("tine"), "trend", str(path)])], options.get_run_count(),
                lambda _: {})
    return result
