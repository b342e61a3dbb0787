"""What every suite shares: its options, its result, and where things are."""
import fnmatch
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TINE_BUILD_DIR", ROOT / "build")).resolve()

# A row has `workload`, `system`, `wall_s`, `cpu_s`, `peak_rss_bytes` and the suite's own metrics.
# The end of a key gives its unit: _s, _ms, _us, _bytes, _percent, _ratio.
Row = dict[str, Any]


class Failure(Exception):
    """A run that cannot be counted: it crashed, printed the wrong answer, or could not start."""


@dataclass(frozen=True)
class Options:
    quick: bool = False
    repeat: int | None = None
    only: tuple[str, ...] = ()
    untracked: bool = False

    def is_selected(self, *names: str) -> bool:
        """Whether --only selects a workload that is known by any of these names."""
        return not self.only or any(fnmatch.filter(names, pattern) for pattern in self.only)

    def get_run_count(self, default_count: int = 5, quick: int = 1) -> int:
        return self.repeat or (quick if self.quick else default_count)


@dataclass
class Result:
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # summary lines, shown below the table
    text: str = ""  # shown in place of the default table


def get_build_path(name: str) -> str:
    """The path of a file in the build directory."""
    if not (BUILD / name).exists():
        raise Failure(f"{BUILD / name} is missing: run make")
    return str(BUILD / name)
