"""Latency of requests at a fixed rate beside a large heap, against HotSpot and libgc."""
import json

from harness import Options, Result
from harness.java import get_java_version
from harness.measure import Metrics, add_ratios, compare
from harness.native import Program, expect_same_checksum
from harness.workloads import build_c_probe, on_libgc, on_tine

CART_BYTES = 100 * 24
LIVE_BYTES = {"100mb": 10**8, "1gb": 10**9}
HOTSPOT = {"g1": ["-XX:+UseG1GC"], "g1-10ms": ["-XX:+UseG1GC", "-XX:MaxGCPauseMillis=10"],
           "zgc": ["-XX:+UseZGC"], "shenandoah": ["-XX:+UseShenandoahGC"]}


def parse_probe_metrics(output: str) -> Metrics:
    metrics: Metrics = json.loads(output)
    return {**metrics, "worst_p999_us": metrics["p999_us"]}


def run(options: Options) -> Result:
    result = Result(notes=["speed: p99.9 of hotspot-g1, or of libgc, over that of the row."])
    for name in filter(options.is_selected, LIVE_BYTES):
        program = Program("latency", 50_000 if options.quick else 1_000_000,
                          [str(LIVE_BYTES[name] // CART_BYTES)])
        configurations = [program.on_tine(),
                          *(program.on_hotspot(system, *flags) for system,
                            flags in HOTSPOT.items())]
        result.rows += compare(name, configurations, options.get_run_count(1),
                               expect_same_checksum())
    add_ratios(result.rows, "hotspot-g1", "p999_us")
    if result.rows:
        result.notes.append(get_java_version())
    longest_us = [row["max_us"] for row in result.rows if row["system"] == "tine"]
    if len(longest_us) == len(LIVE_BYTES):
        result.notes.append(f"tine's longest wait is {longest_us[1] / longest_us[0]:.2f}x as long "
                            "with ten times the heap.")
    if options.is_selected("probe"):
        command = build_c_probe("latency")
        rows = compare("probe", [on_libgc(command), on_tine(command)], options.get_run_count(),
                       parse_probe_metrics)
        add_ratios(rows, "libgc", "p999_us")
        libgc, tine = rows
        result.notes.append(
            f"probe: libgc's median p99.9 is {tine['speed_ratio']:.1f}x tine's median "
            f"and {libgc['p999_us'] / tine['worst_p999_us']:.1f}x its worst.")
        result.rows += rows
    return result
