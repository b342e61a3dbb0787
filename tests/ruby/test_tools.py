"""tine's commands on a Ruby process."""
import json
import shutil
import unittest

from support import RUBY, SYSTEM_RUBY, TINE, RubyTestCase

PRINT_COLLECTOR = "puts GC.config[:implementation]"
LEAKING_PROGRAM = """
    module Shop
      Order = Struct.new(:note)
      ORDERS = Array.new(2000) { Order.new("x" * 5000) }
    end
    Visit = Class.new
    $visits = Array.new(3000) { Visit.new }
    puts "ready"
    $stdout.flush
"""


class Run(RubyTestCase):
    def test_it_selects_the_module_through_a_script(self):
        script = self.directory / "server"
        script.write_text(f"#!/usr/bin/env ruby\n{PRINT_COLLECTOR}\n")
        script.chmod(0o755)
        result = self.run_command(TINE, "run", "--stats", "--log=gc.log", "--", script,
                                  PATH=f"{RUBY.parent}:/usr/bin")
        self.assertEqual(result.stdout, "tine\n")
        self.assertIn("collections", result.stderr)
        self.assertIn("Pause", (self.directory / "gc.log").read_text())

    def test_the_module_need_not_be_installed_in_that_ruby(self):
        shutil.copytree(RUBY.parent, self.directory / "bin")
        (self.directory / "lib").mkdir()
        for path in (RUBY.parents[1] / "lib").iterdir():
            if path.name != "gc":
                (self.directory / "lib" / path.name).symlink_to(path)
        self.assertEqual(self.read_output(TINE, "run", "--", "bin/ruby", "--disable-gems", "-e",
                                          PRINT_COLLECTOR), "tine\n")

    @unittest.skipUnless(SYSTEM_RUBY.exists(), f"{SYSTEM_RUBY} is missing")
    def test_each_child_gets_what_it_can_use(self):
        result = self.run_command(TINE, "run", "--", RUBY, "-e", f"""
            system("{SYSTEM_RUBY}", "-e", "p ENV['RUBY_GC_LIBRARY']")
            system("{RUBY}", "-e", "{PRINT_COLLECTOR}")""")
        self.assertEqual((result.stdout, result.stderr), ("nil\ntine\n", ""))


class Observing(RubyTestCase):
    def start_leaking_program(self, ending):
        process = self.start_process(TINE, "run", "--", RUBY, "-e", LEAKING_PROGRAM + ending)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def assert_dump_explains_the_leaks(self, process):
        self.read_output(TINE, "dump", "-o", "heap.dump", str(process.pid))
        self.assertIsNone(process.poll())
        summary = json.loads(self.read_output(TINE, "heap", "--json", "heap.dump"))
        counts = {entry["name"]: entry["count"] for entry in summary["types"]}
        self.assertEqual((counts["Shop::Order"], counts["Visit"]), (2000, 3000))
        largest_root = summary["roots"][0]
        self.assertEqual(largest_root["name"], "Shop::ORDERS")
        self.assertGreater(largest_root["retained_bytes"], 2000 * 5000)
        self.assertIn("$visits", self.read_output(TINE, "heap", "--path", "Visit", "heap.dump"))

    def test_a_dump_of_a_sleeping_process(self):
        self.assert_dump_explains_the_leaks(self.start_leaking_program("sleep 60"))

    def test_a_dump_of_a_busy_process(self):
        self.assert_dump_explains_the_leaks(
            self.start_leaking_program("1_000_000_000.times { Object.new }"))

    def test_a_dump_when_memory_runs_out(self):
        self.run_ruby("-e", "LEAK = []; begin; loop { LEAK << [1] }; rescue NoMemoryError; end",
                      TINE_MAX_HEAP="16m", TINE_DUMP_ON_OOM="heap.dump")
        summary = json.loads(self.read_output(TINE, "heap", "--json", "heap.dump"))
        self.assertEqual(summary["roots"][0]["name"], "LEAK")

    def test_stat_and_watch_read_the_flight_recorder(self):
        pid = str(self.start_leaking_program("GC.start; sleep 60").pid)
        self.assertIn("external_bytes", self.read_output(TINE, "stat", "--json", pid))
        self.read_output(TINE, "watch", "-o", "memory.db", "--duration=1s", pid)
        self.assertGreater((self.directory / "memory.db").stat().st_size, 0)
