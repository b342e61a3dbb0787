"""tine map, on processes with known layouts and on files."""
import csv
import os
import re
import unittest

from support import (BUILD, KIB, MIB, UNPRIVILEGED, WORK, Case, build, capture_output,
                     read_kernel_counters)


def find_region(report, address):
    return next(row for row in report["regions"] if row["end"]
                and int(row["start"], 16) <= int(address, 16) < int(row["end"], 16))


def sections_by_objdump(path):
    return {name: (int(size, 16), int(address, 16)) for name, size, address
            in re.findall(r"(?m)^ +\d+ (\S+) +(\w+) +(\w+)", capture_output("objdump", "-h", path))}


class Processes(Case):
    def test_sections_have_objdumps_sizes_and_rows_add_up_to_the_kernels(self):
        program = build("sections.c", "static", "-static")
        pid = self.start(program).pid
        report = self.json("map", pid)
        rows = {row["section"]: row for row in report["regions"] if row["section"]}
        for name in ".text", ".rodata", ".data", ".bss":
            self.assertEqual((rows[name]["size_bytes"], int(rows[name]["start"], 16)),
                             sections_by_objdump(program)[name])
        self.assert_near(rows[".bss"]["uss_bytes"], 4, 2 * MIB + 64 * KIB)
        kernel = read_kernel_counters(pid)
        for key, name in ("rss_bytes", "Rss"), ("uss_bytes", "Uss"):
            self.assertEqual(report["total"][key], kernel[name])
            for table in "regions", "kinds":
                self.assertEqual(sum(row[key] for row in report[table]), kernel[name])

    def test_every_kind_of_memory_is_labelled_without_privileges(self):
        fixture = self.start_regions(**UNPRIVILEGED)
        report = self.json("map", fixture.pid, **UNPRIVILEGED)
        kinds = {"heap": "heap", "large": "malloc large blocks", "shared": "shared memory",
                 "system_v": "shared memory", "hugetlb": "hugetlb"}
        for name, kind in kinds.items():
            self.assertEqual(find_region(report, fixture.addresses[name])["kind"], kind, name)
        shared = find_region(report, fixture.addresses["shared"])
        self.assertEqual((shared["size_bytes"], shared["rss_bytes"]), (2 * MIB, MIB))
        threads = {int(word): local for word, local in fixture.addresses.items() if word.isdigit()}
        self.assertEqual(len(threads), 16)
        for thread, local in threads.items():
            self.assertEqual(find_region(report, local)["thread"], thread)
        self.assertIn("libc.so.6 .text", [row["label"] for row in report["regions"]])

    def test_what_threads_malloc_and_free_is_assigned_to_arenas(self):
        fixture = self.start_regions(env={"MALLOC_ARENA_MAX": "64"})
        report = self.json("map", fixture.pid)
        self.assertEqual(sum(row["kind"] == "malloc arena" for row in report["regions"]), 16)
        summary = self.text("map", fixture.pid, "--summary", "--csv")
        largest = next(csv.DictReader(summary.splitlines()))
        self.assertEqual(largest["kind"], "malloc arena")
        self.assert_near(int(largest["uss_bytes"]), 32)

    def test_pythons_own_pools_are_not_taken_for_arenas(self):
        fixture = self.start("/usr/bin/python3", "-uc",
                             "data = [[n] for n in range(1500000)]; print('ready'); input()")
        self.assertNotIn("malloc arena", self.text("map", fixture.pid))

    @unittest.skipUnless((BUILD / "lib/tine/libgc.so.1").exists(), "needs the drop-in")
    def test_tines_heap_and_side_tables(self):
        program = build("on_libgc.c", "on_libgc", "-lgc")
        fixture = self.start(BUILD / "tine", "run", program)
        report = self.json("map", fixture.pid)
        self.assertEqual(find_region(report, fixture.words[0])["label"], "tine heap")
        self.assertIn("tine side tables", [row["kind"] for row in report["kinds"]])
        self.assertNotIn("tine heap", self.text("map", self.start(program).pid))

    def test_odd_paths(self):
        files = [WORK / os.fsdecode(name) for name
                 in (b"a [b] c ", b"line\nfeed\x1b", b"\xff", b"kept (deleted)", b"removed")]
        for file in files:
            file.write_text("x")
        pid = self.start_regions(*files).pid
        files[-1].unlink()
        labels = {row["path"]: row["label"] for row in self.json("map", pid)["regions"]}
        for name in "a [b] c ", "line\nfeed\x1b", "\\xff", "kept (deleted)":
            self.assertEqual(labels[f"{WORK}/{name}"], f"{WORK}/{name}")
        self.assertEqual(labels[f"{WORK}/removed"], f"{WORK}/removed (deleted)")
        self.assertIn(r"line\x0afeed\x1b", self.text("map", pid))

    def test_a_reserved_terabyte_is_size_and_nothing_else(self):
        pid = self.start_process_tree(1, 0, 0, 1024).pid
        largest = self.json("map", pid, "--sort", "size")["regions"][0]
        self.assertEqual((largest["size_bytes"], largest["rss_bytes"]),
                         (1 << 40, os.sysconf("SC_PAGESIZE")))


class Files(Case):
    def test_sections_and_largest_symbols(self):
        for name, flags in ("program", []), ("object.o", ["-c"]), ("lib.so", ["-shared", "-fPIC"]):
            path = build("sections.c", name, *flags)
            report = self.json("map", path, "--symbols", 2)
            sizes = {row["name"]: row["size_bytes"] for row in report["sections"]}
            for section, (size, _) in sections_by_objdump(path).items():
                self.assertEqual(sizes[section], size)
            self.assertEqual([(row["name"], row["section"], row["size_bytes"])
                              for row in report["symbols"]],
                             [("untouched", ".rodata", 8 * MIB + 32), ("in_bss", ".bss", 8 * MIB)])

    def test_a_stripped_file_says_so(self):
        build("sections.c", "stripped", "-s")
        self.assertIn("stripped and has no debug file", self.text("map", "stripped", cwd=WORK))
