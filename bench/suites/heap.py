"""Dumping and analysing heaps, and the cost of observing (groups: dump, cost)."""
import json
import tempfile
from pathlib import Path

from harness import Failure, Options, Result, Row, get_build_path
from harness.measure import Configuration, Metrics, add_ratios, expect, compare
from harness.workloads import Workload, on_tine

SHAPES = ["list", "tree", "indexed", "random"]
COST_WORKLOADS = ["c-trees", "c-cache", "guile", "ecl"]


def dump_and_analyse(shape: str, count: int, runs: int) -> list[Row]:
    def check_summary(output: str) -> Metrics:
        found = json.loads(output)["object_count"]
        if not count <= found <= count + 1:
            raise Failure(f"found {found} objects, not {count}")
        return {}

    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory) / "heap.dump"
        writer = Configuration("dump",
                               [get_build_path("bench/heap/heap-shapes"), shape, str(count),
                                str(file)])
        reader = Configuration("tine heap", [get_build_path("tine"), "heap", "--json", str(file)])
        [dumped] = compare(shape, [writer], runs, json.loads)
        [analysed] = compare(shape, [reader], runs, check_summary)
        dumped["bytes_per_object"] = round(file.stat().st_size / count, 1)
        analysed["bytes_per_object"] = round(analysed["peak_rss_bytes"] / count, 1)
    return [dumped, analysed]


def measure_overhead(workload: Workload, runs: int) -> list[Row]:
    command = workload.prepare_command()
    rows = compare(workload.name, [on_tine(command, "no recorder", TINE_RECORDER="off"),
                                   on_tine(command, "recorder"),
                                   on_tine(command, "sampling", TINE_SAMPLE_ALLOCATIONS="on")],
                   runs, expect(workload.expected))
    add_ratios(rows, "no recorder")
    return rows


def run(options: Options) -> Result:
    result = Result()
    for shape in SHAPES:
        if options.is_selected(shape, "dump"):
            result.rows += dump_and_analyse(shape, 10**6 if options.quick else 10**7,
                                            options.get_run_count(3))
    for name in COST_WORKLOADS:
        if options.is_selected(name, "cost"):
            result.rows += measure_overhead(Workload(name), options.get_run_count(15))
    return result
