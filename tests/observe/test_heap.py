"""tine heap."""
import os
import shutil
import struct

from observed import HERE, LEAK, SESSION_BYTES, SESSIONS, Observed
from support import MIB, run


def encode_numbers(*values):
    encoded = bytearray()
    for value in values:
        if isinstance(value, bytes):
            encoded += encode_numbers(len(value)) + value
            continue
        while value >= 0x80:
            encoded.append(value & 0x7f | 0x80)
            value >>= 7
        encoded.append(value)
    return bytes(encoded)


def frame_dump(body, version=1):
    data = b"tinedump" + struct.pack("<II", version, 0) + body + bytes(-len(body) % 8)
    checksum = 0x656e6974
    for word, in struct.iter_unpack("<Q", data):
        checksum = (checksum ^ word) * 0x9e3779b97f4a7c15 % 2**64
        checksum ^= checksum >> 32
    return data + struct.pack("<Q", checksum) + b"dump-end"


# Format 1, written from docs/heap-dumps.md. Every release must read it.
FORMAT_1 = b"".join([
    encode_numbers(7, b"old\x1b[31m\xff", 1700000000, 0, 0, 0),
    encode_numbers(1, 0, b"pair", 0),
    encode_numbers(0x8000, 32768, 0, 1, 16, 8, 4), bytes([0b1011]), encode_numbers(0),
    encode_numbers(2, b"registers", 0, b"", 1, 2 * 0x8000 // 8, 0, 0),
    encode_numbers(2, 2 * 16 // 8, 0), encode_numbers(3, 2 * 32 // 8, 0), encode_numbers(0),
    encode_numbers(0, 0)])


class Heap(Observed):
    def test_a_c_leak_is_traced_to_its_global(self):
        dump = self.dump(self.start_leak())
        self.assert_leak_found(dump)
        summary = self.json("heap", dump)
        sizes = [root["retained_bytes"] for root in summary["roots"]]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        self.assertEqual(sum(sizes) + summary["shared_bytes"], summary["live_bytes"])
        for root, name, size_bytes in zip(summary["roots"][1:], [
                "^blobs$", r"^thread-local storage of thread \d+ \(leak\)$",
                r"^stack of thread \d+ \(leak\)$", "^permanent untyped objects$"],
                [1032000, 500000, 300000, 200000]):
            self.assertRegex(root["name"], name)
            self.assertAlmostEqual(root["retained_bytes"], size_bytes, delta=10000)

        self.assertEqual(summary["types"][0]["name"], "untyped/208")
        self.assertAlmostEqual(summary["types"][0]["count"], SESSIONS, delta=70)
        self.assertEqual([row["root"] for row in summary["objects"][:2]],
                         ["session_cache", "blobs"])
        for row in summary["size_classes"]:
            self.assertEqual(row["block_bytes"], sum(
                row[f"{part}_bytes"] for part in ("live", "garbage", "free", "released")))
        self.assertRegex(self.text("heap", dump), r"3\.97 MiB +global +session_cache\n")

    def test_paths(self):
        dump = self.dump(self.start_leak())
        path = self.json("heap", dump, "--path", "data/1024")
        self.assertEqual((path["root"], path["length"]), ("blobs", 2))
        blob = path["steps"][1]
        inside = hex(int(blob["address"], 16) + 100)
        self.assertEqual(self.json("heap", dump, "--path", inside), path)
        path = self.json("heap", dump, "--path", "untyped/208")
        self.assertEqual(path["root"], "session_cache")
        self.assertLess(len(path["steps"]), 5)
        self.assertEqual(sum(step["count"] for step in path["steps"]), path["length"])
        self.assert_fails(["heap", dump, "--path", "0x10"], "no reachable object is at 0x10")
        self.assert_fails(["heap", dump, "--path", "teapot"], "has the type 'teapot'")

    def test_the_difference_between_two_dumps(self):
        process = self.start_leak()
        before = self.dump(process, name="before")
        self.send_command(process, "leak")
        after = self.dump(process, name="after")
        root = self.json("heap", before, after)["roots"][0]
        self.assertEqual((root["name"], root["change_bytes"]),
                         ("session_cache", SESSIONS * SESSION_BYTES))
        self.assertRegex(self.text("heap", after, before), r"-3\.97 MiB .* session_cache\n")

    def test_allocation_sites(self):
        self.assertEqual(self.json("heap", self.dump(self.start_leak()))["sites"], [])
        process = self.start_leak("--sample-allocations", "--sample-interval", "16k")
        for _ in range(9):
            self.send_command(process, "leak")
        summary = self.json("heap", self.dump(process))
        self.assertEqual(summary["sites"][0]["function"], "remember_session")
        self.assertEqual(summary["types"][0]["site"], "remember_session")

        def total(function, key):
            return sum(row[key] for row in summary["sites"] if row["function"] == function)
        leaked_bytes = 10 * SESSIONS * SESSION_BYTES
        for size_bytes in total("remember_session", "live_bytes"), total("make_scrap",
                                                                         "allocated_bytes"):
            self.assertTrue(0.4 < size_bytes / leaked_bytes < 1.6, summary["sites"])
        self.assertLessEqual(total("make_scrap", "samples"), 2)
        self.assertEqual(total("make_and_free", "samples"), 0)

    def test_a_guile_leak_is_traced_to_its_variable(self):
        for flag in "--no-auto-compile", "--auto-compile":
            process = self.start_on_tine(
                "guile", flag, HERE / "fixtures/leak.scm",
                env={"PATH": os.environ["PATH"], "XDG_CACHE_HOME": str(self.directory)})
            dump = self.dump(process, "--contents")
            summary = self.json("heap", dump)
            self.assertGreater(summary["objects"][0]["retained_bytes"], 10 * MIB)
            self.assertIn("session-cache",
                          self.text("heap", dump, "--path", summary["types"][0]["name"]))

    def test_a_replaced_program_gives_no_wrong_names(self):
        program = self.directory / "program"
        shutil.copy(LEAK, program)
        dump = self.dump(self.start_on_tine(program))
        original = self.directory / "root" / program.relative_to("/")
        os.renames(program, original)
        shutil.copy("/bin/sh", program)
        result = run("heap", dump)
        self.assertIn("has changed since the dump", result.stderr)
        self.assertRegex(result.stdout, r"global +program\+0x")
        self.assertIn("session_cache",
                      self.text("heap", dump, "--sysroot", self.directory / "root"))
        self.assert_fails(["heap", dump, "--sysroot", self.directory / "typo"],
                          "not an accessible directory")

    def test_format_1_stays_readable(self):
        dump = self.directory / "old.dump"
        dump.write_bytes(frame_dump(FORMAT_1))
        summary = self.json("heap", dump)
        self.assertEqual((summary["object_count"], summary["garbage_bytes"]), (3, 16))
        self.assertEqual([(root["name"], root["retained_bytes"]) for root in summary["roots"]],
                         [("registers", 48)])
        path = self.json("heap", dump, "--path", "0x8030")
        self.assertEqual([step["offset"] for step in path["steps"]], [None, 0, 8])
        self.assertNotIn("\x1b", self.text("heap", dump))

    def test_bad_files(self):
        dump, original = self.directory / "bad.dump", frame_dump(FORMAT_1)
        huge = encode_numbers(7, b"", 0, 0, 0, 0, 1, 0, b"", 0, 1, 2**56, 0, 1, 1, 2**55, 2**55)
        for data, message in [
                (b"", "is empty"), (b"PK\3\4" * 20, "not a tine heap dump"),
                (original[:5], "truncated"), (original[:-8], "truncated"),
                (original[:41], "truncated"),
                (original[:30] + b"?" + original[31:], "checksum"),
                (frame_dump(FORMAT_1, 9), "format 9"),
                (frame_dump(FORMAT_1[:-12]), "damaged"),
                (frame_dump(huge), "a span is impossible")]:
            dump.write_bytes(data)
            self.assert_fails(["heap", dump], message)
        os.mkfifo(self.directory / "pipe")
        self.assert_fails(["heap", self.directory / "pipe"], "not a regular file")
        self.assert_fails(["heap", self.directory / "missing"], "No such file")
        self.assert_fails(["heap", dump, "--export", dump], "replace the dump", status=2)
