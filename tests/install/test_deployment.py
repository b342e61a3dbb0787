"""The unit file, the system calls and the alert rules of docs/deployment.md."""
import re
import unittest

from support import BUILD, CLIENT_SUM, HERE, ROOT, OutsideCheckout

PAGE = (ROOT / "docs/deployment.md").read_text()


def get_documented_calls(section):
    """The names in the first column of the section's table."""
    text = PAGE.partition(f"### {section}\n")[2].partition("\n#")[0]
    return {name for cell in re.findall(r"^\|([^|]*)", text, re.M)
            for name in re.findall(r"`(\w+)`", cell)}


class Deployment(OutsideCheckout):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.install(BUILD)

    def test_the_systemd_drop_in_is_valid_and_selects_tine(self):
        client = self.link_client(["cc"], ["-lgc"])
        drop_in = re.search(r"```ini\n(.*?)```", PAGE, re.S)[1]
        (self.directory / "app.service").write_text(f"[Service]\nExecStart={client}\n")
        (self.directory / "app.service.d").mkdir()
        (self.directory / "app.service.d/tine.conf").write_text(drop_in)
        verify = ["systemd-analyze", "verify", "./app.service"]
        self.assertEqual(self.run_command(*verify), "")
        self.assertIn("Environment: LD_PRELOAD=",
                      self.run_command(*verify, SYSTEMD_LOG_LEVEL="debug"))
        variables = re.findall(r"^Environment=(\w+)=(.*)",
                               drop_in.replace("/usr", str(self.prefix)), re.M)
        self.check_runs_on_tine([client], CLIENT_SUM, **dict(variables))

    def test_the_required_calls_are_those_that_the_seccomp_tests_allow(self):
        source = (ROOT / "tests/libgc/sandboxes.c").read_text().replace("\\\n", "")
        macros = "".join(re.findall(r"#define \w+_CALLS.*", source))
        self.assertEqual(get_documented_calls("Required calls"),
                         set(re.findall(r"SYS_(\w+)", macros)))

    def test_every_call_that_tine_adds_is_documented(self):
        client = self.link_client(["cc"], ["-lgc"])

        def trace_calls(*variables):
            self.run_command("strace", "-f", "-o", "trace", "env", *variables, client)
            return set(re.findall(r"^\d+ +(\w+)\(", (self.directory / "trace").read_text(), re.M))
        preload = f"LD_PRELOAD={self.find_file('libgc.so.1')}"
        calls = trace_calls(preload) | trace_calls(preload, "TINE_MODE=concurrent",
                                                   "TINE_THREADS=2")
        self.assertIn("pread64", calls)
        documented = get_documented_calls("Required calls") | get_documented_calls("Optional calls")
        self.assertEqual(calls - trace_calls("GC_MARKERS=1") - documented, set())

    def test_the_alerts_fire_only_when_they_should(self):
        promtool = BUILD / "servers/usr/bin/promtool"
        promtool = promtool if promtool.exists() else "promtool"
        self.run_command(promtool, "check", "rules", self.find_file("alerts.yml"))
        self.run_command(promtool, "test", "rules", HERE / "alerts_test.yml")


if __name__ == "__main__":
    unittest.main()
