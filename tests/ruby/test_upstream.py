"""Ruby's own test suites on the module: a quick part, or all with TINE_FULL_RUBY_TESTS=1."""
import os
import re
import unittest

from support import BUILD, HERE, ON_TINE, RUBY, SOURCE, RubyTestCase

IS_FULL = os.environ.get("TINE_FULL_RUBY_TESTS") == "1"
VERIFYING = {"TINE_VERIFY": "on", "TINE_YOUNG_SIZE": "256k"}


class Bootstraptest(RubyTestCase):
    def run_sets(self, *options, **variables):
        result = self.run_command(RUBY, "--disable-gems", SOURCE / "bootstraptest/runner.rb", "-q",
                                  f"--ruby={RUBY} --disable-gems", *options, base=ON_TINE,
                                  timeout=3600, **variables)
        self.assertRegex(result.stdout + result.stderr, r"PASS all [1-9]\d* tests")

    def test_quick_sets(self):
        self.run_sets("--sets=finalizer,fork,gc,objectspace")

    def test_under_the_verifier(self):
        self.run_sets("--sets=class,eval,proc", **VERIFYING)

    def test_under_gc_stress(self):
        self.run_sets("--stress", "--sets=attr,struct")

    @unittest.skipUnless(IS_FULL, "only in the full run")
    def test_everything(self):
        self.run_sets()


class TestRuby(RubyTestCase):
    def run_files(self, names, *options, **variables):
        output = self.run_ruby(
            f"-r{SOURCE}/tool/lib/_tmpdir", SOURCE / "test/runner.rb",
            f"--ruby={RUBY} --disable-gems", f"--excludes-dir={SOURCE}/test/.excludes",
            f"--excludes-dir={HERE}/excludes", "--name=!/memory_leak/", "--timeout-scale=4",
            *options, *(SOURCE / "test/ruby" / name for name in names), timeout=7200,
            RUBYLIB=str(BUILD / "ruby/test-extensions"), **variables)
        self.assertRegex(output, r"[1-9]\d* tests, \d+ assertions, 0 failures, 0 errors")

    def test_quick_files(self):
        self.run_files(["test_gc.rb", "test_objectspace.rb", "test_weakmap.rb",
                        "test_weakkeymap.rb", "test_shapes.rb"])

    def test_under_the_verifier(self):
        self.run_files(["test_struct.rb", "test_enumerator.rb", "test_weakkeymap.rb",
                        "test_class.rb"], **VERIFYING)

    def test_under_gc_stress(self):
        self.run_files(["test_comparable.rb", "test_ifunless.rb"], "--gc-stress")

    @unittest.skipUnless(IS_FULL, "only in the full run")
    def test_everything(self):
        self.run_files(["."])

    def test_few_tests_are_excluded(self):
        lines = [line for path in (HERE / "excludes").iterdir()
                 for line in path.read_text().splitlines()]
        self.assertEqual([line for line in lines
                          if not re.fullmatch(r'exclude\(:test_\w+, ".+"\)', line)], [])
        self.assertLessEqual(len(lines), 35)
