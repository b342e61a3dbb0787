"""tine metrics, as promtool and a real node_exporter read it."""
import re
import resource
import shutil
import socket
import subprocess
import unittest
import urllib.request
from contextlib import suppress

from support import GROW, MIB, ON_TINE, TINE, Case, table, tine


def values(text, name, label=""):
    return [float(value) for labels, value in re.findall(rf"^{name}{{(.*)}} (\S+)$", text, re.M)
            if label in labels]


class Metrics(Case):
    def setUp(self):
        super().setUp()
        program = shutil.copy(GROW, self.directory / 'a"b\\\n\udcff')
        self.parent = self.start(program, "idle", 100, 3, 32)
        self.wait_until(lambda: values(tine("metrics", self.parent.pid).stdout,
                                       "tine_target_processes") == [4])
        self.output = self.directory / "tine.prom"
        self.series_file = self.directory / "leak.csv"
        self.series_file.write_text(table(lambda hours: 100 + 3.6 * hours, 48))

    def test_promtool_accepts_it_and_node_exporter_serves_it(self):
        collected = self.start(*ON_TINE, "leak", 30)
        self.wait_until(lambda: sum(values(tine("metrics", collected.pid).stdout,
                                           "tine_gc_live_bytes")) > MIB)
        done = tine("metrics", self.parent.pid, collected.pid, self.series_file, "--limit", "1g",
                    "-o", self.output)
        self.assertEqual(done.returncode, 0, done.stderr)
        subprocess.run(["promtool", "check", "metrics"], input=self.output.read_bytes(), check=True)

        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.start("prometheus-node-exporter", f"--web.listen-address={address}",
                   "--collector.disable-defaults", "--collector.textfile", "--log.level=error",
                   f"--collector.textfile.directory={self.directory}")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def scrape():
            with suppress(OSError), direct.open(f"http://{address}/metrics") as page:
                return page.read().decode()
        text = self.wait_until(scrape)
        self.assertIn("\nnode_textfile_scrape_error 0\n", text)
        self.assertEqual(len(values(text, "tine_process_private_bytes", 'role="worker"')), 3)
        total, = values(text, "tine_target_proportional_bytes", f'"{self.parent.pid}"')
        self.assert_near(total, 33 * MIB, 0.06)
        self.assertGreater(values(text, "tine_gc_pause_seconds_bucket", "+Inf")[0], 0)
        self.assertEqual(values(text, "tine_trend_verdict", 'verdict="leak"'), [1])
        self.assert_near(values(text, "tine_trend_leak_bytes_per_second", "estimate")[0], MIB / 1e3)

    def test_readers_never_see_half_a_file_and_a_stopped_target_shows(self):
        writer = self.start(TINE, "metrics", self.parent.pid, "-i", "5ms", "-o", self.output)
        self.wait_until(self.output.exists)
        for _ in range(500):
            self.assertEqual(len(values(self.output.read_text(), "tine_process_swap_bytes")), 4)
        self.parent.kill()
        self.wait_until(lambda: values(self.output.read_text(), "tine_target_processes") == [0])
        writer.terminate()
        self.assertEqual((writer.wait(), list(self.directory.glob("tine.prom?*"))), (0, []))

    def test_the_output_follows_the_umask_and_may_be_a_link_or_a_pipe(self):
        tine("metrics", self.parent.pid, "-o", self.output, umask=0o027)
        self.assertEqual(self.output.stat().st_mode & 0o777, 0o640)
        link = self.directory / "link"
        link.symlink_to(self.output)
        tine("metrics", self.series_file, "-o", link)
        self.assertTrue(link.is_symlink())
        self.assertIn("tine_trend_verdict", self.output.read_text())
        self.assertIn("tine_trend_verdict",
                      tine("metrics", self.series_file, "-o", "/dev/fd/2").stderr)
        self.assert_fails(tine("metrics", self.series_file, "-o", "/dev/full"), "No space")

    def test_a_forecast_beyond_the_horizon_is_absent(self):
        self.series_file.write_text(table(lambda hours: 100 + 200 * hours, 2, 10))
        text = tine("metrics", self.series_file).stdout
        self.assertEqual(len(values(text, "tine_trend_leak_bytes_per_second")), 3)
        self.assertEqual(len(values(text, "tine_trend_daily_forecast_bytes")), 3)
        self.assertNotIn("tine_trend_weekly_forecast_bytes", text)

    def test_a_wrong_option_or_file_name_is_named(self):
        self.assert_fails(tine("metrics", self.parent.pid, "--limit", "lots"), "'lots'")
        self.assert_fails(tine("metrics", self.series_file, "--limit", "0"), "more than zero")
        self.assert_fails(tine("metrics", self.directory / "missing.csv"), "no such file")

    def test_a_full_disk_is_reported_once_and_outlasted(self):
        writer = self.start(TINE, "metrics", self.parent.pid, "-i", "5ms", "-o", self.output,
                            stderr=subprocess.PIPE, text=True)
        self.wait_until(self.output.exists)
        limits = resource.prlimit(writer.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(writer.pid, resource.RLIMIT_FSIZE, (10, limits[1]))
        self.assertIn("retrying", writer.stderr.readline())
        self.assertEqual(values(self.output.read_text(), "tine_target_processes"), [4])
        resource.prlimit(writer.pid, resource.RLIMIT_FSIZE, limits)
        self.assertIn("resumed", writer.stderr.readline())

    def test_independent_processes_form_one_target(self):
        program = shutil.copy(shutil.which("sleep"), self.directory / f"job{self.parent.pid}")
        for _ in range(2):
            self.start(program, 100)
        text = tine("metrics", program.name, self.parent.pid).stdout
        self.assertEqual(values(text, "tine_target_processes"), [2, 4])
        text = tine("metrics", "--service", "shop", program.name, self.parent.pid).stdout
        self.assertEqual(values(text, "tine_target_processes", 'target="shop"'), [6])
        self.assertEqual(len(values(text, "tine_process_peak_resident_bytes")), 6)

    def test_a_failure_leaves_the_old_file(self):
        self.output.write_text("old")
        self.assert_fails(tine("metrics", "no-such-process", "-o", self.output), "no process")
        self.assertEqual(self.output.read_text(), "old")


if __name__ == "__main__":
    unittest.main()
