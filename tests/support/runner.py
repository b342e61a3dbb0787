"""Runs a module's unittest cases, with an exit status that tells ctest about skips."""
import sys
import unittest

SKIPPED_STATUS = 77


def run_tests():
    """Exits with 1 after a failure or without tests, and with SKIPPED_STATUS after any skip."""
    result = unittest.main(exit=False, verbosity=2).result
    if not result.wasSuccessful():
        sys.exit(1)
    if result.skipped:
        sys.exit(SKIPPED_STATUS)
    sys.exit(0 if result.testsRun else "no test was selected")
