"""The same leak, as each monitor and spreadsheet writes it."""
import gzip
import json
import random
import resource
import unittest
from datetime import datetime, timedelta, timezone
from pathlib import Path

from support import GROW, HOUR, MIB, TINE, Case, tine

# 900 MiB and 6 MiB an hour, for 47 hours.
START = datetime(2024, 10, 13, 7, 0, tzinfo=timezone.utc)
POINTS = [(START + timedelta(hours=hour), 900.5 + 6 * hour) for hour in range(48)]


def rows(line, points=POINTS):
    return "".join(line(when, mib) + "\n" for when, mib in points)


def dated(pattern):
    return "time;rss_mb\n" + rows(lambda t, m: f"{t:{pattern}};{m}")


def scaled(mib):
    return f"{mib:.0f} MiB" if mib < 1024 else f"{mib / 1024:.3f} GiB"


GRAFANA = '"Time","web-1","web-2"\n' + rows(
    lambda t, m: f"{t:%Y-%m-%d %H:%M:%S},{scaled(m)},{'300 MiB' if t.hour % 5 else ''}")
HEROKU = rows(lambda t, m: "\n".join([
    f"{t.isoformat()} heroku[router]: at=info method=GET path=\"/\" dyno=web.1 bytes=12",
    f"{t.isoformat()} heroku[web.1]: source=web.1 dyno=heroku.1.a sample#load_avg_1m=0.01",
    f"{t.isoformat()} heroku[worker.1]: source=worker.1 sample#memory_total=80.00MB",
    f"{t.isoformat()} heroku[web.1]: source=web.1 dyno=heroku.1.a sample#memory_total={m}MB "
    f"sample#memory_rss={m - 1}MB sample#memory_pgpgin=5pages sample#memory_quota=2560.00MB"]))
PROMETHEUS = json.dumps({"status": "success", "data": {"resultType": "matrix", "result": [
    {"metric": {"__name__": "process_resident_memory_bytes", "job": "api"},
     "values": [[t.timestamp(), "NaN" if t.hour == 3 else str(m * MIB)] for t, m in POINTS]}]}})


def format_free(used_mib, unit_bytes):
    sizes = 8000, used_mib, 4000 - used_mib, 12, 4000, 7800 - used_mib
    return ("       total used free shared buff/cache available\nMem: "
            + " ".join(f"{mib * MIB / unit_bytes:.0f}" for mib in sizes) + "\nSwap: 0 0 0\n")


def elapsed(when):
    return (when - START).total_seconds()


FILES = {
    "grafana": "\ufeffsep=,\r\n" + GRAFANA.replace("\n", "\r\n"),
    "grafana for excel": ("\ufeff" + GRAFANA.replace(",", "\t")).encode("utf-16-le"),
    "grafana raw": "Time,app\n" + rows(lambda t, m: f"{t.timestamp() * 1000:.0f},{m * MIB:.0f}"),
    "grafana decimal units": "Time,app\n" + rows(
        lambda t, m: f"{t:%F %T}," + (f"{m * MIB / 1e6:.0f} MB" if m * MIB < 999e6
                                      else f"{m * MIB / 1e9:.3f} GB")),
    "grafana 6": "Series;Time;Value\n" + rows(lambda t, m: f'"b";"{t.isoformat()}";{80 * MIB}')
    + rows(lambda t, m: f'"a";"{t.astimezone(timezone(timedelta(hours=t.day % 3))).isoformat()}";'
                        f'{m * MIB:.0f}'),
    "heroku": HEROKU,
    "psrecord": "# Elapsed time   CPU (%)     Real (MB)   Virtual (MB)\n" + rows(
        lambda t, m: f"{elapsed(t):12.3f} {99.5:12.3f} {m:12.3f} {m * m:12.3f}"),
    "psrecord csv": "elapsed_time,nproc,cpu,mem_real,mem_virtual\n" + rows(
        lambda t, m: f"{elapsed(t)},1,12.5,{m},{m * m}"),
    "mprof": "CMDLINE python3 app.py\n" + rows(lambda t, m: f"MEM {m:.6f} {t.timestamp():.4f}"),
    "prometheus": PROMETHEUS,
    "no headings": rows(lambda t, m: f"{t.timestamp():.0f} {m * MIB:.0f}"),
    "shell loop": rows(lambda t, m: f"{t:%F %T} {m * 1024:.0f} kB"),
    "german": "Speicher\n\nZeit;RSS (MB)\n" + rows(
        lambda t, m: f"{t:%d.%m.%Y %H:%M};" + f"{m:,}".translate({44: 46, 46: 44})) + "Summe;1\n",
    "units row": "Time,Memory\nh,GiB\n" + rows(lambda t, m: f"{elapsed(t) / HOUR},{m / 1024}"),
    "newest first": "heapUsedMB,timestamp\n" + rows(lambda t, m: f"{m},{t:%FT%TZ}", POINTS[::-1]),
    "date and time apart": "Date,Time,RSS kB\n" + rows(lambda t, m: f"{t:%F,%T},{m * 1024}"),
    "clock only": dated("%H:%M:%S"),
    "day first": dated("%d/%m/%Y %H:%M"),
    "month first": dated("%m/%d/%y %I:%M:%S %p"),
    "month name": dated("%b %d, %Y %H:%M"),
    "date(1)": dated("%a %b %e %H:%M:%S UTC %Y"),
    "spreadsheet serial": "time,rss_mb\n" + rows(
        lambda t, m: f"{t.timestamp() / 86400 + 25569:.6f},{m}"),
    "gzip": gzip.compress(dated("%F %T").encode()),
    "syslog dates": dated("%b %d %H:%M:%S"),
    "day and month only": dated("%d %b %H:%M"),
    "two-digit year first": dated("%y-%m-%d %H:%M"),
    "json lines": rows(lambda t, m: json.dumps({"ts": t.isoformat(), "mem": {"rss": m * MIB}})),
    "logfmt": rows(lambda t, m: f'{t:%FT%TZ} level=info msg="a b" pid=12 rss_mb={m}'),
    "docker stats": rows(lambda t, m: f"{t:%FT%TZ},9.5%,{m}MiB / 8GiB,{m * m}MB / {m}kB"),
    "kubectl top": rows(lambda t, m: f"{t:%FT%TZ} web {m * m:.0f}m {m:.0f}Mi"),
    "kubectl top in blocks": rows(
        lambda t, m: f"{t:%a %b %e %T UTC %Y}\nNAME CPU(cores) MEMORY(bytes)\nweb 70m {m:.0f}Mi"),
    "top": rows(lambda t, m: f"top - {t:%T} up 3 days,  1 user\nTasks: 1 total, 0 running\n\n"
                f"PID USER VIRT RES S %MEM TIME+ COMMAND\n7 app 900 {m * 1024:.0f} S 1.0 0:00.1 a"),
    "pidstat": "07:00:00 UID PID minflt/s VSZ RSS %MEM Command\n" + rows(
        lambda t, m: f"{t:%T} 1000 7 12.00 {m * m * 9:.0f} {m * 1024:.0f} 0.80 server"),
    "pidstat -h": "Linux 6.1.0 (web) \t10/13/24 \t_x86_64_\t(2 CPU)\n" + rows(
        lambda t, m: f"\n# Time UID PID VSZ RSS %MEM Command\n{t:%T} 0 7 9 {m * 1024:.0f} 0.8 app"),
    "free": rows(lambda t, m: f"{t:%a %b %e %T UTC %Y}\n{format_free(m, 1024)}"),
    "free -m": rows(lambda t, m: f"{t:%F %T}\n{format_free(m, MIB)}"),
    "free -b": rows(lambda t, m: f"{t:%F %T}\n{format_free(m, 1)}"),
    "grep Mem:": rows(lambda t, m: f"{t:%F %T} {format_free(m, 1024).splitlines()[1]}"),
    "grep VmRSS": rows(lambda t, m: f"{t:%F %T} VmRSS:\t {m * 1024:.0f} kB"),
    "Node.js": rows(lambda t, m: json.dumps(
        {"time": t.timestamp() * 1000, "pid": 7, "rss": m * MIB, "external": 100001})),
    "I/O counter": "time,usedMemory,total_IO_write\n" + rows(
        lambda t, m: f"{t:%F %T},{m * MIB},{m * m * MIB}"),
    "worker index": "time,worker,rss_mb\n" + rows(lambda t, m: f"{t:%F %T},0,9\n{t:%F %T},1,{m}"),
    "worker index from pandas": "time,worker,rss_mb\n" + rows(
        lambda t, m: f"{t:%F %T},0.0,9\n{t:%F %T},1.0,{m}"),
    "pods in turn": "Time,pod-a,pod-b\n" + rows(
        lambda t, m: f"{t:%F %T}," + (f"{m} MiB," if m < 1000 else f",{m} MiB")),
}


class Import(Case):
    def assert_is_the_leak(self, found):
        self.assertEqual((found["verdict"], found["duration_s"]), ("leak", 47 * HOUR))
        self.assert_near(found["leak_bytes_per_hour"]["estimate"], 6 * MIB)
        self.assert_near(found["current_bytes"], POINTS[-1][1] * MIB, 0.003)

    def assert_refused(self, text, *words):
        self.assert_fails(tine("trend", "-", data=text), *words)

    def test_every_format_gives_the_same_leak(self):
        for name, content in FILES.items():
            with self.subTest(name):
                self.assert_is_the_leak(self.trend(content))

    def test_samples_without_timestamps_need_their_interval(self):
        for text in (rows(lambda _, m: format_free(m, 1024)), rows(lambda _, m: f"{m * MIB:.0f}"),
                     rows(lambda _, m: f"  PID   RSS COMMAND\n    7 {m * 1024:.0f} ruby")):
            self.assert_refused(text, "--sample-interval")
            self.assert_is_the_leak(self.trend(text, "--sample-interval", "1h"))

    def test_the_unit_of_free_is_inferred_with_a_note(self):
        self.assertIn("1 MiB", self.trend(FILES["free -m"])["notes"][0])
        found = self.trend(FILES["free -m"], "--unit", "KiB")
        self.assertEqual(found["notes"], [])
        self.assert_near(found["current_bytes"], POINTS[-1][1] * 1024)

    def test_megabytes_in_a_log_are_mebibytes(self):
        found = self.trend(rows(lambda t, m: f"{t:%b %e %T} web app[7]: rss={m / 2}MB"))
        self.assert_near(found["current_bytes"], POINTS[-1][1] / 2 * MIB, 0.003)

    def test_an_encoding_is_converted(self):
        for encoding, name in ("ISO-8859-1", "Größe"), ("SHIFT_JIS", "メモリ"), ("UTF-16", "Größe"):
            data = dated("%F %T").replace("rss_mb", f"{name} MiB").encode(encoding)
            found = self.trend(gzip.compress(data), "--encoding", encoding)
            self.assert_is_the_leak(found)
            self.assertEqual(found["name"], f"{name} MiB")
        self.assert_fails(tine("trend", "-", "--encoding", "none", data=GRAFANA), "--encoding")

    def test_the_json_of_watch_is_read(self):
        path = self.directory / "app.tine"
        target = self.start(GROW, "idle", 100, 2, 32)
        self.wait_until(lambda: "} 3\n" in tine("metrics", target.pid).stdout)
        lines = tine("watch", target.pid, "--json", "-i", "10ms", "-d", "0.5", "-o", path).stdout
        found, expected = self.trend(lines), self.trend(path)
        self.assertEqual((found["name"], len(found["series"])), ("all processes", 4))
        self.assert_near(found["current_bytes"], expected["current_bytes"], 0.05)
        template = json.loads(lines.splitlines()[-1])
        self.assert_is_the_leak(self.trend(rows(lambda t, m: json.dumps(
            {**template, "time_s": t.timestamp(),
             "total": {**template["total"], "pss_bytes": int(m * MIB)}}, separators=",:"))))

    @unittest.skipIf(b"__asan_init" in Path(TINE).read_bytes(), "AddressSanitizer adds memory")
    def test_a_100_mb_export_is_read_within_128_mib(self):
        path, row_count = self.directory / "large.csv", 1_500_000
        with path.open("w") as file:
            file.write("time,pod,rss_bytes\n")
            file.writelines(f"{1_730_000_000 + at},{'web' * 15},{10**9 + 1000 * at}\n"
                            for at in range(row_count))
        self.assertGreater(path.stat().st_size, 100e6)
        done = tine("trend", "--json", path, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_DATA, (128 * MIB, 128 * MIB)))
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        found = json.loads(done.stdout)
        self.assertEqual((found["verdict"], found["samples"]), ("leak", row_count))

    def test_each_series_has_a_verdict(self):
        found = self.trend(HEROKU)
        self.assertEqual([(one["name"], one["verdict"]) for one in found["series"]],
                         [("worker.1", "flat"), ("web.1", "leak")])
        self.assertEqual((found["name"], found["limit_bytes"]), ("web.1", 2560 * MIB))
        self.assertEqual(self.trend(GRAFANA, "--column", "web-2")["verdict"], "flat")

    def test_an_hour_that_repeats_is_unfolded(self):
        midnight = datetime(2024, 10, 27)
        text = "Time,app\n" + "".join(
            f"{midnight + timedelta(minutes=at - 60 * (at >= 180))},{500 + at} MiB\n"
            for at in range(0, 361, 5))
        self.assertEqual(self.trend(text)["duration_s"], 6 * HOUR)
        self.assertIn("clock went back", self.trend(text)["notes"][0])

    def test_an_ambiguous_date_names_the_cell_and_the_option(self):
        text = "time,rss_mb\n" + rows(lambda t, m: f"{t - timedelta(10):%d/%m/%Y %H:%M},{m}")
        self.assert_refused(text, "line 2", "'03/10/2024 07:00'", "--date-order")
        self.assert_is_the_leak(self.trend(text, "--date-order", "dmy"))

    def test_a_missing_or_unknown_unit_names_the_cell_and_the_option(self):
        for suffix in ("", " blocks"):
            text = "time,memory\n" + rows(lambda t, m: f"{t:%F %T},{m}{suffix}")
            self.assert_refused(text, "line 2", "'memory'", f"'900.5{suffix}'", "--unit")
            self.assert_is_the_leak(self.trend(text, "--unit", "MiB"))

    def test_an_ambiguous_decimal_mark_names_the_cell_and_the_option(self):
        text = "time;rss (GiB)\n" + rows(lambda t, m: f"{t:%F %T};{m / 1024 + 1:.3f}")
        text = text.replace(".", ",")
        self.assert_refused(text, "'1,879'", "--decimal")
        self.assertEqual(self.trend(text, "--decimal", "comma")["verdict"], "leak")

    def test_other_bad_input_names_its_cause(self):
        self.assert_refused("", "empty")
        self.assert_refused("time,rss_mb\n", "no line holds")
        self.assert_refused(dated("%F %T").replace("906.5", "about 906"), "line 3", "not a number")
        self.assert_refused(dated("%F %T").replace("10-13 09", "02-31 09"), "line 4", "not a date")
        self.assert_refused("time,rss_mb\nabout 0,5\n60,6\n120,7\n", "line 2", "not a time")
        self.assert_refused("time,cpu\n1,5\n2,6\n", "--column")
        self.assert_refused('[{"time": 1, "rss_mb": 2}, {"time": 2, "rss_mb": 3}]', "JSON Lines")
        self.assert_refused(PROMETHEUS[:200], "not valid JSON")
        self.assert_refused('{"status": "error", "error": "bad step"}', "bad step")
        self.assert_fails(tine("trend", self.directory / "none"), "No such file")
        self.assert_fails(tine("trend", "-", "--column", "x", data=GRAFANA), "'web-1'")

    def test_prometheus_answers_as_they_are_copied(self):
        series = [{"metric": {"result": name}, "values": [[60 * at, "1e9"] for at in range(9)]}
                  for name in ('"result": [', "b")]
        answer = json.dumps({"status": "success", "data": {"result": series}}, indent=1)
        for above in "", "// saved\n", "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n":
            self.assertEqual([one["samples"] for one in self.trend(above + answer)["series"]],
                             [9, 9])
        cut = answer[:answer.rindex("1e9")]
        self.assert_fails(tine("trend", "-", data=cut), f"line {len(cut.splitlines())} ")
        self.assert_fails(tine("trend", "-", data=answer[:answer.rindex("]")]), "not valid JSON")

    def test_input_past_a_limit_is_refused(self):
        self.assert_refused("time" + ",rss" * 4000 + "\n" + "1,2\n" * 9, "more than 4000 columns")
        self.assert_refused("time,rss_mb\n1,2\n2," + "3" * (5 * MIB), "line 3", "limit of 4 MiB")

    def test_many_headings_over_short_rows_are_read(self):
        text = "time" + ",rss_mb" * 3000 + "\n" + "".join(f"{at},2\n" for at in range(40000))
        self.assertEqual(self.trend(text)["samples"], 40000)

    def test_series_without_labels_are_not_blended(self):
        interleaved = rows(lambda t, m: f"{t:%F %T};{m}\n{t:%F %T};80")
        self.assert_refused("time;rss_mb\n" + interleaved, "several series")
        self.assert_refused(dated("%F %T") + rows(lambda t, m: f"{t:%F %T};80"), "several series")

    def test_percentages_stay_percentages(self):
        text = "Timestamp,MemoryUtilization\n" + rows(lambda t, m: f"{t:%F %T},{m / 20.48}")
        found = self.trend(text)
        self.assertEqual((found["verdict"], found["current_bytes"]), ("leak", None))
        self.assert_near(found["current_percent"], POINTS[-1][1] / 20.48)
        self.assert_is_the_leak(self.trend(text, "--limit", "2g"))
        self.assert_is_the_leak(self.trend(text.upper(), "--limit", "2g"))

    def test_falling_available_memory_is_a_leak(self):
        found = self.trend("time,MemAvailable MB\n" + rows(lambda t, m: f"{t:%F %T},{2000 - m}"))
        self.assertIn("Available memory falls", found["summary"])
        self.assert_near(found["time_to_limit_s"], (2000 - POINTS[-1][1]) / 6 * HOUR)

    def test_a_pod_that_is_gone_does_not_decide(self):
        found = self.trend("time,pod,rss_mb\n" + "".join(
            f"{hour * HOUR},web-{hour // 24}-{replica},{400 + 5 * (hour % 24)}\n"
            for hour in range(96) for replica in "ab"))
        self.assertEqual((found["name"], found["verdict"]), ("web rss_mb (each replica)", "leak"))

    def test_names_cannot_drive_the_terminal(self):
        done = tine("trend", "-", data=GRAFANA.encode().replace(b"web-1", b"\x1bc\xff"))
        self.assertIn("leak: \\x1bc\\xff", done.stdout)
        self.assertNotIn("\x1b", done.stdout)

    def test_damaged_files_never_crash_it(self):
        rng = random.Random(1)
        for name, content in FILES.items():
            for _ in range(4):
                damaged = bytearray(content.encode() if isinstance(content, str) else content)
                for _ in range(rng.randint(1, 8)):
                    at = rng.randrange(len(damaged))
                    damaged[at:at + rng.randint(0, 9)] = rng.choice(
                        [b'"', b"\n", b"\0", b"9e99", b"-", b",", b"\xff", b""])
                self.assertIn(tine("trend", "-", data=bytes(damaged)).returncode, (0, 1), name)


if __name__ == "__main__":
    unittest.main()
