"""Starts the leaking programs on tine."""
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import BUILD, TINE, WORK, Case

HERE = Path(__file__).resolve().parent
LEAK = shutil.copy(BUILD / "tests/observe/observe_leak", WORK / "leak")
shutil.copytree(BUILD / "lib/tine", WORK / "lib/tine")
SESSIONS, SESSION_BYTES = 20000, 208


class Observed(Case):
    def setUp(self):
        self.directory = Path(tempfile.mkdtemp(dir=WORK))
        self.directory.chmod(0o777)

    def start_on_tine(self, *words, **keywords):
        process = self.launch(TINE, "run", *words, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              **keywords)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def start_leak(self, *flags, mode="input", **keywords):
        return self.start_on_tine(*flags, "--", LEAK, mode, **keywords)

    def send_command(self, process, command):
        print(command, file=process.stdin, flush=True)
        self.assertEqual(process.stdout.readline(), "done\n")

    def dump(self, process, *flags, name="heap.dump", **keywords):
        self.text("dump", process.pid, "-o", self.directory / name, "--timeout", "60", *flags,
                  **keywords)
        return self.directory / name

    def assert_leak_found(self, dump, sessions=SESSIONS):
        root = self.json("heap", dump)["roots"][0]
        self.assertEqual((root["name"], root["retained_bytes"]),
                         ("session_cache", sessions * SESSION_BYTES))
