"""tine malloc, against mallinfo2 and malloc_trim in the process that it reads."""
import ctypes.util
import json
import os
import random
import sqlite3
import sys
from contextlib import closing

from support import MIB, WORK, Case, build, read_kernel_counters


class Malloc(Case):
    def start_heap(self, *arguments, static=False, **environment):
        program = build("malloc_heap.c", f"malloc_heap_{static}", "-O2", "-s",
                        *(["-static"] if static else []))
        return self.start(program, *arguments, env={**os.environ, **environment})

    def query_mallinfo(self, process, command=""):
        print(command, file=process.stdin, flush=True)
        return [int(word) for word in process.stdout.readline().split()]

    def assert_matches_mallinfo(self, process):
        expected = self.query_mallinfo(process)
        report = self.json("malloc", process.pid)
        self.assertEqual([report["in_use_bytes"], report["free_bytes"], report["mmapped_bytes"]],
                         expected, process.args)
        self.assertFalse(report["approximate"], process.args)
        return report

    def test_random_heaps_match_mallinfo_exactly(self):
        generator = random.Random(1)
        for _ in range(12):
            max_bytes = generator.choice([100, 1000, 20_000, 400_000])
            threads = generator.randint(1, 4)
            process = self.start_heap(threads, min(50_000, 8 * MIB // max_bytes), 1, max_bytes,
                                      generator.choice([0, 10, 50, 90, 100]))
            self.assertEqual(self.assert_matches_mallinfo(process)["arena_count"], threads)

    def test_an_arena_of_several_heaps_is_scanned(self):
        self.assert_matches_mallinfo(self.start_heap(2, 350_000, 150, 250, 50))

    def test_a_stripped_static_executable(self):
        self.assert_matches_mallinfo(self.start_heap(2, 5000, 1, 5000, 50, static=True))

    def test_trimmable_bytes_predict_malloc_trim_and_reading_changes_nothing(self):
        for shape in (3, 500, 20_000, 100_000, 60), (1, 500_000, 64, 64, 99):
            process = self.start_heap(*shape)
            before = read_kernel_counters(process.pid)["Anonymous"]
            report = self.json("malloc", process.pid)
            self.assertEqual(read_kernel_counters(process.pid)["Anonymous"], before)
            self.query_mallinfo(process, "trim")
            released = before - read_kernel_counters(process.pid)["Anonymous"]
            self.assertGreater(released, 8 * MIB)
            self.assertAlmostEqual(report["trimmable_bytes"], released, delta=released / 20)
            after = self.assert_matches_mallinfo(process)
            self.assertAlmostEqual(report["free_resident_bytes"] - after["free_resident_bytes"],
                                   released, delta=released / 20)
            self.assertLess(after["trimmable_bytes"], released / 20)

    def test_a_heap_that_changes_while_it_is_read(self):
        process = self.start_heap(2, 20_000, 16, 4000, 50, "churn")
        for _ in range(10):
            report = self.json("malloc", process.pid)
            in_use_bytes, free_bytes, _ = self.query_mallinfo(process)
            self.assertAlmostEqual(report["in_use_bytes"], in_use_bytes, delta=in_use_bytes / 20)
            self.assertAlmostEqual(report["free_bytes"], free_bytes, delta=free_bytes / 20)

    def test_advice_follows_from_the_statistics(self):
        def read_advice(*shape, **environment):
            process = self.start_heap(*shape, **environment)
            return " ".join(self.json("malloc", process.pid)["advice"])

        fragmented = 4, 200, 20_000, 100_000, 60
        self.assertRegex(read_advice(*fragmented), "MALLOC_ARENA_MAX=2.*malloc_trim")
        for setting in {"MALLOC_ARENA_MAX": "2"}, {"GLIBC_TUNABLES": "glibc.malloc.arena_max=1"}:
            self.assertRegex(read_advice(*fragmented, **setting), "^Call malloc_trim")
        self.assertRegex(read_advice(1, 50_000, 300, 600, 50), "^Most free chunks.*jemalloc")
        self.assertEqual(read_advice(4, 200, 20_000, 100_000, 0), "")

    def test_text_and_csv_list_each_arena(self):
        process = self.start_heap(3, 200, 20_000, 100_000, 60, MALLOC_ARENA_MAX="8")
        self.assertRegex(self.text("malloc", process.pid),
                         r"(?s)\nmain .*\n1 .*\n2 .*\ntotal .*limited to 8.*is fragmented")
        self.assertEqual(len(self.text("malloc", process.pid, "--csv").splitlines()), 4)

    def test_other_allocators_are_named_and_their_statistics_unknown(self):
        for name, library in (("jemalloc", "jemalloc"), ("mimalloc", "mimalloc"),
                              ("tcmalloc", "tcmalloc_minimal")):
            process = self.start_heap(1, 100, 1, 1000, 0,
                                      LD_PRELOAD=ctypes.util.find_library(library))
            report = self.json("malloc", process.pid)
            self.assertEqual((report["allocator"], report["in_use_bytes"], report["free_bytes"]),
                             (name, None, None))
            self.assertIn(f"allocates with {name}", self.text("malloc", process.pid))

    def test_an_allocator_that_is_only_loaded_is_not_in_use(self):
        process = self.start(sys.executable, "-uc", (
            "import ctypes.util; ctypes.CDLL(ctypes.util.find_library('mimalloc'));"
            "blocks = [b'x' * (5000 + i) for i in range(1000)]; print('ready'); input()"))
        self.assertEqual(self.json("malloc", process.pid)["allocator"], "glibc")

    def test_a_process_without_glibc_is_refused(self):
        source = WORK / "no_libc.c"
        source.write_text("void _start(void) { for (;;) {} }")
        process = self.launch(build(source, "no_libc", "-nostdlib", "-static"))
        self.assert_fails(["malloc", process.pid], "has no glibc malloc heap")

    def test_watch_records_the_totals_and_the_profile(self):
        process = self.start_heap(3, 200, 20_000, 100_000, 60, MALLOC_ARENA_MAX="2")
        in_use_bytes, free_bytes, _ = self.query_mallinfo(process)
        path = WORK / "malloc.tine"
        lines = self.text("watch", process.pid, "-i", "20ms", "-d", "0.1", "-o", path, "--json")
        sample = json.loads(lines.splitlines()[-1])["processes"][0]
        self.assertEqual(sample["malloc"]["free_bytes"], free_bytes)
        with closing(sqlite3.connect(path)) as database:
            self.assertEqual(database.execute(
                "SELECT DISTINCT in_use_bytes, free_bytes, arena_count, allocator, runtime,"
                " arena_max, is_preloaded FROM malloc JOIN profiles USING (process_id)").fetchall(),
                [(in_use_bytes, free_bytes, 2, "glibc", "native", 2, None)])
