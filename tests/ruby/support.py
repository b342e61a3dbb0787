"""Where the Ruby tests find their programs, and how they run them."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("TINE_BUILD_DIR", ROOT / "build")).resolve()
TINE = BUILD / "tine"
MODULE = BUILD / "lib/tine/librubygc.tine.so"
RUBY = BUILD / "ruby/bin/ruby"
SOURCE = BUILD / "ruby/source"
SYSTEM_RUBY = Path("/usr/bin/ruby")
CLEAN_ENVIRONMENT = {name: value for name, value in os.environ.items()
                     if not name.startswith(("TINE_", "LD_", "RUBY", "GEM_", "BUNDLE"))}
ON_TINE = {**CLEAN_ENVIRONMENT, "RUBY_GC_LIBRARY": "tine"}


class RubyTestCase(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_command(self, *command, base=CLEAN_ENVIRONMENT, timeout=300, **variables):
        return subprocess.run(command, env={**base, **variables}, cwd=self.directory, text=True,
                              errors="replace", stdin=subprocess.DEVNULL, capture_output=True,
                              timeout=timeout)

    def read_output(self, *command, **options):
        """Runs a command that must succeed, and returns its stdout."""
        result = self.run_command(*command, **options)
        self.assertEqual(result.returncode, 0, result.stdout[-6000:] + result.stderr[-3000:])
        return result.stdout

    def run_ruby(self, *arguments, **options):
        return self.read_output(RUBY, "--disable-gems", *arguments, base=ON_TINE, **options)

    def start_process(self, *command, base=CLEAN_ENVIRONMENT, **variables):
        process = self.enterContext(subprocess.Popen(
            command, env={**base, **variables}, cwd=self.directory, text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE))
        self.addCleanup(process.terminate)
        return process
