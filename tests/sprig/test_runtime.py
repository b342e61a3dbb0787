"""sprig as a user of tine: its samples in every mode, a full heap, and the tutorial."""
import re
import subprocess
import tempfile
import unittest

from support import BUILD, ROOT, STRESS, get_output, run_program

SPRIG = ROOT / "examples/sprig"
TUTORIAL = (ROOT / "docs/embedding.md").read_text()
# The samples are too small to start a concurrent cycle without stress.
MODES = {"normal": {}, "stress": STRESS, "concurrent": {**STRESS, "TINE_MODE": "concurrent"}}


class Runtime(unittest.TestCase):
    def test_samples(self):
        samples = sorted((SPRIG / "samples").glob("*.sprig"))
        self.assertGreaterEqual(len(samples), 5)
        for sample in samples:
            source, expected = sample.read_text(), sample.with_suffix(".expected").read_text()
            for mode, environment in MODES.items():
                with self.subTest(sample=sample.name, mode=mode):
                    self.assertEqual(get_output(source, **environment), expected)
            self.assertEqual(get_output(source, "--generic"), expected)

    def test_a_full_heap_is_an_error_that_a_program_survives(self):
        for growth in ('l.push("item {l.length()}")', 'l.push(Symbol(l.length()))',
                       'l.push([]); w[l[l.length() - 1]] = 1',
                       'l = [l.join("") + "ab"]; l.push(l[0])'):
            with self.subTest(growth):
                process = run_program(f"""fn fill() {{ let l = []; let w = WeakMap()
                                    while true {{ {growth} }} }}
                                  try {{ fill() }} catch message {{ print(message) }}
                                  for i in 0..100000 {{ [i, i] }}
                                  print("still running")
                                  fill()""", TINE_MAX_HEAP="8m")
                self.assertRegex(process.stdout, "^out of memory.*\nstill running\n$")
                self.assertRegex(process.stderr, "/dev/stdin:2: out of memory")
                self.assertEqual(process.returncode, 1)

    def test_objects_move_under_stress(self):
        source = (SPRIG / "samples/trees.sprig").read_text() + "print(moved_bytes())"
        self.assertGreater(int(get_output(source, **STRESS).split()[-1]), 1 << 20)

    def test_unused_symbols_are_collected(self):
        self.assertEqual(get_output('for i in 0..500000 { Symbol("symbol {i}") }; print(#done)',
                                    TINE_MAX_HEAP="8m"), "done\n")

    @unittest.skipUnless((BUILD / "tine").exists(), "the command is not built")
    def test_a_dump_has_sprigs_type_names(self):
        with tempfile.TemporaryDirectory() as directory:
            dump_path = f"{directory}/dump"
            run_program("""class Order { customer, previous }
                           let last = nil
                           while true { last = Order(["somebody"], last) }""",
                        TINE_MAX_HEAP="8m", TINE_DUMP_ON_OOM=dump_path)
            report = subprocess.check_output([BUILD / "tine", "heap", "--top=99", dump_path],
                                             text=True)
        for name in ("Order", "List", "sprig node"):
            self.assertRegex(report, rf"\b{name}\b")

    def test_the_verifier_reports_a_missing_barrier(self):
        process = run_program((SPRIG / "samples/jobs.sprig").read_text(),
                              program=BUILD / "tests/sprig/sprig-without-barrier",
                              TINE_STRESS="100", TINE_VERIFY="1")
        quoted = re.search("^tine: heap check: .*", TUTORIAL, re.M)[0]
        self.assertNotEqual(process.returncode, 0)
        self.assertRegex(process.stderr, re.sub("0x[0-9a-f]+", "0x[0-9a-f]+", re.escape(quoted)))

    def test_the_tutorial_quotes_the_source(self):
        source = " ".join(" ".join(path.read_text() for path in SPRIG.glob("*.[ch]")).split())
        snippets = re.findall("```c\n(.*?)```", TUTORIAL, re.S)
        self.assertGreater(len(snippets), 5)
        for snippet in snippets:
            self.assertTrue(" ".join(snippet.split()) in source, snippet)


if __name__ == "__main__":
    unittest.main()
