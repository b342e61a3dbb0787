"""The flight recorder and tine stat."""
import csv
import json
import os
import subprocess
import unittest
from pathlib import Path

from observed import SESSION_BYTES, SESSIONS, Observed
from support import IS_ROOT, MIB, TINE, UNPRIVILEGED, wait_until


def list_ring_descriptors(pid):
    links = list(Path(f"/proc/{pid}/fd").iterdir())
    return [link for link in links if "tine-recorder" in os.path.realpath(link)]


class Stat(Observed):
    def test_statistics(self):
        process = self.start_leak()
        before = self.json("stat", process.pid)
        self.send_command(process, "collect")
        after = self.json("stat", process.pid)
        self.assertEqual(after["full_collections"], before["full_collections"] + 1)
        self.assert_near(after["live_bytes"], 5.9, MIB / 2)
        self.assertGreater(after["allocated_bytes"], 2 * SESSIONS * SESSION_BYTES)
        self.assertEqual(sum(row["count"] for row in after["pause_histogram"]), after["pauses"])
        pauses = [event for event in after["events"] if event["name"].startswith("Pause")]
        self.assertEqual(len(pauses), after["pauses"])
        self.assertEqual((pauses[-1]["name"], pauses[-1]["cause"]), ("Pause Full", "System.gc()"))
        self.assertAlmostEqual(sum(event["duration_ms"] for event in pauses),
                               after["pause_total_ms"], places=3)
        self.assertRegex(self.text("stat", process.pid), r"Full collections +\d")

    def test_a_series_and_its_trace(self):
        process = self.start_leak("--young-size", "256k", mode="churn")
        trace = self.directory / "trace.json"
        wait_until(lambda: self.json("stat", process.pid)["allocated_bytes"] > 30 * MIB)
        text = self.text("stat", process.pid, "-i", "20ms", "-n", 5, "--csv", "--trace", trace)
        rows = list(csv.DictReader(text.splitlines()))
        totals = [int(row["allocated_bytes"]) for row in rows]
        self.assertEqual((len(rows), totals), (5, sorted(totals)))
        self.assertGreater(int(rows[0]["allocated_bytes_per_s"]), 0)

        events = json.loads(trace.read_text())["traceEvents"]
        self.assertEqual({event["ph"] for event in events}, {"M", "X", "C"})
        self.assertIn("full nursery", {event.get("args", {}).get("reason") for event in events})
        self.assertIn("full nursery",
                      {event["reason"] for event in self.json("stat", process.pid)["events"]})
        self.assertIn("REASON", self.text("stat", process.pid))
        end_of_pause = end_of_phase = 0
        for event in (each for each in events if each["ph"] == "X" and each["tid"] == 1):
            if event["name"].startswith("Pause"):
                self.assertGreaterEqual(event["ts"], end_of_pause)
                end_of_phase, end_of_pause = event["ts"], event["ts"] + event["dur"]
            else:
                self.assertGreaterEqual(event["ts"], end_of_phase)
                end_of_phase = event["ts"] + event["dur"]
                self.assertLessEqual(end_of_phase, end_of_pause)
        self.assertTrue(end_of_pause)

    def test_a_series_ends_with_the_process(self):
        process = self.start_leak()
        with subprocess.Popen([TINE, "stat", str(process.pid), "-i", "10ms", "--json"],
                              stdout=subprocess.PIPE) as stat:
            first = json.loads(stat.stdout.readline())
            self.send_command(process, "collect")
            process.kill()
            last = json.loads(stat.stdout.readlines()[-1])
        self.assertEqual((stat.returncode, last["full_collections"]),
                         (0, first["full_collections"] + 1))

    def test_a_child_has_its_own_ring(self):
        process = self.start_leak()
        before = self.json("stat", process.pid)
        print("child", file=process.stdin, flush=True)
        child = min(process.stdout.readline(), process.stdout.readline()).strip()
        self.assertEqual(self.json("stat", child)["full_collections"], 7)
        self.assertEqual(len(list_ring_descriptors(child)), 1)
        self.assertEqual(self.json("stat", process.pid)["events"], before["events"])

    def test_the_program_closes_every_descriptor(self):
        process = self.start_leak()
        self.send_command(process, "close")
        self.assertFalse(list_ring_descriptors(process.pid))
        before = self.json("stat", process.pid)
        wait_until(lambda: self.send_command(process, "leak") or list_ring_descriptors(process.pid))
        self.assertGreater(self.json("stat", process.pid)["allocated_bytes"],
                           before["allocated_bytes"])

    @unittest.skipUnless(IS_ROOT, "needs two users")
    def test_only_the_owner_can_read(self):
        self.assert_fails(["stat", self.start_leak().pid], "denied", **UNPRIVILEGED)
        self.text("stat", self.start_leak(**UNPRIVILEGED).pid, **UNPRIVILEGED)

    def test_no_recorder(self):
        for process in self.start_leak("--no-recorder"), self.launch("sleep", "600"):
            self.assert_fails(["stat", process.pid], "does not use tine")

    def test_a_damaged_ring(self):
        process = self.start_leak()
        with open(list_ring_descriptors(process.pid)[0], "r+b", 0) as ring:
            for offset, size, message in (4096, 50000, "events"), (100, 900, "counters"), (
                    0, 8, "header"):
                os.pwrite(ring.fileno(), b"\xa5" * size, offset)
                self.assert_fails(["stat", process.pid], f"damaged: its {message}")
        self.send_command(process, "leak")
