"""tine top: its grouping into services, and its screen in tmux."""
import re
import shlex
import shutil
import subprocess
import time

from support import (TINE, UNPRIVILEGED, IS_ROOT, WORK, Case, build_prefork_program,
                     capture_output, list_children, wait_until)


class Services(Case):
    def test_a_parent_and_its_workers_are_one_service(self):
        prefork = self.start_process_tree(64, 3, 8)
        service, = (row for row in self.json("top")["services"] if row["pid"] == prefork.pid)
        self.assertCountEqual([row["pid"] for row in service["processes"]],
                              [prefork.pid, *list_children(prefork.pid)])
        self.assert_near(service["pss_bytes"], 64 + 3 * 8)
        self.assert_near(service["uss_bytes"], 3 * 8)
        self.assertAlmostEqual(service["shared_share"], 4 * 64 / (4 * 64 + 3 * 8), delta=0.02)

    def test_a_selected_process_includes_the_programs_that_it_starts(self):
        shell = self.start("sh", "-c", "sleep 100 & echo ready; wait")
        child, = list_children(shell.pid)
        wait_until(lambda: child in (row["pid"] for row in self.json("top")["services"]))
        self.assertEqual([(row["pid"], row["process_count"])
                          for row in self.json("top", shell.pid)["services"]], [(shell.pid, 2)])

    def test_denied_sizes_are_unknown(self):
        if not IS_ROOT:
            self.skipTest("needs a process of another user")
        prefork = self.start_process_tree(8, 1, 1)
        service, = self.json("top", prefork.pid, **UNPRIVILEGED)["services"]
        self.assertEqual((service["pss_bytes"], service["shared_share"], service["partial"]),
                         (None, None, True))
        self.assertGreater(service["rss_sum_bytes"], 0)

    def test_bad_arguments(self):
        self.assert_fails(["top", "no-such-process"], "no process is named")
        self.assert_fails(["top", "--sort", "cpu"], "pss", status=2)


class Screen(Case):
    def run_tmux(self, *arguments):
        return capture_output("tmux", "-u", "-f", "/dev/null", "-S", WORK / "tmux", *arguments)

    def wait_for_screen(self, pattern, *keys):
        if keys:
            self.run_tmux("send-keys", *keys)
        deadline = time.monotonic() + 20
        while not re.search(pattern, screen := self.run_tmux("capture-pane", "-p"), re.DOTALL):
            self.assertLess(time.monotonic(), deadline, f"{pattern} is not in:\n{screen}")
            time.sleep(0.02)

    def test_sorting_drilling_down_resizing_and_quitting(self):
        prefork = self.start_process_tree(64, 2, 8)
        name = build_prefork_program().name
        small = self.launch(shutil.copy(shutil.which("sleep"), WORK / "a\x1b[7mb"), 100)
        command = shlex.join(["env", "LC_ALL=C.UTF-8", TINE, "top", "-i", "50ms",
                              str(prefork.pid), str(small.pid)])
        self.run_tmux("new-session", "-d", "-x", 100, "-y", 24,
                      command + "; echo status $?; sleep 100")
        self.addCleanup(subprocess.run, ["tmux", "-S", WORK / "tmux", "kill-server"])
        self.wait_for_screen(rf"by pss.*{name} +3 .*a\\x1b\[7mb +1 .*total +4")
        self.send_command(prefork, "overwrite 32")
        self.wait_for_screen(rf"{name}[^\n]*[▁-█]{{2}} +\+3\d\.\d MiB")
        self.wait_for_screen(rf"by pss, reversed.*7mb.*{name}", "r")
        self.wait_for_screen(rf"by uss.*{name}.*7mb", "s")
        worker = list_children(prefork.pid)[1]
        self.wait_for_screen(rf"> {name} {prefork.pid}, .*{worker} ", "Enter")
        self.wait_for_screen(r"> process \d+.*KIND.*total.*malloc", "Enter")
        self.run_tmux("resize-window", "-x", 20, "-y", 3)
        self.run_tmux("send-keys", "Left", "End", "Left")
        self.run_tmux("resize-window", "-x", 100, "-y", 24)
        self.wait_for_screen(r"SERVICE.*7mb")
        self.wait_for_screen(rf"> a\S+ {small.pid}", "Down", "Enter")
        small.kill()
        self.wait_for_screen(r"SERVICE.*total +3")
        self.wait_for_screen("status 0", "q")
