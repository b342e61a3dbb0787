"""Verdicts and forecasts on time series whose truth is known."""
import json
import math
import random
import time
import unittest
from datetime import datetime, timedelta, timezone

from harness.simulated_series import SCENARIOS, Noise, classify, simulate, simulate_scenario
from support import HOUR, MIB, Case, table, tine


def add_noise(size_mib):
    noise = Noise(random.Random(5), deviation=2, coefficient=0.8)
    return lambda hours: size_mib(hours) + noise.draw()


def logarithm(hours):
    return 200 + 60 * math.log1p(hours)


def plateau(hours):
    return 500 - 300 * math.exp(-hours / 3)


def line(hours):
    return 200 + 5 * hours


class Verdicts(Case):
    def of(self, size_mib, hours, *options, step=120):
        return self.trend(table(add_noise(size_mib), hours, step), *options)

    def test_simulated_series(self):
        results = [(series, classify(series)["verdict"])
                   for series in map(simulate, range(20000, 20350))]
        wrong = [f"{series.truth} as {verdict}, {series.recipe}" for series, verdict in results
                 if not series.is_right(verdict)]
        healthy = [verdict for series, verdict in results if series.truth != "leak"]
        self.assertLessEqual(len(wrong), 0.05 * len(results), "\n".join(wrong))
        self.assertLessEqual(healthy.count("leak"), 0.01 * len(healthy), "\n".join(wrong))

    def test_simulated_services(self):
        for name in SCENARIOS:
            results = [(series, classify(series)["verdict"])
                       for series in (simulate_scenario(name, seed) for seed in range(10))]
            wrong = [f"{series.recipe} as {verdict}" for series, verdict in results
                     if not series.is_right(verdict)]
            self.assertLessEqual(len(wrong), 1, wrong)

    def test_a_too_short_forecast_allows_for_a_plateau(self):
        found = self.trend(table(lambda h: 100 + 900 * h + 9 * math.sin(60 * h), 0.15, 1))
        self.assertEqual(found["verdict"], "too-short")
        self.assertLessEqual(found["after_horizon_bytes"]["low"], found["current_bytes"])
        self.assertLessEqual(found["current_bytes"], found["peak_bytes"])

    def test_wide_spikes_are_no_jumps(self):
        found = self.trend("seconds,rss_mib\n" + "".join(
            f"{at},{60 + at / 100 + 75 * (12 <= at % 25 < 16 + at // 25)}\n" for at in range(100)))
        self.assertEqual((found["spike_count"], found["jumps"], found["restarts"]), (4, [], 0))
        self.assert_near(found["current_bytes"], 61 * MIB)

    def test_a_leak_has_a_rate_a_forecast_and_a_deadline(self):
        found = self.of(line, 48, "--limit", "2g")
        rate = found["leak_bytes_per_hour"]
        self.assertTrue(4.7 * MIB < rate["low"] < 5 * MIB < rate["high"] < 5.3 * MIB, rate)
        self.assert_near(found["after_day_bytes"]["estimate"], line(72) * MIB)
        self.assert_near(found["after_week_bytes"]["estimate"], line(48 + 168) * MIB)
        self.assert_near(found["time_to_limit_s"], (2048 - line(48)) / 5 * HOUR)
        self.assertEqual(found["instances"], 1)

    def test_a_plateau_never_reaches_the_limit(self):
        found = self.of(plateau, 24, "--limit", "4g")
        self.assertEqual((found["verdict"], found["time_to_limit_s"], found["instances"]),
                         ("warm-up", None, 8))
        self.assert_near(found["after_week_bytes"]["estimate"], 500 * MIB)

    def test_an_unfinished_warm_up_is_forecast(self):
        found = self.of(logarithm, 10)
        self.assertEqual(found["verdict"], "warm-up")
        self.assert_near(found["after_day_bytes"]["estimate"], logarithm(34) * MIB, 0.05)

    def test_a_short_window_says_how_long_to_watch(self):
        def later(hours):
            return logarithm(hours + 3)
        found = self.of(later, 0.5, step=20)
        self.assertEqual(found["verdict"], "too-short")
        for _ in range(2):
            hours = (found["duration_s"] + (found["watch_longer_s"] or 0)) / HOUR
            self.assertTrue(1 <= hours <= 24, hours)
            found = self.of(later, hours, step=20)
        self.assertEqual(found["verdict"], "warm-up")

    def test_a_few_samples_are_too_short(self):
        for samples in (1, 2, 7):
            found = self.of(line, samples, step=HOUR)
            self.assertEqual((found["verdict"], found["after_day_bytes"]), ("too-short", None))

    def test_series_without_noise(self):
        for shape, verdict in ((lambda _: 100, "flat"), (logarithm, "warm-up"), (line, "leak"),
                               (plateau, "warm-up"), (lambda h: 500 - h, "flat"),
                               (lambda h: 200 + h * h, "leak"), (lambda h: line(h - h % 4), "leak"),
                               (lambda h: logarithm(h) + 3 * h, "leak")):
            self.assertEqual(self.trend(table(shape, 36))["verdict"], verdict)

    def test_restarts_do_not_change_the_verdict(self):
        for shape, verdict in ((line, "leak"), (plateau, "warm-up"), (logarithm, "warm-up")):
            for first_age in (0, 10):
                found = self.of(lambda hours: shape((hours + first_age) % 20), 65)
                self.assertEqual((found["verdict"], found["restarts"]), (verdict, 3))

    def test_a_killer_before_the_plateau(self):
        found = self.of(lambda hours: plateau(hours % 4), 24)
        self.assertEqual((found["verdict"], found["killer"]["before_plateau"]), ("warm-up", True))
        self.assert_near(found["killer"]["at_bytes"], plateau(4) * MIB)
        self.assert_near(found["killer"]["needed_bytes"], 500 * MIB, 0.05)
        self.assertIsNone(self.of(lambda hours: plateau(hours % 24), 72)["killer"])

    def test_an_early_fall_does_not_hide_a_later_rise(self):
        found = self.of(lambda h: 275 - 180 * h if h < 0.42 else 184 + 38 * h, 4, step=15)
        self.assert_near(found["late_bytes_per_hour"], 38 * MIB, 0.2)
        self.assertLess(found["probability"]["flat"], 0.5)

    def test_minutes_give_no_certainty_and_no_forecast_for_a_week(self):
        found = self.trend(table(lambda hours: 100 + 2000 * hours, 0.1, 1))
        self.assertEqual((found["verdict"], found["after_week_bytes"]), ("leak", None))
        self.assertLess(found["probability"]["leak"], 0.9)

    def test_spikes_count_against_the_limit_and_name_their_endpoint(self):
        start_s, spike_times = 1_730_000_000, range(50, 600, 100)
        log = self.directory / "access.log"
        log.write_text("".join(
            f'::1 - - [{time.strftime("%d/%b/%Y:%T", time.gmtime(start_s + at))} +0000] '
            f'"GET {path} HTTP/1.1" 200 2\n' for at in range(600)
            for path in ["/"] * 5 + [f"/export/{at}?key=1"] * (at in spike_times)))
        found = self.trend("time,rss_mb\n" + "".join(
            f"{start_s + at},{100 + 120 * (at in spike_times)}\n" for at in range(600)),
            "--limit", "150m", "--access-log", log)
        self.assertEqual([spike["time_s"] - start_s for spike in found["spikes"]], [*spike_times])
        self.assertEqual((found["time_to_limit_s"], found["instances"]), (0, 0))
        self.assertEqual(found["endpoints"][0]["endpoint"], "GET /export/:id")

    def test_a_greedy_endpoint_whose_memory_stays_is_found_in_each_log_format(self):
        start_s, export_times = 1_730_000_000, range(50, 600, 100)
        samples = "time,rss_mb\n" + "".join(
            f"{start_s + at},{100 + 60 * sum(at >= one for one in export_times)}\n"
            for at in range(600))
        local = timezone(timedelta(hours=-5))
        for line in (
                '::1 - - [{0:%d/%b/%Y:%T %z}] "GET {1} HTTP/1.1" 200 2 "-" "curl/8.5"',
                '[71] ::1 - - [{0:%d/%b/%Y:%T %z}] "GET {1} HTTP/1.1" 200 - 0.0021',
                'I, [{0:%FT%T.%f} #71]  INFO -- : [4f2a] Started GET "{1}" for ::1 at {0:%F %T %z}'
                '\nI, [{0:%FT%T.%f} #71]  INFO -- : [4f2a] Completed 200 OK in 2ms',
                '{0:%FT%T%z} method=GET path={1} format=html status=200 duration=2.1'):
            log = self.directory / "access.log"
            log.write_text("".join(
                line.format(datetime.fromtimestamp(start_s + at, local), path) + "\n"
                for at in range(600)
                for path in ["/"] * (at % 4) + [f"/reports/{at}.csv"] * (at in export_times)))
            found = self.trend(samples, "--access-log", log)
            self.assertIn("GET /reports/:id.csv", {one["kind"]: one["evidence"] for one in
                                                   found["findings"]}["greedy-endpoint"])
            self.assert_near(found["endpoints"][0]["bytes_per_request"], 60 * MIB, 0.05)

    def test_a_slow_request_is_ranked_by_its_start_or_its_end(self):
        start_s, export_times, log = 1_730_000_000, range(50, 600, 100), self.directory / "log"
        samples = "time,rss_mb\n" + "".join(
            f"{start_s + at},{100 + 120 * (at - at % 5 in export_times)}\n" for at in range(600))
        for lag_s in -4, 0, 5:
            log.write_text("".join(
                f'::1 - - [{time.strftime("%d/%b/%Y:%T", time.gmtime(start_s + at))} +0000] '
                f'"GET {path} HTTP/1.1" 200 2\n' for at in range(600)
                for path in ["/", *["/health"] * (at % 60 == 55),
                             *["/export"] * (at - lag_s in export_times)]))
            first = self.trend(samples, "--access-log", log)["endpoints"][0]
            self.assertEqual(first["endpoint"], "GET /export")
            self.assert_near(first["bytes_per_request"], 120 * MIB, 0.1)

    def test_compare_finds_a_gain_and_no_false_one(self):
        before, after = self.directory / "before", self.directory / "after"
        before.write_text(table(add_noise(plateau), 24))
        for change_mib, outcome in (-80, "better"), (0, "unchanged"), (80, "worse"):
            after.write_text(table(lambda hours: plateau(hours) + change_mib, 12))
            found = json.loads(tine("compare", "--json", before, after).stdout)
            self.assertEqual(found["outcome"], outcome)
            self.assertAlmostEqual(found["measures"]["level_bytes"]["change"] / MIB, change_mib,
                                   delta=3)

    def test_a_jump_is_no_leak(self):
        found = self.of(lambda hours: 300 + 80 * (hours > 20), 48)
        self.assertEqual((found["verdict"], len(found["jumps"])), ("flat", 1))
        self.assert_near(found["jumps"][0]["time_s"], 20 * HOUR)
        self.assert_near(found["jumps"][0]["change_bytes"], 80 * MIB, 0.05)
        self.assert_near(found["current_bytes"], 380 * MIB)

    def test_a_daily_cycle_is_no_leak_and_hides_none(self):
        for rate, verdict in ((0, "flat"), (0.7, "leak")):
            found = self.of(lambda h: 300 - 40 * math.cos(h / 24 * math.tau) + rate * h, 84)
            self.assertEqual((found["verdict"], found["cycles"][0]["period_s"]), (verdict, 86400))
            self.assert_near(found["cycles"][0]["swing_bytes"], 80 * MIB, 0.1)

    def test_a_sawtooth_is_no_restart(self):
        for shape, verdict in ((lambda _: 300, "flat"), (line, "leak"), (plateau, "warm-up")):
            found = self.of(lambda hours: shape(hours) + 200 * (hours % 0.4), 30, step=30)
            self.assertEqual((found["verdict"], found["restarts"]), (verdict, 0))
            self.assert_near(found["sawtooth"]["period_s"], 0.4 * HOUR)


if __name__ == "__main__":
    unittest.main()
