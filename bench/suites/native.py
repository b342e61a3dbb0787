"""The typed API against HotSpot, libgc and malloc, in heaps of three times the live data."""
from harness import Options, Result, Row
from harness.java import get_java_version
from harness.measure import compare, set_ratios
from harness.native import Program, expect_same_checksum

WORKLOADS = ("trees", "cache", "graph", "threads")
HOTSPOT = {"serial": "-XX:+UseSerialGC", "parallel": "-XX:+UseParallelGC", "g1": "-XX:+UseG1GC"}


def compare_with_hotspot(rows: list[Row], heap_mib: int) -> None:
    """Gives tine's row its ratios to the best value of each metric among the limited HotSpots."""
    tine, *_ = rows
    peers = [row for row in rows if row["system"].removeprefix("hotspot-") in HOTSPOT]
    best = {key: min(row[key] for row in peers) for key in ("wall_s", "cpu_s", "peak_rss_bytes")}
    set_ratios(tine, {"system": "the best of hotspot-serial, -parallel and -g1", **best})
    tine["heap_bytes"] = heap_mib << 20


def run(options: Options) -> Result:
    result = Result()
    for name in filter(options.is_selected, WORKLOADS):
        program = Program(name, length=3 if options.quick else 20)
        configurations = [program.on_tine(),
                          *(program.on_hotspot(*collector) for collector in HOTSPOT.items()),
                          program.on_hotspot("unlimited", HOTSPOT["parallel"], limited=False),
                          program.on_malloc(), program.on_libgc()]
        rows = compare(name, configurations, options.get_run_count(), expect_same_checksum())
        compare_with_hotspot(rows, program.get_heap_mib())
        result.rows += rows
    if result.rows:
        result.notes = [get_java_version(), "wall and cpu leave out start-up and warm-up; "
                                            "peak rss is that of the whole process."]
    return result
