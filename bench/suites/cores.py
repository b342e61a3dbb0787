"""What limits scaling to many cores: the serial part of pauses, and time under the heap lock."""
import json
import subprocess

from harness import Failure, Options, Result, get_build_path
from harness.measure import Configuration, Metrics, compare
from suites.native import WORKLOADS

MODES = ("auto", "parallel")


def read_metrics(output: str) -> Metrics:
    """The workload prints one line of JSON, and the sampler another."""
    times, shares = map(json.loads, output.splitlines())
    return {"wall_s": times["wall_s"], "cpu_s": times["cpu_s"], **shares}


def run(options: Options) -> Result:
    result = Result(notes=["paused: of all time. serial: of pause time, without work that helpers "
                           "may take. locked: of the time between pauses, under the heap lock."])
    for name in filter(options.is_selected, WORKLOADS):
        target = f"{name}-contention"
        build = subprocess.run(["cmake", "--build", get_build_path("."), "--target", target],
                               capture_output=True, text=True, check=False)
        if build.returncode:
            raise Failure(f"cannot build {target}:\n{build.stdout}{build.stderr}")
        command = [get_build_path(f"bench/native/{target}"), "3" if options.quick else "10"]
        result.rows += compare(name, [Configuration(f"tine-{mode}", command, {"TINE_MODE": mode})
                                      for mode in MODES], options.get_run_count(3), read_metrics)
    return result
