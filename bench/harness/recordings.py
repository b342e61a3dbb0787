"""Recordings of real Puma and Gunicorn clusters whose memory has a known cause."""
import contextlib
import os
import signal
import socket
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness import ROOT, Failure, get_build_path

SERVERS = ("puma", "gunicorn")
CAUSES = ("idle", "cache", "leak", "fragment", "export")
WORKER_COUNT = 2
THREAD_COUNT = 8
TIMEOUT_S = 120
MAX_BATCH_COUNT = 100
EXPORT_PERIOD_SAMPLES = 25


@dataclass(frozen=True)
class Scenario:
    server: str
    cause: str
    options: Sequence[str] = ("--preload",)
    environment: Mapping[str, str] = field(default_factory=dict)


def record_steps(pid: int, path: Path, take_step: Callable[[int], object], step_count: int,
                 interval_s: float, clock_library: str | None = None) -> None:
    """Records `pid`, and calls `take_step` after each sample.

    With `clock_library` (tests/trend/stepped_clock.c), each sample waits for the step before it,
    and is timestamped `interval_s` after the previous sample.
    """
    preload = {"LD_PRELOAD": clock_library, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    with subprocess.Popen(
            [get_build_path("tine"), "watch", str(pid), "--json", f"--interval={interval_s}",
             f"--output={path}"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            env={**os.environ, **{name: value for name, value in preload.items()
                                  if value and clock_library}}) as watch:
        assert watch.stdin and watch.stdout
        try:
            for index in range(step_count):
                if not watch.stdout.readline():
                    raise Failure(f"tine watch ended after {index} of {step_count} samples")
                take_step(index)
                os.write(watch.stdin.fileno(), b"\n")
        finally:
            watch.terminate()
            watch.communicate()
    if clock_library:  # The kernel's start times are on the real clock.
        with contextlib.closing(sqlite3.connect(path)) as database, database:
            database.execute("UPDATE processes SET started_s ="
                             " (SELECT min(time_s) FROM samples WHERE process_id = id)")


def send_requests(port: int, paths: Sequence[str]) -> None:
    """Sends the requests concurrently, and waits for every response."""
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", port), TIMEOUT_S))
                   for _ in paths]
        for client, path in zip(clients, paths):
            client.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
        for client in clients:
            response = stack.enter_context(client.makefile("rb")).read()
            if not response.endswith(b"\r\n\r\nok"):
                raise Failure(f"the server responded with {response[:200]!r}")


@contextlib.contextmanager
def start_server(scenario: Scenario, log_path: Path) -> Iterator[tuple[int, int]]:
    """Yields the pid and port, once each worker has loaded the application."""
    with socket.socket() as reservation, log_path.open("w") as log:
        # Bound but not listening, this reserves the port for the server.
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        port = reservation.getsockname()[1]
        arguments, boot_message = {
            "puma": ([f"--bind=tcp://127.0.0.1:{port}", "--log-requests",
                      f"--threads={THREAD_COUNT}:{THREAD_COUNT}"], "booted in"),
            "gunicorn": ([f"--bind=127.0.0.1:{port}", "--access-logfile=-",
                          '--access-logformat=%(h)s - - %(t)s "%(r)s" %(s)s %(b)s %(L)s',
                          f"--threads={THREAD_COUNT}", "--config=hooks.py", "wsgi"], "booted"),
        }[scenario.server]
        inherited = {name: value for name, value in os.environ.items()
                     if name not in ("MALLOC_ARENA_MAX", "GLIBC_TUNABLES")}
        with subprocess.Popen(
                [scenario.server, f"--workers={WORKER_COUNT}", *scenario.options, *arguments],
                cwd=ROOT / "bench/probes/servers", stdout=log, stderr=log, process_group=0,
                env={**inherited, "PYTHONDONTWRITEBYTECODE": "1",
                     **scenario.environment}) as server:
            try:
                deadline_s = time.monotonic() + TIMEOUT_S
                while log_path.read_text().count(boot_message) < WORKER_COUNT:
                    if server.poll() is not None or time.monotonic() > deadline_s:
                        raise Failure(f"{scenario.server} did not start: {log_path.read_text()}")
                    time.sleep(0.05)
                yield server.pid, port
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(server.pid, signal.SIGKILL)


def start_all_threads(pid: int, port: int) -> None:
    """Gunicorn starts threads on demand, and one worker may accept a whole batch of requests."""
    workers = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    for _ in range(MAX_BATCH_COUNT):
        if all(len(os.listdir(f"/proc/{worker}/task")) > THREAD_COUNT for worker in workers):
            return
        send_requests(port, ["/slow"] * 2 * WORKER_COUNT * THREAD_COUNT)
    raise Failure(f"a worker has under {THREAD_COUNT} threads after {MAX_BATCH_COUNT} batches")


def record_scenario(scenario: Scenario, path: Path, sample_count: int, interval_s: float,
                    clock_library: str | None = None) -> None:
    """Writes the recording to `path`, and the server's log beside it with the suffix .log."""
    with start_server(scenario, path.with_suffix(".log")) as (pid, port):
        start_all_threads(pid, port)
        batch_count, start_s = 0, time.monotonic()

        def send_traffic(index: int) -> None:
            nonlocal batch_count
            if scenario.cause == "export" and index % EXPORT_PERIOD_SAMPLES == 12:
                send_requests(port, [f"/export/{index}?token=secret"])
            send_requests(port, ["/", f"/cities/{index}"])
            # The rate of requests stays constant even if a busy machine drops samples.
            due_count = index if clock_library else (time.monotonic() - start_s) / interval_s
            while scenario.cause in ("cache", "leak", "fragment") and batch_count <= due_count:
                batch_count += 1
                for _ in range(WORKER_COUNT):
                    send_requests(port, [f"/{scenario.cause}"])

        record_steps(pid, path, send_traffic, sample_count, interval_s, clock_library)
