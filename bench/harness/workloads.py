"""The programs in bench/workloads and bench/probes, prepared once in the build directory."""
import hashlib
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, ROOT, Failure, Options, get_build_path
from harness.measure import Configuration, show_progress

WORKLOADS = ROOT / "bench" / "workloads"
PROBES = ROOT / "bench" / "probes"
GROUPS = ("c", "programs", "extra", "heldout")


def prepare_directory(name: str, sources: Sequence[Path], command: Sequence[str]) -> Path:
    """The directory that `command` filled, running inside it; made again when a source changes."""
    directory = BUILD / "prepared" / name
    stamp = directory / "sources.sha256"
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    if stamp.exists() and stamp.read_text() == digest:
        return directory
    show_progress(f"preparing {name}")
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    if process.returncode != 0:
        raise Failure(f"cannot prepare {name} (`scripts/install-packages workloads bench` "
                      f"installs what it needs):\n{process.stderr}")
    stamp.write_text(digest)
    return directory


@dataclass(frozen=True)
class Workload:
    """A directory with `run DIR [short]`, the output to expect, and perhaps `prepare DIR`."""
    name: str
    short: bool = False

    @property
    def group(self) -> str:
        prefix = self.name.partition("-")[0]
        return prefix if prefix in GROUPS else "programs"

    @property
    def expected(self) -> str:
        file = "expected-short" if self.short else "expected"
        return (WORKLOADS / self.name / file).read_text()

    def prepare_command(self) -> list[str]:
        """Prepares the workload if need be, and says how to run it."""
        source = WORKLOADS / self.name
        script = source / "prepare"
        directory = prepare_directory(
            self.name, sorted(path for path in source.iterdir() if path.is_file()),
            [str(script), str(BUILD / "prepared" / self.name)] if script.exists() else ["true"])
        return [str(source / "run"), str(directory), *(["short"] if self.short else [])]


def list_workloads() -> list[Workload]:
    workloads = (Workload(script.parent.name) for script in WORKLOADS.glob("*/run"))
    return sorted(workloads, key=lambda workload: (GROUPS.index(workload.group), workload.name))


def build_c_probe(name: str) -> list[str]:
    """Compiles bench/probes/NAME.c against libgc, and says how to run it."""
    source = PROBES / f"{name}.c"
    directory = prepare_directory(f"probe-{name}", [source, PROBES / "probe.h"],
                                  ["cc", "-O2", "-pthread", str(source), "-lgc", "-o", name])
    return [str(directory / name)]


def build_guile_probe(name: str) -> list[str]:
    """Compiles bench/probes/NAME.scm, and says how to run it."""
    source = PROBES / f"{name}.scm"
    guile = ["guile", "--no-auto-compile", "-c"]
    directory = prepare_directory(f"probe-{name}-guile", [source], [
        *guile, '((@ (system base compile) compile-file) (cadr (command-line)) '
                '#:output-file "./main.go")', str(source)])
    return [*guile, "(load-compiled (cadr (command-line)))", str(directory / "main.go")]


def on_libgc(command: Sequence[str]) -> Configuration:
    return Configuration("libgc", command)


def on_tine(command: Sequence[str], system: str = "tine", **settings: str) -> Configuration:
    """The same binary on the drop-in, with any TINE_* settings."""
    return Configuration(system, [get_build_path("tine"), "run", "--", *command], settings)


def on_tine_untracked(command: Sequence[str]) -> Configuration:
    """As in a container that refuses userfaultfd."""
    return on_tine(command, "tine-untracked", TINE_KERNEL_TRACKING="0")


def list_configurations(command: Sequence[str], options: Options) -> list[Configuration]:
    """libgc and tine, and with --untracked also tine without kernel tracking."""
    return [on_libgc(command), on_tine(command),
            *([on_tine_untracked(command)] if options.untracked else [])]
