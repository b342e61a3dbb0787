"""Mutation patterns on libgc and on tine (groups: idle, busy)."""
import contextlib
import subprocess
from collections.abc import Iterator

from harness import Options, Result
from harness.measure import add_ratios, compare, expect
from harness.workloads import build_c_probe, list_configurations

PATTERNS = ("persistent", "hash", "hash-temporaries", "counters", "large", "large-atomic",
            "large-free", "large-sparse", "free", "realloc", "append", "queue", "stream", "roots",
            "uncollectable", "gcollect")
BUSY_PROCESS_COUNTS = {"idle": 0, "busy": 2}


@contextlib.contextmanager
def start_busy_processes(count: int) -> Iterator[None]:
    """Each spins until the block ends, or until this process no longer exists."""
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            process = stack.enter_context(
                subprocess.Popen(["sh", "-c", "while kill -0 $PPID; do :; done"]))
            stack.callback(process.kill)
        yield


def run(options: Options) -> Result:
    result = Result(notes=["busy: beside two processes that spin."])
    for pattern in PATTERNS:
        groups = [group for group in BUSY_PROCESS_COUNTS
                  if options.is_selected(pattern, group, f"{pattern}-{group}")]
        if not groups:
            continue
        command = [*build_c_probe("mutation_patterns"), pattern]
        check = expect(subprocess.check_output(command, text=True))
        for group in groups:
            with start_busy_processes(BUSY_PROCESS_COUNTS[group]):
                rows = compare(f"{pattern}-{group}", list_configurations(command, options),
                               options.get_run_count(), check)
            result.rows += [{**row, "group": group} for row in rows]
    add_ratios(result.rows, "libgc")
    return result
