"""A field that /proc leaves out, as a sandbox's emulation may, is unknown and never zero."""
import json
import shutil
import subprocess

from support import KIB, TINE, WORK, Case, capture_output

MAPPING = "30000000-30004000 rw-p 00000000 00:00 0 \n"
USAGE = "Pss: 4 kB\nPrivate_Dirty: 4 kB\n"
PROCESS_FILES = {
    "stat": "31 (mock) S 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 100 16384 4 0\n",
    "status": "Tgid:\t31\nUid:\t0\nVmSize:\t16 kB\n",
    "smaps": MAPPING + USAGE, "smaps_rollup": MAPPING + USAGE, "pagemap": "", "mem": "",
}
NAMESPACE = ["unshare", "--user", "--map-root-user", "--mount"]


class MissingFields(Case):
    def setUp(self):
        if subprocess.run([*NAMESPACE, "true"], capture_output=True).returncode:
            self.skipTest("this machine does not allow a mount namespace")
        (WORK / "proc/31").mkdir(parents=True, exist_ok=True)
        shutil.copyfile("/proc/meminfo", WORK / "proc/meminfo")
        # LeakSanitizer needs the real /proc, and reads its options from there too.
        (WORK / "proc/self").mkdir(exist_ok=True)
        (WORK / "proc/self/environ").write_text("ASAN_OPTIONS=detect_leaks=0\0")
        for name, text in PROCESS_FILES.items():
            (WORK / "proc/31" / name).write_text(text)

    def run_on_mock(self, *arguments):
        return capture_output(*NAMESPACE, "sh", "-c", 'mount --bind "$0" /proc && exec "$@"',
                              WORK / "proc", TINE, *arguments)

    def test_map_ps_and_top(self):
        memory_map, listing, top = (json.loads(self.run_on_mock(command, 31, "--json"))
                                    for command in ("map", "ps", "top"))
        for row in (memory_map["regions"][0], memory_map["total"], listing["processes"][0],
                    top["services"][0]["processes"][0]):
            self.assertEqual((row["rss_bytes"], row["swap_bytes"], row["pss_bytes"]),
                             (None, None, 4 * KIB))

    def test_watch_and_metrics(self):
        sample = json.loads(self.run_on_mock("watch", 31, "-d", "1ms", "--json").split("\n")[0])
        self.assertEqual([sample["processes"][0][key] for key in ("rss_bytes", "peak_rss_bytes")],
                         [None, None])
        self.assertIsNone(sample["total"]["pss_bytes"])
        self.assertNotIn("resident_bytes", self.run_on_mock("metrics", 31))
