"""The programs in bench/native, in C and Java, with equal heaps for tine and HotSpot."""
import functools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass

from harness import Failure, get_build_path
from harness.java import get_java_command
from harness.measure import Check, Configuration, Metrics, measure

HEAP_FACTOR = 3


def expect_same_checksum() -> Check:
    """A check that reads a JSON report, and requires every run's checksum to be equal."""
    checksums: list[int] = []

    def check(output: str) -> Metrics:
        report: Metrics = json.loads(output)
        checksums.append(int(report.pop("checksum")))
        if checksums[-1] != checksums[0]:
            raise Failure(f"printed the checksum {checksums[-1]}, not {checksums[0]}")
        return report
    return check


@functools.cache
def measure_heap_mib(*command: str) -> int:
    """HEAP_FACTOR times the program's live data after a full collection."""
    report = measure(Configuration("live data", [*command, "live"]), json.loads)
    return math.ceil(HEAP_FACTOR * report["live_bytes"] / (1 << 20))


@dataclass(frozen=True)
class Program:
    name: str
    length: int  # its last argument: rounds or requests
    arguments: Sequence[str] = ()

    def get_c_command(self, allocator: str) -> list[str]:
        return [get_build_path(f"bench/native/{self.name}-{allocator}"), *self.arguments]

    def get_java_command(self, *flags: str) -> list[str]:
        return [*get_java_command(), *flags, self.name.title(), *self.arguments]

    def get_heap_mib(self) -> int:
        """The heap of tine and of HotSpot, sized for whichever has more live data."""
        java = self.get_java_command("-XX:+UseSerialGC", "-XX:MarkSweepAlwaysCompactCount=1",
                                     "-Xms4g", "-Xmx4g")
        return max(measure_heap_mib(*self.get_c_command("tine")), measure_heap_mib(*java))

    def on_c_allocator(self, system: str, heap_mib: int = 0, *variables: str) -> Configuration:
        return Configuration(system, [*self.get_c_command(system), str(self.length)],
                             dict.fromkeys(variables, f"{heap_mib}M"))

    def on_tine(self) -> Configuration:
        return self.on_c_allocator("tine", self.get_heap_mib(),
                                   "TINE_INITIAL_HEAP", "TINE_MAX_HEAP")

    def on_libgc(self) -> Configuration:
        """libgc pads objects to as much as twice their size, so its heap is sized separately."""
        return self.on_c_allocator("libgc", measure_heap_mib(*self.get_c_command("libgc")),
                                   "GC_INITIAL_HEAP_SIZE", "GC_MAXIMUM_HEAP_SIZE")

    def on_malloc(self) -> Configuration:
        return self.on_c_allocator("malloc")

    def on_hotspot(self, name: str, *flags: str, limited: bool = True) -> Configuration:
        if limited:
            flags = (*flags, f"-Xms{self.get_heap_mib()}m", f"-Xmx{self.get_heap_mib()}m")
        return Configuration(f"hotspot-{name}", [*self.get_java_command(*flags), str(self.length)])
