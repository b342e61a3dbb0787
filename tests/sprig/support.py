"""Runs sprig programs."""
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TINE_BUILD_DIR"]).resolve()
BASE_ENVIRONMENT = {name: value for name, value in os.environ.items()
                    if not name.startswith("TINE_") and name != "CC"}
STRESS = {"TINE_STRESS": "1000", "TINE_VERIFY": "1"}
TIMEOUT_S = 120
# In a forked child, LeakSanitizer looks for the parent's threads, such as tine's markers.
LEAK_CHECKER_NOTICE = re.compile(r"==\d+==Running thread \d+ was not suspended.*\n")


def run_program(source, *flags, program=BUILD / "sprig", **environment):
    process = subprocess.run([program, *flags, "/dev/stdin"], input=source, timeout=TIMEOUT_S,
                             env={**BASE_ENVIRONMENT, **environment}, capture_output=True,
                             text=True)
    process.stderr = LEAK_CHECKER_NOTICE.sub("", process.stderr)
    return process


def get_output(source, *flags, **environment):
    process = run_program(source, *flags, **environment)
    assert (process.returncode, process.stderr) == (0, ""), (process.returncode, process.stderr)
    return process.stdout
