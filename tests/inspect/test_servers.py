"""tine workers --why on real preforking servers, before and after one full collection."""
import os
import shutil
import socket
import sqlite3
import subprocess
import urllib.request
from contextlib import closing, suppress
from pathlib import Path

from support import HERE, MIB, TINE, WORK, Case, list_children, wait_until

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def puma(port, preload=("--preload",)):
    return ["puma", "--workers", 2, *preload, "--bind", f"tcp://127.0.0.1:{port}"]


def gunicorn(port, preload=("--preload",)):
    return ["gunicorn", "--workers", 2, *preload, "--bind", f"127.0.0.1:{port}", "wsgi"]


def answers(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def read_worker_profiles(path):
    with suppress(sqlite3.OperationalError):
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
            return database.execute("SELECT DISTINCT is_preloaded, server FROM profiles"
                                    " WHERE is_preloaded IS NOT NULL").fetchall()


class Servers(Case):
    def start_server(self, server, **environment):
        with socket.socket() as reservation:
            # Bound but not listening, this keeps the port from others and lets the server have it.
            reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            reservation.bind(("127.0.0.1", 0))
            port = reservation.getsockname()[1]
            pid = self.launch(*server(port), cwd=HERE / "apps", stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL,
                              env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1",
                                   "RECORDS": "300000", **environment}).pid
            wait_until(lambda: len(list_children(pid)) == 2 and answers(port))
        DIRECT.open(f"http://127.0.0.1:{port}/").close()
        return pid, port

    def collect(self, server, **environment):
        """What one collection adds to its worker's USS, and the diagnosis."""
        pid, port = self.start_server(server, **environment)
        before = self.json("workers", pid)
        with DIRECT.open(f"http://127.0.0.1:{port}/collect") as response:
            worker = int(response.read())
        after = self.json("workers", pid, "--why")
        uss = [row["uss_bytes"] for report in (before, after) for row in report["workers"]
               if row["pid"] == worker]
        return uss[1] - uss[0], after["why"]

    def check(self, server, runtime, remedy):
        lost_bytes, why = self.collect(server)
        self.assertGreater(lost_bytes, 20 * MIB)
        self.assertEqual((why["cause"], why["runtime"]), ("object metadata", runtime))
        self.assertLess(why["differing_share"], 0.15)
        self.assertIn(remedy, why["remedy"])
        remedied_bytes, remedied = self.collect(server, REMEDY="1")
        self.assertLess(remedied_bytes, lost_bytes / 2)
        self.assertNotIn(remedy, remedied["remedy"] or "")
        return why

    def test_puma(self):
        self.assertEqual(self.check(puma, "Ruby", "GC.compact")["stride_bytes"] % 40, 0)

    def test_gunicorn(self):
        self.check(gunicorn, "Python", "gc.freeze()")

    def test_a_frozen_python_is_not_told_to_freeze(self):
        pid, port = self.start_server(gunicorn, REMEDY="1", RECORDS="100000")
        DIRECT.open(f"http://127.0.0.1:{port}/scan").close()
        self.assertRegex(self.json("workers", pid, "--why")["why"]["remedy"],
                         "^The parent's objects are frozen already.*Reference counts")

    def test_a_missing_preload_is_recognised_and_recorded(self):
        for server in puma, gunicorn:
            pid, _ = self.start_server(lambda port: server(port, preload=()), RECORDS="50000")
            report = self.json("workers", pid, "--why")
            self.assertEqual((report["preloaded"], report["why"]["cause"]),
                             (False, "not preloaded"))
            self.assertIn("--preload", report["advice"])
            path = WORK / f"{pid}.tine"
            self.launch(TINE, "watch", pid, "-i", "10ms", "-o", path, stdout=subprocess.DEVNULL)
            wait_until(lambda: read_worker_profiles(path) == [(0, server.__name__)])

    def test_a_small_preloaded_application_that_grows_is_not_told_to_preload(self):
        for server in puma, gunicorn:
            pid, port = self.start_server(server, RECORDS="1")
            DIRECT.open(f"http://127.0.0.1:{port}/leak").close()
            report = self.json("workers", pid)
            self.assertTrue(report["preloaded"])
            self.assertRegex(report["advice"], "after the fork.*tine malloc.*whether it grows.$")

    def test_gunicorn_as_a_module_with_a_configuration_file(self):
        configuration = WORK / "gunicorn.conf.py"
        interpreter = Path(shutil.which("gunicorn")).read_text().split("\n")[0][2:].strip()
        for is_preloaded in True, False:
            configuration.write_text(f"# preload_app = True\npreload_app = {is_preloaded}\n")
            pid, _ = self.start_server(lambda port: [
                interpreter, "-B", "-m", *gunicorn(port, ("-c", configuration))], RECORDS="1")
            self.assertEqual(self.json("workers", pid)["preloaded"], is_preloaded)
            self.assertIn(pid, [row["pid"] for row in self.json("ps", "gunicorn")["processes"]])
