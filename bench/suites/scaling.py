"""How allocation and pauses scale on tine.h (groups: types, pauses, coroutines)."""
import json

from harness import Options, Result, get_build_path
from harness.measure import Configuration, compare

ITEM_KINDS = ("none", "weak", "finalizer", "map", "intern", "hash", "link", "handle", "slot",
              "array")


def list_cases(short: bool = False) -> dict[str, list[str]]:
    """The command of each case. The short variants are for the tests."""
    def get_command(probe: str, *arguments: object) -> list[str]:
        return [get_build_path(f"bench/probes/{probe}"), *map(str, arguments)]

    cases = {f"types-{layout}-{count}":
             get_command("many_types", layout, count, 50_000 if short else 5_000_000)
             for layout in ("fixed", "array")
             for count in ([100] if short else [10, 1000, 10_000])}
    for kind in ITEM_KINDS:
        sizes = (1, 2000) if short else (100, 10**8 if kind == "array" else 10**6)
        cases[f"pauses-{kind}"] = get_command("pause_scaling", kind, *sizes)
    for count in [100] if short else [1000, 100_000]:
        cases[f"coroutines-{count}"] = get_command("coroutine_stacks", count, 1000,
                                                   200_000 if short else 30_000_000)
    return cases


def run(options: Options) -> Result:
    result = Result(notes=["wall and cpu leave out set-up. growth: CPU time of an allocation over "
                           "that with 10 types.",
                           "longest pause: the mutator's CPU time across 128 allocations."])
    for name, command in list_cases().items():
        if options.is_selected(name, name.partition("-")[0]):
            result.rows += compare(name, [Configuration("tine", command)],
                                   options.get_run_count(3), json.loads)
    allocation_ns = {row["workload"]: row.get("allocation_ns") for row in result.rows}
    for row in result.rows:
        if baseline_ns := allocation_ns.get(row["workload"].rpartition("-")[0] + "-10"):
            row["growth_ratio"] = round(row["allocation_ns"] / baseline_ns, 2)
    return result
