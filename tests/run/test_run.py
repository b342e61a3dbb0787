"""tine run, on real programs built for each case."""
import os
import random
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["TINE_BUILD_DIR"]).resolve()
DROP_IN = BUILD / "lib/tine/libgc.so.1"
CLEAN = {name: value for name, value in os.environ.items()
         if not name.startswith(("TINE_", "LD_"))}


def run(*arguments, tine=BUILD / "tine", env=None, **keywords):
    return subprocess.run([tine, "run", *arguments], env={**CLEAN, **(env or {})},
                          capture_output=True, text=True, errors="surrogateescape", **keywords)


def setUpModule():
    global WORK, CLIENT
    # Not in /tmp, which is often mounted nosuid or noexec.
    WORK = Path(tempfile.mkdtemp(dir=BUILD))
    unittest.addModuleCleanup(shutil.rmtree, WORK)
    CLIENT = compile_client("client", "-lgc")


def compile_client(name, *flags):
    subprocess.run(["cc", "-D_GNU_SOURCE", HERE / "which_libgc.c", "-o", WORK / name, *flags],
                   check=True)
    return WORK / name


DLOPEN_SOURCE = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **arguments) {
  Dl_info information;
  dladdr(dlsym(dlopen(arguments[1], RTLD_NOW), count > 2 ? arguments[2] : "GC_init"), &information);
  puts(information.dli_fname);
}
"""


def build_program(name, compiler, source, *flags):
    subprocess.run([compiler, "-xc", "-", "-o", WORK / name, *flags], input=source, text=True,
                   check=True)
    return WORK / name


def write_file(name, content, mode=0o755):
    (WORK / name).write_bytes(os.fsencode(content))
    (WORK / name).chmod(mode)
    return WORK / name


class Preloading(unittest.TestCase):
    def assert_uses(self, library, result):
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual(Path(result.stdout.rstrip("\n")).resolve(), library.resolve())

    def test_the_command_gets_the_drop_in(self):
        self.assert_uses(DROP_IN, run("--", CLIENT))

    def test_child_processes_get_the_drop_in(self):
        self.assert_uses(DROP_IN, run("sh", "-c", 'cd / && sh -c \'"$0"; true\' "$0"', CLIENT))

    def test_an_rpath_or_a_preload_of_another_libgc_loses(self):
        other = WORK / "other/libgc.so.1"
        other.parent.mkdir()
        shutil.copy(subprocess.check_output([CLIENT], env=CLEAN, text=True).strip(), other)
        client = compile_client("rpath", "-lgc", "-Wl,--disable-new-dtags,-rpath,$ORIGIN/other")
        self.assert_uses(other, subprocess.run([client], env=CLEAN, capture_output=True, text=True))
        self.assert_uses(DROP_IN, run(client))
        self.assert_uses(DROP_IN, run(CLIENT, env={"LD_PRELOAD": "libgc.so.1"}))

    def test_other_preloads_stay_in_front_and_nesting_adds_nothing(self):
        result = run(BUILD / "tine", "run", "printenv", "LD_PRELOAD",
                     env={"LD_PRELOAD": "libm.so.6 libdl.so.2"})
        self.assertEqual(result.stdout.split(":")[:-1], ["libm.so.6", "libdl.so.2"])

    def test_every_name_for_libgc_opens_the_drop_in(self):
        system_path = Path(subprocess.check_output([CLIENT], env=CLEAN, text=True).strip())
        loader = build_program("loader", "cc", DLOPEN_SOURCE)
        for name in ("libgc.so", "libgc.so.1", system_path, system_path.resolve()):
            with self.subTest(name):
                self.assert_uses(DROP_IN, run(loader, name))

    def test_dlopen_still_searches_the_callers_runpath(self):
        (WORK / "plugins").mkdir()
        plugin = build_program("plugins/libplugin.so", "cc", "int GC_get_bytes;", "-shared")
        loader = build_program("plugin_loader", "cc", DLOPEN_SOURCE, "-Wl,-rpath,$ORIGIN/plugins")
        self.assert_uses(plugin, run(loader, "libplugin.so", "GC_get_bytes"))

    def test_children_with_other_runtimes_start(self):
        main = "int main(void) { return 0; }"
        defaults = 'const char *__asan_default_options(void) { return "detect_leaks=0"; }'
        children = {
            "musl": build_program("musl_child", "musl-gcc", main),
            "asan": build_program("asan_child", "cc", main, "-fsanitize=address"),
            "asan defaults": build_program("asan_defaults", "cc", main + defaults,
                                           "-fsanitize=address", "-rdynamic"),
            "large TLS": build_program("lsan_child", "cc", main, "-fsanitize=leak"),
        }
        for name, child in children.items():
            with self.subTest(name):
                result = run("sh", "-c", child)
                self.assertEqual((result.returncode, result.stderr), (0, ""))
        result = run("env", "ASAN_OPTIONS=detect_leaks=0", children["asan"])
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_a_link_to_the_command_works(self):
        (WORK / "link").symlink_to(BUILD / "tine")
        self.assert_uses(DROP_IN, run(CLIENT, tine=WORK / "link"))

    def test_a_tree_moved_to_a_path_that_the_loader_cannot_read(self):
        for name in ("my tools", "a:b", "$LIB"):
            with self.subTest(name), tempfile.TemporaryDirectory() as cache:
                home = WORK / name
                shutil.copytree(BUILD / "lib", home / "lib", symlinks=True,
                                ignore=shutil.ignore_patterns("*.a"))
                tine = shutil.copy(BUILD / "tine", home)
                for _ in range(2):
                    self.assert_uses(home / "lib/tine/libgc.so.1",
                                     run(CLIENT, tine=tine, env={"XDG_CACHE_HOME": cache}))
                stuck = run(CLIENT, tine=tine,
                            env={"XDG_CACHE_HOME": str(home), "XDG_RUNTIME_DIR": str(home)})
                self.assertEqual((stuck.returncode, stuck.stdout), (1, ""))
                self.assertIn("XDG_CACHE_HOME", stuck.stderr)

    def test_a_missing_drop_in_is_an_error(self):
        (WORK / "alone").mkdir()
        result = run(CLIENT, tine=shutil.copy(BUILD / "tine", WORK / "alone"))
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("cannot find libgc.so.1", result.stderr)


class Transparency(unittest.TestCase):
    def test_status_and_signal_are_the_commands(self):
        self.assertEqual(run("sh", "-c", "exit 42").returncode, 42)
        self.assertEqual(run("sh", "-c", "kill -TERM $$").returncode, -signal.SIGTERM)

    def test_the_command_takes_over_the_process(self):
        self.assertEqual(int(run("sh", "-c", "echo $PPID").stdout), os.getpid())

    def test_arguments_and_input_arrive_unchanged(self):
        words = ["--stats", "--", "", "a b", os.fsdecode(b"\xff"), "--help"]
        for separator in ([], ["--"]):
            result = run(*separator, "sh", "-c", 'printf "%s|" "$@"; cat', "sh", *words, input="in")
            self.assertEqual(result.stdout, "|".join(words) + "|in")

    def test_descriptors_and_signal_settings_are_inherited_as_they_were(self):
        for command in (["ls", "/proc/self/fd"],
                        ["grep", "-E", "^(SigBlk|SigIgn|THP)", "/proc/self/status"]):
            self.assertEqual(run(*command).stdout, subprocess.check_output(command, text=True))

    def test_a_command_that_cannot_start_gets_the_shells_status(self):
        for command, status in (("no-such-program", 127), (write_file("text", "", 0o644), 126),
                                (WORK, 126)):
            result = run(command)
            self.assertEqual(result.returncode, status)
            self.assertIn(f"cannot run '{command}'", result.stderr)


class Flags(unittest.TestCase):
    def get_exported_variables(self, *flags, **keywords):
        result = run(*flags, "env", **keywords)
        self.assertEqual(result.returncode, 0, result.stderr)
        return {line for line in result.stdout.splitlines() if line.startswith("TINE_")}

    def test_flags_become_variables(self):
        self.assertEqual(self.get_exported_variables(), set())
        self.assertEqual(
            self.get_exported_variables("--max-heap", "512m", "--verify", "--no-kernel-tracking",
                                        "--huge-pages=off", "--mode=serial"),
            {"TINE_MAX_HEAP=512m", "TINE_VERIFY=on", "TINE_KERNEL_TRACKING=off",
             "TINE_HUGE_PAGES=off", "TINE_MODE=serial"})

    def test_a_flag_overrides_its_variable(self):
        self.assertEqual(self.get_exported_variables("--threads=2", env={"TINE_THREADS": "many"}),
                         {"TINE_THREADS=2"})

    def test_a_bad_option_is_named_and_nothing_runs(self):
        for flags, env, named in (
                (["--max-heap=lots"], {}, "--max-heap=lots"),
                (["--stats=perhaps"], {}, "--stats=perhaps"),
                (["--threads=-1"], {}, "--threads=-1"),
                (["--max-haep=1g"], {}, "--max-haep"),
                (["--no-threads"], {}, "--no-threads"),
                ([], {"TINE_MODE": "fast"}, "TINE_MODE=fast"),
                (["--initial-heap=2g"], {"TINE_MAX_HEAP": "1g"}, "initial-heap")):
            with self.subTest(named):
                result = run(*flags, "echo", "ran", env=env)
                self.assertEqual((result.returncode, result.stdout), (2, ""))
                self.assertIn(named, result.stderr)

    def test_a_missing_command_or_value(self):
        for arguments in ([], ["--"], ["--stats"], ["--max-heap"]):
            self.assertEqual(run(*arguments).returncode, 2)


class Warnings(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.source = write_file("seven.c", "int main(void) { return 7; }")
        cls.static = cls.build("static", "-static")

    @classmethod
    def build(cls, name, *flags):
        subprocess.run(["cc", cls.source, "-o", WORK / name, *flags], check=True)
        return WORK / name

    def assert_warns(self, text, result, status=7):
        self.assertIn(text, result.stderr)
        self.assertIn("cannot use tine", result.stderr)
        self.assertEqual(result.returncode, status)

    def test_static(self):
        self.assert_warns("statically linked", run(self.static))
        self.assert_warns("statically linked", run(self.build("static-pie", "-static-pie")))
        self.assert_warns("statically linked", run("static", env={"PATH": str(WORK)}))

    def test_a_script_is_classified_by_its_interpreter(self):
        script = write_file("script", f"#! {self.static} -x\n")
        self.assert_warns(f"{self.static} is statically linked", run(script))
        self.assertEqual(run(write_file("loop", f"#!{WORK}/loop\n")).returncode, 126)

    def test_libgc_linked_into_a_dynamic_program(self):
        client = compile_client("own-copy", "-rdynamic", "-l:libgc.a")
        self.assert_warns("its own copy of libgc", run(client), 0)

    def test_another_processor(self):
        image = bytearray(CLIENT.read_bytes())
        image[18:20] = (22).to_bytes(2, "little")  # e_machine: EM_S390
        self.assertIn("another processor", run(write_file("foreign", bytes(image))).stderr)

    def test_the_loader_as_a_command_is_not_static(self):
        loader = next(word for word in Path("/proc/self/maps").read_text().split()
                      if "/ld-linux" in word)
        self.assertEqual(run(loader, CLIENT).stderr, "")

    def test_setuid_matters_only_for_another_user(self):
        program = self.build("setuid")
        program.chmod(0o4755)
        self.assertEqual(run(program).stderr, "")
        if os.getuid() != 0 or os.statvfs(WORK).f_flag & os.ST_NOSUID or (
                "NoNewPrivs:\t1" in Path("/proc/self/status").read_text()):
            self.skipTest("cannot make a program that changes user")
        os.chown(program, 65534, 65534)
        for mode, text in ((0o4755, "is setuid"), (0o2755, "is setgid")):
            program.chmod(mode)
            self.assert_warns(text, run(program))

    def test_a_damaged_file_never_stops_tine_before_the_exec(self):
        chance = random.Random(1)
        original = CLIENT.read_bytes()
        for _ in range(100):
            image = bytearray(original)
            # Section headers, at the end, are read by tine but not by the kernel or the loader.
            for _ in range(40):
                image[-chance.randrange(1, 2000)] = chance.randrange(256)
            self.assertEqual(run(write_file("damaged", bytes(image))).returncode, 0)


if __name__ == "__main__":
    unittest.main()
