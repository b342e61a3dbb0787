"""Runs commands in a temporary directory outside the checkout, without tine's variables."""
import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ["TINE_BUILD_DIR"]).resolve()
SUM = "4995000000\n"  # The output of consumer/main.c.
CLIENT_SUM = "1501500\n"  # The output of consumer/client.c.
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if not name.startswith(("TINE_", "LD_", "GIT_", "MAKE"))}


class OutsideCheckout(unittest.TestCase):
    """A subclass sets `prefix` to an installed tree."""

    @classmethod
    def setUpClass(cls):
        cls.directory = Path(tempfile.mkdtemp(prefix="tine-install-")).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.directory)
        shutil.copytree(HERE / "consumer", cls.directory / "consumer")

    @classmethod
    def run_command(cls, *command, **variables):
        result = subprocess.run(
            command, cwd=cls.directory, input="", capture_output=True, text=True,
            env={**ENVIRONMENT, "XDG_CACHE_HOME": str(cls.directory / "cache"), **variables})
        if result.returncode != 0:
            raise AssertionError(f"{command} ended with status {result.returncode}:\n"
                                 f"{result.stdout}{result.stderr}")
        return result.stdout + result.stderr

    @classmethod
    def install(cls, build_directory):
        cls.prefix = cls.directory / "prefix"
        cls.run_command("cmake", "--install", build_directory, "--prefix", cls.prefix)

    def find_file(self, name):
        (path,) = self.prefix.rglob(name)
        return path

    def get_flags(self, package):
        return shlex.split(self.run_command(
            "pkg-config", "--cflags", "--libs", package,
            PKG_CONFIG_PATH=str(self.find_file(f"{package}.pc").parent)))

    def link_client(self, compiler, flags=None):
        warnings = self.run_command(*compiler, "-O2", "consumer/client.c", "-o", "client",
                                    *(flags or self.get_flags("bdw-gc")))
        self.assertEqual(warnings, "")
        return self.directory / "client"

    def check_runs_on_tine(self, command, expected, **variables):
        output = self.run_command(*command, TINE_STATS="on", **variables)
        self.assertTrue(output.startswith(expected), output)
        self.assertRegex(output, r"collections +\d+ young, [1-9]\d* full")

    def check_client(self, client):
        self.check_runs_on_tine([client], CLIENT_SUM)

    def check_cmake_project(self, *definitions, **variables):
        self.run_command("cmake", "-G", "Ninja", "-S", "consumer", "-B", "out", *definitions,
                         **variables)
        self.run_command("cmake", "--build", "out", "-j", "2", **variables)
        for program, is_shared in (("out/with_shared", True), ("out/with_static", False)):
            self.assertEqual(self.run_command(program), SUM)
            self.assertEqual("libtine.so" in self.run_command("readelf", "-d", program), is_shared)
