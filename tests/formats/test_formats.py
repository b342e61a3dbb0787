"""Stored files open whole. Never regenerate them: add a directory for a new format version.

v1/recording.db has 110 samples of a parent and two workers that leak about 4.3 GiB/h together.
v1/heap.dump has 600 objects of 316,800 bytes in all, retained by one global variable.
v3/heap.dump has 1 + i % 3 objects of each type "record i" below 100, some of them in mixed spans.
"""
import json
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

TINE = Path(os.environ["TINE_BUILD_DIR"]) / "tine"
VERSION_1 = Path(__file__).resolve().parent / "v1"
VERSION_3 = VERSION_1.with_name("v3")
GIB = 1 << 30


def run_tine(*arguments):
    return subprocess.run([TINE, *arguments], capture_output=True, text=True, check=True,
                          timeout=60).stdout


class Version1(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.recording = shutil.copy(VERSION_1 / "recording.db", self.directory)
        self.dump = shutil.copy(VERSION_1 / "heap.dump", self.directory)

    def test_every_sample_of_the_recording_is_read(self):
        report = json.loads(run_tine("trend", "--json", self.recording))
        self.assertEqual((report["format"], report["verdict"]), ("recording", "leak"))
        self.assertAlmostEqual(report["leak_bytes_per_hour"]["estimate"] / GIB, 4.3, delta=0.3)
        self.assertEqual(report["growth"][0]["where"], "malloc heap")
        self.assertEqual({series["name"]: series["samples"] for series in report["series"]},
                         {"all processes": 110, "python (each worker)": 220,
                          "python3 (main process)": 110})

    def test_the_report_has_every_process_and_region_of_the_recording(self):
        page = run_tine("report", self.recording, "-o", "-")
        data = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
        self.assertEqual([worker["pid"] for worker in data["workers"]], [6917, 6918, 6919])
        with closing(sqlite3.connect(VERSION_1.as_uri() + "/recording.db?immutable=1",
                                     uri=True)) as database:
            kinds = {kind for kind, in database.execute("SELECT kind FROM regions")}
        self.assertEqual(set(data["regions"]["layers"]), kinds)

    def read_tables(self):
        with closing(sqlite3.connect(f"file:{self.recording}?mode=ro", uri=True)) as database:
            names = database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
            tables = {name: database.execute(f"SELECT * FROM {name}").fetchall()
                      for name, in names.fetchall()}
            return tables, database.execute("PRAGMA user_version").fetchone()[0]

    def test_reading_does_not_change_the_recording(self):
        os.chmod(self.recording, 0o444)
        run_tine("trend", self.recording)
        self.assertEqual(Path(self.recording).read_bytes(),
                         (VERSION_1 / "recording.db").read_bytes())

    def test_appending_migrates_the_recording_and_keeps_every_row(self):
        before, version = self.read_tables()
        self.assertEqual(version, 1)
        run_tine("watch", "--append", "-o", self.recording, "-i", "20ms", "--", "sleep", "0.2")
        after, version = self.read_tables()
        self.assertEqual(version, 2)
        for name, rows in before.items():
            # A process that is gone gains its last column, ended_s.
            columns = slice(-1 if name == "processes" else None)
            self.assertEqual([row[columns] for row in after[name][:len(rows)]],
                             [row[columns] for row in rows], name)
        self.assertEqual({row[0] for row in after["peaks"]}, {len(before["processes"]) + 1})
        report = json.loads(run_tine("trend", "--json", self.recording))
        samples = {series["name"]: series["samples"] for series in report["series"]}
        self.assertEqual(samples["python (each worker)"], 220)
        self.assertGreater(samples["all processes"], 110)

    def test_every_object_of_the_dump_is_read(self):
        summary = json.loads(run_tine("heap", "--json", self.dump))
        self.assertEqual((summary["object_count"], summary["live_bytes"]), (600, 316800))
        root = summary["roots"][0]
        self.assertEqual((root["kind"], root["retained_bytes"]), ("global", 316800))
        self.assertEqual({entry["name"]: entry["count"] for entry in summary["types"]},
                         {"data/1024": 300, "untyped/32": 300})

    def test_the_export_has_every_object_of_the_dump(self):
        export = self.directory / "heap.heapsnapshot"
        run_tine("heap", self.dump, "--export", export)
        snapshot = json.loads(export.read_text())
        fields = snapshot["snapshot"]["meta"]["node_fields"]
        sizes = snapshot["nodes"][fields.index("self_size")::len(fields)]
        self.assertEqual((sum(size > 0 for size in sizes), sum(sizes)), (600, 316800))


class Version3(unittest.TestCase):
    def test_every_object_of_the_dump_has_its_type(self):
        summary = json.loads(run_tine("heap", "--json", "--top=200", VERSION_3 / "heap.dump"))
        self.assertEqual({entry["name"]: entry["count"] for entry in summary["types"]},
                         {f"record {index}": 1 + index % 3 for index in range(100)})
        root = summary["roots"][0]
        self.assertEqual((root["kind"], root["retained_bytes"]), ("global", 199 * 16))


if __name__ == "__main__":
    unittest.main()
