"""Usage: check.py WORKLOAD|crystal-compiler|probes

Runs a workload from bench/workloads under `tine run` in several ways. Each must give the output
that it gives on libgc, and tine's own summary must show that it did the collecting.
"""
import json
import os
import re
import subprocess
import sys
import tempfile
import time

from harness import BUILD
from harness.workloads import WORKLOADS, Workload, build_c_probe
from suites.mutation import PATTERNS
from suites.scaling import list_cases

CONCURRENT = "--mode=concurrent"
UNTRACKED = "--no-kernel-tracking"
# Every workload's short form runs in both ways. A full run takes seconds, so these sets split them.
ALSO_IN_FULL = {"crystal": [CONCURRENT, "--young-size=24m"], "c-cache": [UNTRACKED]}
SHORT_ONLY = ("c-persistent-map", "nix-overlays")
# The verifier traces the whole heap at each collection, so a full run makes only dozens. A fixed
# size also keeps young collections on, which the collector would drop at that cost.
CHECKED = ["--verify", "--young-size=96m"]
STRESSED = ["--verify", "--stress=5000"]
RUNTIME = os.environ.get("SANITIZER_RUNTIME")
# The programs' own leaks are not under test.
SANITIZER = {"LD_PRELOAD": RUNTIME, "ASAN_OPTIONS": "detect_leaks=0"} if RUNTIME else {}


def run_on_tine(flags, command, expected, min_collection_count=1, **variables):
    start = time.monotonic()
    result = subprocess.run([BUILD / "tine", "run", "--stats", *flags, "--", *command],
                            env={**os.environ, **SANITIZER, **variables}, stdin=subprocess.DEVNULL,
                            capture_output=True, text=True, errors="replace")
    summaries = re.findall(r"collections +(\d+) young, (\d+) full \((\d+) concurrent\)",
                           result.stderr)
    collections = sum(int(young) + int(full) for young, full, _ in summaries)
    print(f"{' '.join(flags) or 'plain'}: {summaries} in {time.monotonic() - start:.2f} s",
          flush=True)
    if result.returncode != 0:
        problem = f"ended with status {result.returncode}"
    elif result.stdout != expected:
        problem = f"printed {result.stdout!r}, not {expected!r}"
    elif collections < min_collection_count:
        problem = f"was collected by tine {collections} times, not {min_collection_count} or more"
    elif CONCURRENT in flags and all(concurrent == "0" for _, _, concurrent in summaries):
        problem = "finished no concurrent cycle"
    else:
        return
    sys.exit(f"{' '.join(map(str, command))} {problem}\n{result.stderr}")


def run_all_stress_modes(command, expected, **variables):
    for flags in ([], [UNTRACKED], [CONCURRENT]):
        run_on_tine([*STRESSED, *flags], command, expected, 10, **variables)


def check_workload(name):
    full, short = Workload(name), Workload(name, short=True)
    run_all_stress_modes(short.prepare_command(), short.expected)
    if full.group in ("extra", "heldout") or name in SHORT_ONLY:
        return
    run_on_tine([], full.prepare_command(), full.expected)
    run_on_tine(CHECKED, full.prepare_command(), full.expected)
    if name in ALSO_IN_FULL:
        run_on_tine([*CHECKED, *ALSO_IN_FULL[name]], full.prepare_command(), full.expected)


def check_crystal_compiler():
    """The compiler builds a program whose fibers move among threads, and that then runs too."""
    workload = Workload("extra-crystal", short=True)
    source = WORKLOADS / workload.name
    with tempfile.TemporaryDirectory(dir=BUILD) as directory:
        run_on_tine(CHECKED, ["crystal", "build", "-Dpreview_mt", "--no-debug",
                              source / "main.cr", "-o", f"{directory}/main"], "",
                    CRYSTAL_CACHE_DIR=directory)
        command = [source / "run", directory, "short"]
        run_on_tine([], command, workload.expected, CRYSTAL_WORKERS="4")
        run_all_stress_modes(command, workload.expected, CRYSTAL_WORKERS="4")


def check_probes():
    """Runs the short variant of every mutation pattern and scaling case, with the verifier on."""
    for name in PATTERNS:
        command = [*build_c_probe("mutation_patterns"), name, "short"]
        run_on_tine(["--verify", "--stress=20000"], command,
                    subprocess.check_output(command, text=True))
    for name, command in list_cases(short=True).items():
        output = subprocess.check_output(
            command, env={**os.environ, "TINE_VERIFY": "on", "TINE_YOUNG_SIZE": "1m"})
        assert json.loads(output)["pause_count"] > 0, f"{name} printed {output}"


if __name__ == "__main__":
    if sys.argv[1] == "crystal-compiler":
        check_crystal_compiler()
    elif sys.argv[1] == "probes":
        check_probes()
    else:
        check_workload(sys.argv[1])
