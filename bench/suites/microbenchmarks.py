"""Every operation through both front ends, small and at ten times the size, beside libgc."""
import json
import subprocess

from harness import Options, Result, Row, get_build_path
from harness.measure import Configuration, add_ratios, compare
from harness.workloads import on_libgc, on_tine

SCALE = 10
NOT_QUICK = ("heap-8g", "allocate-1g")


def list_cases(program: str) -> list[str]:
    return subprocess.check_output([program, "list"], text=True).split()


def list_regressions(rows: list[Row]) -> list[str]:
    """What is slower than libgc beyond noise, or grows faster than its job, worst first."""
    slow = sorted((row for row in rows if row.get("speed_ratio", 1) < 0.95),
                  key=lambda row: float(row["speed_ratio"]))
    superlinear = sorted((row for row in rows
                          if row["system"] != "libgc" and row.get("growth_ratio", 0) > 2 * SCALE),
                         key=lambda row: -float(row["growth_ratio"]))
    return [*(f"{row['workload']} on {row['system']}: {row['speed_ratio']:.2f}x libgc's speed"
              for row in slow),
            *(f"{row['workload']} on {row['system']}: {row['growth_ratio']:.0f}x the time"
              for row in superlinear)]


def run(options: Options) -> Result:
    libgc = get_build_path("bench/microbenchmarks/microbenchmarks-libgc")
    native = get_build_path("bench/microbenchmarks/microbenchmarks-tine")
    libgc_names, native_names = list_cases(libgc), list_cases(native)

    def compare_at_scale(name: str, scale: int) -> list[Row]:
        configurations = []
        if name in libgc_names:
            command = [libgc, name, str(scale)]
            configurations += [on_libgc(command), on_tine(command, "tine-libgc")]
        if name in native_names:
            configurations.append(Configuration("tine", [native, name, str(scale)]))
        return compare(name if scale == 1 else f"{name}-x{scale}", configurations,
                       options.get_run_count(3),
                       json.loads)

    result = Result()
    for name in filter(options.is_selected, dict.fromkeys(libgc_names + native_names)):
        if options.quick and name in NOT_QUICK:
            continue
        small, large = compare_at_scale(name, 1), compare_at_scale(name, SCALE)
        for small_row, large_row in zip(small, large):
            large_row["growth_ratio"] = round(large_row["wall_s"] / small_row["wall_s"], 2)
        result.rows += small + large
    for row in result.rows:
        row["each_ns"] = round(row["wall_s"] * 1e9 / row.pop("count"), 1)
    add_ratios(result.rows, "libgc")
    result.notes = ["tine-libgc: the drop-in; tine: tine.h; growth: time over the small case's.",
                    *list_regressions(result.rows)]
    return result
