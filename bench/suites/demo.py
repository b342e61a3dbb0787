"""Debian's Guile on libgc and on tine, side by side (make demo)."""
import sys

from harness import Options, Result, Row
from harness.measure import expect, compare
from harness.table import align, format_cell
from harness.workloads import Workload, build_guile_probe, on_libgc, on_tine
from suites.fork import parse_metrics


def format_comparison(label: str, key: str, rows: list[Row]) -> list[str]:
    libgc, tine = (row[key] for row in rows)
    better, worse = ("less", "more") if key.endswith("_bytes") else ("faster", "slower")
    verdict = f"{libgc / tine:.2f}x {better}" if tine <= libgc else f"{tine / libgc:.2f}x {worse}"
    return [f"  {label}", format_cell(key, libgc), format_cell(key, tine), verdict]


def run(options: Options) -> Result:
    runs = options.get_run_count(3)
    print(f"Comparing Debian's guile, unmodified, on libgc and on tine (median of {runs})...\n",
          file=sys.stderr)
    workload = Workload("guile")
    checker, server = workload.prepare_command(), build_guile_probe("prefork")
    alone = compare("guile", [on_libgc(checker), on_tine(checker)], runs, expect(workload.expected))
    forked = compare("prefork-guile", [on_libgc(server), on_tine(server)], runs, parse_metrics)
    text = align([
        ["A type checker", "libgc", "tine", ""],
        format_comparison("time", "wall_s", alone),
        format_comparison("peak memory", "peak_rss_bytes", alone),
        ["A server with four forked workers", "", "", ""],
        format_comparison("time to serve", "serve_ms", forked),
        format_comparison("private memory of a worker", "worker_private_bytes", forked),
        format_comparison("memory of the process tree (PSS)", "total_pss_bytes", forked),
    ], 1)
    return Result(alone + forked, ["Every run gave the expected output. Try your own program:",
                                   "  build/tine run --stats -- COMMAND"], text)
