"""tine find, and that no command changes its target."""
import json
import random
import re
import sys

from support import MIB, UNPRIVILEGED, WORK, Case, build, list_children, read_kernel_counters, run

NEEDLE = "needle in the heap"
HOLD_FILE = """
import ctypes, sys
block = ctypes.create_string_buffer(open(sys.argv[1], "rb").read())
print(ctypes.addressof(block), flush=True)
input()
"""


class Search(Case):
    def addresses(self, *arguments, **keywords):
        return [row["address"] for row in self.json("find", *arguments, **keywords)["matches"]]

    def test_a_literal_is_in_rodata_whether_resident_or_not(self):
        fixture = self.start(build("sections.c", "sections"), **UNPRIVILEGED)
        match, = self.json("find", fixture.pid, "a literal in rodata", **UNPRIVILEGED)["matches"]
        self.assertEqual((match["address"], match["section"], match["symbol"]),
                         (fixture.words[1], ".rodata", "in_rodata"))
        match, = self.json("find", fixture.pid, "a literal nobody read", **UNPRIVILEGED)["matches"]
        self.assertEqual((match["symbol"], match["symbol_offset_bytes"], match["resident"]),
                         ("untouched", 4 * MIB, False))

    def test_matches_across_pages_and_mappings(self):
        fixture = self.start_regions()
        self.assertIn(fixture.addresses["straddling"], self.addresses(fixture.pid, "STUVWXYZ"))
        first = int(fixture.addresses["many"], 16)
        planted = [hex(first + page * 4096) for page in range(511)]
        for spelling in "f0f1f2f3f4f5", "F0 F1 F2 F3 F4 F5", r"0xf0, 0xf1,\xf2\xf3 f4:f5":
            found = self.addresses(fixture.pid, "--hex", spelling)
            self.assertEqual([address for address in found if address in planted], planted)

    def test_a_limit_keeps_the_lowest_matches_and_counts_all(self):
        fixture = self.start_regions()
        everything = self.addresses(fixture.pid, "--hex", "f0f1f2f3f4f5")
        result = run("find", fixture.pid, "--hex", "f0f1f2f3f4f5", "--max", 100, "--json")
        report = json.loads(result.stdout)
        self.assertEqual([row["address"] for row in report["matches"]], everything[:100])
        self.assertEqual(report["match_count"], len(everything))
        self.assertIn("only the first 100", result.stderr)

    def test_only_the_touched_page_of_a_terabyte_is_read(self):
        report = self.json("find", self.start_process_tree(4, 0, 0, 1024).pid, NEEDLE)
        self.assertEqual([row["kind"] for row in report["matches"]],
                         ["constants", "anonymous", "anonymous"])
        self.assertLess(report["searched_bytes"], 8 * MIB)

    def test_a_kernel_without_pagemap_scan_gives_the_same(self):
        old_kernel = {"LD_PRELOAD": str(build("no_ioctl.c", "no_ioctl.so", "-shared", "-fPIC")),
                      "ASAN_OPTIONS": "verify_asan_link_order=0"}
        pid = self.start_process_tree(4, 0, 0, 1).pid
        self.assertEqual(self.addresses(pid, NEEDLE, env=old_kernel), self.addresses(pid, NEEDLE))

    def test_overlapping_matches_in_memory_that_repeats(self):
        dice = random.Random(1)
        text = "".join(dice.choice(["a", "ab", "aab", "abaab", "b"]) * dice.choice([1, 2, 7, 900])
                       for _ in range(1200))
        (WORK / "repeats").write_text(text)
        process = self.start(sys.executable, "-c", HOLD_FILE, WORK / "repeats")
        start = int(process.words[0])
        for pattern in "b" * 890, "ab" * 880 + "a", "abaab" * 850, "aab" * 800, "bbab":
            expected = [start + match.start() for match in re.finditer(f"(?={pattern})", text)]
            found = self.json("find", process.pid, pattern, "--max", 10**6)
            addresses = [int(match["address"], 16) for match in found["matches"]]
            self.assertEqual(found["match_count"], len(addresses))
            self.assertEqual([at for at in addresses if 0 <= at - start < len(text)], expected)
            self.assertGreater(len(expected), 10)

    def test_no_match(self):
        self.assertRegex(self.text("find", self.start_process_tree(1, 0, 0).pid, "absent text"),
                         "^0 matches")


class SideEffects(Case):
    def test_no_command_changes_rss_or_uss(self):
        for user in {}, UNPRIVILEGED:
            prefork = self.start_process_tree(32, 2, 1, 1, **user)
            self.send_command(prefork, "overwrite 8")
            members = [prefork.pid, *list_children(prefork.pid)]

            def measure_footprints():
                return [(sizes["Rss"], sizes["Uss"])
                        for sizes in map(read_kernel_counters, members)]

            before = measure_footprints()
            self.text("workers", prefork.pid, "--why", **user)
            for pid in members:
                for command in ["ps"], ["map"], ["where", "needle"], ["find", NEEDLE]:
                    self.text(command[0], pid, *command[1:], **user)
            self.assertEqual(measure_footprints(), before)
            self.doCleanups()
