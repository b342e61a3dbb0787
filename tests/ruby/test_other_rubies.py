"""The module and `tine run`, given a Ruby that cannot use them."""
import unittest

from support import MODULE, SYSTEM_RUBY, TINE, RubyTestCase


class OtherRubies(RubyTestCase):
    def setUp(self):
        super().setUp()
        if not SYSTEM_RUBY.exists():
            self.skipTest(f"{SYSTEM_RUBY} is missing")
        self.version = self.read_output(SYSTEM_RUBY, "-e", "print RUBY_VERSION[/\\d+\\.\\d+/]")
        if self.version == "3.4":
            self.skipTest(f"{SYSTEM_RUBY} is the supported version")

    def test_loading_the_module_names_both_versions(self):
        result = self.run_command(SYSTEM_RUBY, "-rfiddle", "-e", "Fiddle.dlopen(ARGV[0])", MODULE)
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"supports Ruby 3.4 only, but this is Ruby {self.version}", result.stderr)

    def test_tine_run_warns_once_and_runs_the_program(self):
        result = self.run_command(TINE, "run", "--", SYSTEM_RUBY, "-e",
                                  "system(RbConfig.ruby, '-e', 'p ENV[%(RUBY_GC_LIBRARY)]')",
                                  RUBY_GC_LIBRARY="tine")
        self.assertEqual((result.returncode, result.stdout), (0, "nil\n"))
        self.assertEqual(result.stderr.count("runs on its own collector"), 1)
        self.assertIn("--with-modular-gc", result.stderr)


if __name__ == "__main__":
    unittest.main()
