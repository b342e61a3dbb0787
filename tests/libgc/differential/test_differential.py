"""Seeded random sequences of libgc calls give the same output on libgc and on the drop-in.

FIRST_SEED and SEED_COUNT choose other sequences.
"""
import difflib
import itertools
import os
import subprocess
import unittest
from pathlib import Path

from runner import run_tests

FIRST_SEED = int(os.environ.get("FIRST_SEED", 1))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("SEED_COUNT", 30)))


def run_sequence(seed, library, **variables):
    directory = Path(os.environ[library]).parent
    variables.update(LD_LIBRARY_PATH=str(directory), GC_PRINT_STATS="1")
    return subprocess.run([os.environ["SEQUENCE"], str(seed)], env={**os.environ, **variables},
                          capture_output=True, text=True, timeout=60)


class Sequences(unittest.TestCase):
    def test_output_is_identical(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                expected = run_sequence(seed, "BOEHM_LIBGC")
                actual = run_sequence(seed, "DROP_IN", TINE_VERIFY="1")
                self.assertEqual((expected.returncode, actual.returncode), (0, 0), actual.stderr)
                self.assertNotIn("tine: GC #", expected.stderr)
                self.assertIn("tine: GC #", actual.stderr)
                self.assertIn("finalized", expected.stdout)
                if expected.stdout != actual.stdout:
                    lines = difflib.unified_diff(expected.stdout.splitlines(),
                                                 actual.stdout.splitlines(),
                                                 "libgc", "tine", lineterm="")
                    self.fail("\n".join(itertools.islice(lines, 30)))


if __name__ == "__main__":
    run_tests()
