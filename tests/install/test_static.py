"""Fully static programs on an installed tine, on glibc and on musl."""
import json
import subprocess
import unittest

from support import BUILD, CLIENT_SUM, ENVIRONMENT, ROOT, SUM, OutsideCheckout


class StaticPrograms:
    """A subclass sets `compiler` and `has_backtrace`."""

    def assert_static(self, program):
        self.assertNotRegex(self.run_command("readelf", "-ld", program), "INTERP|NEEDED")

    def test_a_libgc_program_runs_and_can_be_inspected(self):
        client = self.link_client([*self.compiler, "-static"])
        self.assert_static(client)
        self.check_client(client)
        with subprocess.Popen([client], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                              env={**ENVIRONMENT, "TINE_SAMPLE_ALLOCATIONS": "on",
                                   "TINE_SAMPLE_INTERVAL": "1k"}) as process:
            self.assertEqual(process.stdout.readline(), CLIENT_SUM)
            statistics = self.run_command(BUILD / "tine", "stat", str(process.pid))
            self.run_command(BUILD / "tine", "dump", str(process.pid), "heap.dump")
        self.assertEqual(process.returncode, 0)
        self.assertIn("Pause", statistics)
        summary = self.run_command(BUILD / "tine", "heap", "--json", "heap.dump")
        self.assertGreaterEqual(json.loads(summary)["object_count"], 2000)
        self.assertIn("static_list", summary)
        self.assertEqual("build_list" in summary, self.has_backtrace)

    def test_a_libtine_program_runs(self):
        self.run_command(*self.compiler, "-static", "-O2", "consumer/main.c",
                         *self.get_flags("tine"))
        self.assert_static("a.out")
        self.assertEqual(self.run_command("./a.out"), SUM)


class Glibc(StaticPrograms, OutsideCheckout):
    compiler = ["cc"]
    has_backtrace = True

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.install(BUILD)

    def test_the_archive_exports_no_internal_name(self):
        names = self.run_command("nm", "-gj", "--defined-only", self.find_file("libgc.a")).split()
        self.assertIn("GC_dlopen", names)
        self.assertEqual([name for name in names if not name.startswith(("GC_", "tine_"))], [])

    def test_a_static_pie_runs(self):
        self.check_client(self.link_client(
            ["cc", "-static-pie"], [f"-L{self.find_file('libgc.a').parent}", "-lgc"]))

    def test_a_crystal_program_runs(self):
        workload = ROOT / "bench/workloads/extra-crystal"
        self.run_command("crystal", "build", "--static", "--no-debug", "--link-flags",
                         f"-L{self.find_file('libgc.a').parent}", workload / "main.cr",
                         "-o", "main")
        self.assert_static("main")
        self.check_runs_on_tine([workload / "run", self.directory, "short"],
                                (workload / "expected-short").read_text(), TINE_STRESS="5000")


class Musl(StaticPrograms, OutsideCheckout):
    compiler = ["musl-gcc", "-idirafter", "/usr/include"]
    has_backtrace = False

    @classmethod
    def setUpClass(cls):
        """An unoptimised build is quick. `make test-musl` tests the optimised one."""
        super().setUpClass()
        build = BUILD / "tests/install/musl"
        cls.run_command("cmake", "-G", "Ninja", "-S", ROOT, "-B", build,
                        "--toolchain", ROOT / "cmake/musl.cmake", "-DCMAKE_BUILD_TYPE=None",
                        *(f"-DTINE_BUILD_{part}=OFF" for part in ("COMMAND", "EXAMPLES", "TESTS")))
        cls.run_command("cmake", "--build", build, "-j", "2")
        cls.install(build)

    def test_a_dynamic_libgc_program_runs(self):
        self.check_client(self.link_client(self.compiler))


if __name__ == "__main__":
    unittest.main()
