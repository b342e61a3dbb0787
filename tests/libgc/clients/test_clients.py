"""The drop-in's exports, and packaged programs that the workloads do not cover."""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from runner import run_tests

HERE = Path(__file__).resolve().parent
DROP_IN = Path(os.environ["DROP_IN"])
BOEHM = Path(os.environ["BOEHM_LIBGC"])
CONDA_PREFIX = Path(os.environ["CONDA_GUILE_PREFIX"])
SANITIZER_RUNTIME = os.environ["SANITIZER_RUNTIME"]

# Boehm's library exports these, but no public header declares them, and they show its own tables.
INTERNALS = {"GC_arrays", "GC_objfreelist_ptr", "GC_aobjfreelist_ptr", "GC_uobjfreelist_ptr",
             "GC_auobjfreelist_ptr"}


def read_exports(library):
    """Maps each GC_ name to its size if it is a variable, and to None if it is a function."""
    listing = subprocess.check_output(["nm", "-DP", "--defined-only", library], text=True)
    rows = (line.split() for line in listing.splitlines() if line.startswith("GC_"))
    return {row[0]: None if row[1] in "TWi" else int(row[3], 16) for row in rows}


class Case(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def assert_exports_all_of(self, library):
        expected = {name: size for name, size in read_exports(library).items()
                    if name not in INTERNALS}
        self.assertGreater(len(expected), 280)
        self.assertEqual(expected.items() - read_exports(DROP_IN).items(), set())

    def run_on_tine(self, *command, stress=0, **variables):
        """The output of a command that collected at least once under the heap verifier."""
        settings = {"LD_PRELOAD": str(DROP_IN), "GC_PRINT_STATS": "1", "TINE_VERIFY": "1",
                    "TINE_STRESS": str(stress), "HOME": str(self.work), **variables}
        result = subprocess.run(command, cwd=self.work, env={**os.environ, **settings},
                                stdin=subprocess.DEVNULL, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, "tine: GC #")
        return result.stdout


class Exports(Case):
    def test_every_symbol_is_exported_with_the_same_type_and_size(self):
        self.assert_exports_all_of(BOEHM)

    def test_every_name_is_used_by_a_case(self):
        sources = "".join(path.read_text() for path in HERE.parent.rglob("*.[ch]"))
        sources += " ".join(f"GC_set_{name} GC_get_{name}"
                            for name in re.findall(r"EXPECT_ROUND_TRIP\((\w+)", sources))
        functions = {name for name, size in read_exports(DROP_IN).items() if size is None}
        self.assertEqual(functions - set(re.findall(r"GC_\w+", sources)), set())


class DebianPrograms(Case):
    def test_libgccpp(self):
        subprocess.run(["c++", "-O1", HERE / "containers.cc", "-lgccpp", "-lgc", "-o", "program"],
                       cwd=self.work, check=True)
        total = sum(i * i for i in range(200000) if i % 100 < 2)
        self.assertEqual(self.run_on_tine("./program"), f"{total} destroyed\nrefused\n")

    def test_poke(self):
        data = bytes(range(256)) * 32
        (self.work / "data").write_bytes(data)
        (self.work / "sum.pk").write_text("""
            type Pair = struct { uint<8> low; uint<8> high; };
            var file = open("data");
            var total = 0L;
            for (pair in Pair[4096] @ file : 0#B) total += pair.low + 256L * pair.high;
            printf("%i64d\\n", total);
        """)
        total = sum(data[0::2]) + 256 * sum(data[1::2])
        self.assertEqual(self.run_on_tine("poke", "-q", "-L", "sum.pk"), f"{total}\n")

    def test_stalin_and_a_program_that_it_compiles(self):
        (self.work / "lists.sc").write_text("""
            (define (count-down n) (if (= n 0) '() (cons n (count-down (- n 1)))))
            (define kept (make-vector 10 '()))
            (do ((i 0 (+ i 1))) ((= i 2000)) (vector-set! kept (remainder i 10) (count-down i)))
            (display (apply + (map length (vector->list kept))))
        """)
        # It starts gcc, which needs a sanitizer's runtime to come first.
        self.run_on_tine("stalin", "-On", "lists.sc", LD_PRELOAD=f"{SANITIZER_RUNTIME} {DROP_IN}",
                         ASAN_OPTIONS="detect_leaks=0")
        self.assertEqual(self.run_on_tine("./lists", stress=100000), str(sum(range(1990, 2000))))

    def test_guile_threads_grow_their_vm_stacks(self):
        output = self.run_on_tine("guile", "--no-auto-compile", HERE / "stack_growth.scm")
        self.assertEqual(output, str(5 * 8 * sum(range(50001))))

    def test_mmv(self):
        for number in range(300):
            (self.work / f"old-{number}.txt").write_text(str(number))
        self.run_on_tine("mmv", "old-*.txt", "#1.new", stress=50)
        self.assertEqual({path.name: path.read_text() for path in self.work.iterdir()},
                         {f"{number}.new": str(number) for number in range(300)})


@unittest.skipUnless(shutil.which("micromamba"), "micromamba is not installed")
class CondaGuile(Case):
    """It is built against a newer libgc, which its RPATH names."""

    @classmethod
    def setUpClass(cls):
        if not (CONDA_PREFIX / "bin/guile").exists():
            subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", CONDA_PREFIX,
                            "--channel", "conda-forge", "guile"], check=True)

    def test_the_newer_symbols_are_exported(self):
        self.assert_exports_all_of(CONDA_PREFIX / "lib/libgc.so.1")

    def test_threads_grow_their_vm_stacks(self):
        output = self.run_on_tine(CONDA_PREFIX / "bin/guile", "--no-auto-compile",
                                  HERE / "stack_growth.scm")
        self.assertEqual(output, str(5 * 8 * sum(range(50001))))

    def test_threads_weak_tables_and_guardians(self):
        output = self.run_on_tine(CONDA_PREFIX / "bin/guile", "-c", """
            (use-modules (ice-9 threads) (srfi srfi-1))
            (define table (make-weak-key-hash-table))
            (define guardian (make-guardian))
            (define kept (map list (iota 100)))
            (for-each (lambda (key) (hashq-set! table key #t)) kept)
            (for-each (lambda (n) (hashq-set! table (list n) #t) (guardian (list n))) (iota 1000))
            (define sums (par-map (lambda (n) (fold + 0 (iota (* n 10000)))) (iota 20)))
            (gc) (gc)
            (write (list (apply + sums)
                         (<= 100 (hash-fold (lambda (k v n) (+ n 1)) 0 table) 200)
                         (let wait () (if (guardian) #t (begin (gc) (wait))))))
        """)
        total = sum(sum(range(n * 10000)) for n in range(20))
        self.assertEqual(output, f"({total} #t #t)")


if __name__ == "__main__":
    run_tests()
