"""tine report, as headless Chromium shows it."""
import html
import json
import re
import subprocess
import unittest

from support import ON_TINE, Case, table, tine

# Runs after the page's own scripts, and writes down what they drew.
PROBE = """<script>
const charts = Object.values(Chart.instances).map((chart) => [chart.canvas.closest("section").id, {
  labels: chart.data.datasets.map((set) => set.label),
  inked: chart.ctx.getImageData(0, 0, chart.width, chart.height).data.filter(Boolean).length}]);
document.body.dataset.seen = JSON.stringify(
  {text: document.body.innerText, title: document.title, charts: Object.fromEntries(charts)});
</script>"""


class Report(Case):
    def open(self, source, *options):
        page = self.directory / "report.html"
        done = tine("report", source, "-o", page, *options)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertNotRegex(page.read_text(), r"<[a-z]+ [^>]*\b(src|href)=")
        page.write_text(page.read_text() + PROBE)
        browser = subprocess.run(
            ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--enable-logging=stderr",
             "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
             f"--user-data-dir={self.directory}/profile", "--dump-dom", page.as_uri()],
            capture_output=True, text=True, timeout=120, check=True)
        self.assertNotRegex(browser.stderr, "Uncaught|Content Security Policy")
        seen = json.loads(html.unescape(re.search('data-seen="([^"]*)"', browser.stdout)[1]))
        for name, chart in seen["charts"].items():
            self.assertGreater(chart["inked"], 5000, name)
        return seen

    def test_a_recording_has_its_charts(self):
        recording = self.record_stepped(*ON_TINE, "leak", "stepped")
        seen = self.open(recording)
        self.assertIn(self.trend(recording)["summary"], seen["text"])
        self.assertEqual(set(seen["charts"]),
                         {"timeline", "workers", "regions", "generations", "pauses"})
        self.assertEqual(seen["charts"]["workers"]["labels"], ["Private", "Shared"])
        self.assertIn("tine heap", seen["charts"]["regions"]["labels"])
        self.assertIn("old (tenured)", seen["charts"]["generations"]["labels"])

    def test_an_export_has_its_forecast_and_names_stay_text(self):
        name = "</script><!--<img src=x onerror=document.title=1> mib"
        source = self.directory / "<b>.csv"
        source.write_text(table(lambda hours: 500 - 300 / (1 + hours), 24).replace("rss_mib", name))
        seen = self.open(source, "--limit", "1g")
        self.assertEqual(seen["title"], "warm-up: <b>.csv")
        self.assertIn(name, seen["text"])
        self.assertIn("Instances that fit\n2", seen["text"])
        self.assertLessEqual({"Measured", "Fit", "Forecast", "Limit"},
                             set(seen["charts"]["timeline"]["labels"]))

    def test_the_input_is_never_overwritten(self):
        source = self.directory / "series.csv"
        source.write_text(table(lambda _: 100, 1))
        self.assert_fails(tine("report", source, "-o", source), "never overwritten")


if __name__ == "__main__":
    unittest.main()
