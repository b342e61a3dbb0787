"""Bad input gets a message with the cause, and a status that is not zero."""
import os
import random
import unittest

from support import (IS_ROOT, PREFORK_SOURCE, TINE, UNPRIVILEGED, WORK, Case, build,
                     build_prefork_program, run)

COMMANDS = [["ps"], ["map"], ["where", "main"], ["find", "text"], ["workers"]]
NO_SUCH_PID = 1 << 23  # Above the kernel's highest.


class Processes(Case):
    def test_a_missing_process(self):
        for name, *rest in COMMANDS:
            self.assert_fails([name, NO_SUCH_PID, *rest], f"no process {NO_SUCH_PID}.*tine ps")
            self.assert_fails([name, "9" * 30, *rest], "no process 999")
            self.assert_fails([name, "no\x1bname", *rest], r"no process is named 'no\\x1bname'")

    def test_one_missing_process_does_not_spoil_a_listing(self):
        result = self.assert_fails(["ps", NO_SUCH_PID, os.getpid(), "--csv"], "no process")
        self.assertIn(f"\n{os.getpid()},", result.stdout)

    @unittest.skipUnless(IS_ROOT, "needs two users")
    def test_denied_access(self):
        pid = self.start_process_tree(1, 1, 1).pid
        for name, *rest in COMMANDS:
            self.assert_fails([name, pid, *rest], "denied: .*another user.*sudo", **UNPRIVILEGED)

    def test_an_ambiguous_name(self):
        first, second = sorted(self.start_process_tree(1, 0, 0).pid for _ in range(2))
        self.assert_fails(["map", build_prefork_program().name], f"give one pid: {first} {second}")

    def test_a_missing_symbol_or_address(self):
        pid = self.start_process_tree(1, 0, 0).pid
        self.assert_fails(["where", pid, "no_such_name"], "has no symbol 'no_such_name'")
        self.assert_fails(["where", pid, "0x10"], "nothing is mapped at 0x10")
        self.assert_fails(["where", pid, "0xzz"], "not an address", 2)


class CommandLines(Case):
    def test_usage_errors(self):
        pid = os.getpid()
        for arguments, message in (
                (["nonsense"], "not a command"), (["ps", "--nonsense"], "Unknown option"),
                (["ps", "--sort", "colour"], "choose from pss"),
                (["ps", "--json", "--csv"], "one of"),
                (["ps", "--tree", "--group", "user"], "one of"), (["map"], "expected PID"),
                (["map", pid, pid], "unexpected argument"), (["find", pid, ""], "empty"),
                (["find", pid, "--hex", "abc"], "pairs"), (["where", pid, ""], "empty"),
                (["workers", pid, "--limit", "lots"], "not a size")):
            self.assert_fails(arguments, message, 2)

    def test_help_has_an_example(self):
        for name, *_ in COMMANDS:
            self.assertIn(f"\n  {name} ", self.text("--help"))
            self.assertIn(f"Examples:\n  tine {name} ", self.text("help", name))

    def test_a_full_disk_is_an_error(self):
        self.assertNotEqual(os.system(f"{TINE} ps {os.getpid()} >/dev/full 2>/dev/null"), 0)


class Files(Case):
    def test_files_that_are_not_elf(self):
        os.mkfifo(WORK / "pipe")
        (WORK / "empty").touch()
        for path, message in ((PREFORK_SOURCE, "not an ELF file"),
                              (WORK / "empty", "not an ELF file"),
                              (WORK / "pipe", "not a regular file"), (WORK, "not a regular file"),
                              (WORK / "missing", "No such file")):
            self.assert_fails(["map", path], message)

    def test_a_file_that_is_cut_short(self):
        original = build("on_libgc.c", "small", "-lgc").read_bytes()
        for length in 8, 40, 64, 1000, len(original) - 1:
            (WORK / "cut").write_bytes(original[:length])
            self.assert_fails(["map", WORK / "cut"], "damaged ELF file.*reinstall")

    def test_random_damage_never_crashes(self):
        original = build("on_libgc.c", "small", "-lgc").read_bytes()
        generator = random.Random(1)
        for _ in range(150):
            damaged = bytearray(original)
            for _ in range(6):  # The headers and tables are at the two ends.
                damaged[generator.randrange(-3500, 200)] = generator.choice([0, 1, 0x7f, 0xff])
            (WORK / "damaged").write_bytes(damaged)
            result = run("map", WORK / "damaged")
            self.assertIn(result.returncode, (0, 1), result.stderr)
            self.assertEqual("ELF file" in result.stderr, result.returncode == 1, result.stderr)
