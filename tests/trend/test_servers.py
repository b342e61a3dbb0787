"""tine tells apart the causes of growth in real Puma and Gunicorn clusters, and its advice helps.

The scenarios run concurrently. All but the greedy endpoint's are on a stepped clock: its access
log needs the real one.
"""
import json
import re
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from harness.recordings import SERVERS, Scenario, record_scenario
from support import MIB, STEPPED_CLOCK, Case, query, tine

SAMPLE_COUNT = 100


def read_json(*arguments):
    done = tine(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def get_advice(report):
    """By kind of finding. Whether workers are still cold does not depend on the cause."""
    return {finding["kind"]: finding["advice"] for finding in report["findings"]
            if finding["kind"] != "cold-workers"}


def apply_advice(scenario, report):
    advice = " ".join(get_advice(report).values())
    return replace(scenario, options=(*scenario.options, *re.findall(r"with (--\w+)", advice)),
                   environment=dict(re.findall(r"Set (MALLOC_\w+)=(\w+)", advice)))


class RealServers(Case):
    @classmethod
    def record_cause(cls, scenario, name):
        path = cls.recordings / f"{scenario.server}-{name}.tine"
        if scenario.cause == "export":
            record_scenario(scenario, path, SAMPLE_COUNT, 0.15)
        else:
            record_scenario(scenario, path, SAMPLE_COUNT, 1, STEPPED_CLOCK)
        return path

    @classmethod
    def run_scenario(cls, scenario):
        path = cls.record_cause(scenario, scenario.cause)
        if scenario.cause in ("cache", "fragment"):
            cls.record_cause(apply_advice(scenario, read_json("trend", path)),
                             f"{scenario.cause}-remedied")

    @classmethod
    def setUpClass(cls):
        cls.recordings = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        scenarios = [scenario for server in SERVERS for scenario in (
            Scenario(server, "cache", options=()), Scenario(server, "leak"),
            Scenario(server, "fragment"), Scenario(server, "export"))]
        with ThreadPoolExecutor(len(scenarios)) as pool:
            list(pool.map(cls.run_scenario, scenarios))

    def list_recordings(self, name):
        return [self.recordings / f"{server}-{name}.tine" for server in SERVERS]

    def test_a_bounded_cache_is_no_leak(self):
        for path in self.list_recordings("cache-remedied"):
            report = self.trend(path)
            self.assertIn(report["verdict"], ("warm-up", "too-short"), report)
            self.assertEqual((report["name"], get_advice(report)), ("all processes", {}))

    def test_a_leak_gets_the_next_step_for_its_runtime(self):
        for path, tool in zip(self.list_recordings("leak"), ("ObjectSpace", "tracemalloc")):
            report = self.trend(path)
            self.assertEqual((report["verdict"], [*get_advice(report)]), ("leak", ["leak"]), report)
            self.assertIn(tool, get_advice(report)["leak"])

    def test_fewer_arenas_remedy_fragmentation(self):
        for before, after in zip(*map(self.list_recordings, ("fragment", "fragment-remedied"))):
            report = self.trend(before)
            self.assertEqual([*get_advice(report)], ["fragmentation"], report)
            self.assertNotIn("MALLOC_ARENA_MAX", str(get_advice(self.trend(after))))
            measures = read_json("compare", before, after)["measures"]
            for name in "level_bytes", "malloc_free_bytes":
                self.assertEqual(measures[name]["outcome"], "better", measures)
            self.assertLess(measures["level_bytes"]["change"], -10 * MIB)

    def test_preloading_remedies_a_missing_preload(self):
        for before, after in zip(*map(self.list_recordings, ("cache", "cache-remedied"))):
            report = self.trend(before)
            self.assertEqual([*get_advice(report)], ["missing-preload"], report)
            measures = read_json("compare", before, after)["measures"]
            for name in "level_bytes", "shared_bytes":
                self.assertEqual(measures[name]["outcome"], "better", measures)
            self.assertLess(measures["level_bytes"]["change"], -10 * MIB)

    def test_a_greedy_endpoint_is_named_from_the_servers_own_log(self):
        for path in self.list_recordings("export"):
            report = self.trend(path, "--limit", "100m", "--access-log", path.with_suffix(".log"))
            self.assertEqual([*get_advice(report)], ["spikes", "greedy-endpoint"], report)
            self.assertEqual(report["endpoints"][0]["endpoint"], "GET /export/:id")
            self.assertNotIn("secret", json.dumps(report))
            self.assertEqual((report["time_to_limit_s"], report["instances"]), (0, 0))
            spike = max(report["spikes"], key=lambda spike: spike["rise_bytes"])
            self.assert_near(spike["rise_bytes"], 80e6, 0.15)
            self.assertIn((spike["pid"],),
                          query(path, "SELECT pid FROM processes WHERE NOT is_main"))


if __name__ == "__main__":
    unittest.main()
