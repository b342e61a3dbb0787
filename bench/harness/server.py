"""Loads examples/prefork with wrk, and reads its processes' memory afterwards."""
import os
import re
import subprocess
from pathlib import Path

from harness import Failure, get_build_path
from harness.measure import Metrics
from harness.workloads import PROBES


def read_memory_bytes(pid: int | str) -> dict[str, int]:
    text = "".join(Path(f"/proc/{pid}/{file}").read_text() for file in ("smaps_rollup", "status"))
    return {name: int(kib) * 1024 for name, kib in re.findall(r"(\w+):\s+(\d+) kB", text)}


def read_cpu_s(pids: list[str]) -> float:
    """The sum of the processes' utime and stime."""
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(int(stat[11]) + int(stat[12]) for stat in fields) / os.sysconf("SC_CLK_TCK")


def measure_under_wrk(seconds: int, **settings: str) -> Metrics:
    with subprocess.Popen([get_build_path("prefork"), "--port=0", "--workers=8"], text=True,
                          stdout=subprocess.PIPE, env={**os.environ, **settings}) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().removeprefix("listening on ").strip()
            wrk = subprocess.run(["env", "wrk", "--threads=1", "--connections=128", "--timeout=10s",
                                  f"--duration={seconds}s", f"--script={PROBES / 'prefork.lua'}",
                                  url], capture_output=True, text=True)
            rate = re.search(r"Requests/sec:\s+(\S+)", wrk.stdout)
            if not rate or re.search("Non-2xx|Socket errors", wrk.stdout):
                raise Failure(f"wrk failed on examples/prefork:\n{wrk.stdout}{wrk.stderr}")
            children = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
            parent = read_memory_bytes(server.pid)
            workers = [read_memory_bytes(pid) for pid in children]
            cpu_s = read_cpu_s([str(server.pid), *children])
        finally:
            server.terminate()
    private_bytes = max(worker["Private_Dirty"] for worker in workers)
    return {"wall_s": seconds, "cpu_s": cpu_s, "requests_per_s": float(rate[1]),
            "peak_rss_bytes": max(process["VmHWM"] for process in (parent, *workers)),
            "parent_rss_bytes": parent["Rss"], "worker_private_bytes": private_bytes,
            "private_percent": 100 * private_bytes / parent["Rss"],
            "total_pss_bytes": sum(process["Pss"] for process in (parent, *workers))}
