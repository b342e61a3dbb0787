"""Unmodified programs on libgc and on tine (groups: c, programs, extra, heldout)."""
from harness import Options, Result
from harness.measure import add_ratios, compare, expect
from harness.workloads import list_configurations, list_workloads


def run(options: Options) -> Result:
    result = Result()
    for workload in list_workloads():
        if not options.is_selected(workload.name, workload.group):
            continue
        if options.quick and not options.only and workload.group in ("extra", "heldout"):
            continue
        rows = compare(workload.name, list_configurations(workload.prepare_command(), options),
                       options.get_run_count(), expect(workload.expected))
        result.rows += [{**row, "group": workload.group} for row in rows]
    add_ratios(result.rows, "libgc")
    return result
