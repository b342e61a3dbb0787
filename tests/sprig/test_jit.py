"""Compiled code against the interpreter, and the compiler process."""
import contextlib
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

from random_programs import generate_program
from support import (BASE_ENVIRONMENT, BUILD, LEAK_CHECKER_NOTICE, ROOT, STRESS, TIMEOUT_S,
                     get_output, run_program)
from test_language import ERRORS, PROGRAMS

LOG_LINE = re.compile(r"sprig: process (\d+) compiled (.*) at line \d+ \(.*compilation (\d+)\)\n")
FREQUENT_STRESS = {"TINE_STRESS": "7", "TINE_VERIFY": "1"}
# Exceeds the amount of interpreted work after which --jit starts the compiler, even on one CPU.
HOT_LOOP = "let sum = 0\nfor i in 0..15000000 { sum += i % 3 + i % 2 + i % 1 }\n"
HOT_LOOP_SUM = "22500000\n"


def run_compiled(source, threshold, *flags, **environment):
    """Returns the exit status, stdout and stderr of the program, and the compilation log."""
    process = run_program(source, f"--jit-eager={threshold}", "--jit-log", *flags, **environment)
    result = process.returncode, process.stdout, LOG_LINE.sub("", process.stderr)
    return result, LOG_LINE.findall(process.stderr)


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Equivalence(unittest.TestCase):
    def check_equivalence(self, source, threshold, *flags, **environment):
        """Returns the compilation log."""
        expected = run_program(source)
        result, log = run_compiled(source, threshold, *flags, **environment)
        self.assertEqual(result, (expected.returncode, expected.stdout, expected.stderr))
        self.assertTrue(log, "nothing was compiled")
        return log

    def test_language_programs_compiled_before_they_run(self):
        for source, expected in PROGRAMS.items():
            with self.subTest(source):
                result, log = run_compiled(source, 1, **FREQUENT_STRESS)
                self.assertEqual(result, (0, expected + "\n", ""))
                self.assertTrue(log)

    def test_errors_compiled_before_they_run(self):
        for source, message in ERRORS.items():
            with self.subTest(source[:80]):
                result, _ = run_compiled(source, 1)
                self.assertEqual((result[0], result[2]), (1, f"/dev/stdin:{message}\n"))

    def test_language_programs_compiled_after_they_specialise(self):
        # Each program becomes a function. Classes must stay at the top level.
        declaration = re.compile(r"(?:class|interface) \w+ \{[^}]*\}[;\n]")
        sources = [source for source in PROGRAMS if "#!" not in source]
        classes = "".join(declaration.findall("\n".join(sources)))
        functions = "".join(f"fn() {{ {declaration.sub('', source)} }},\n" for source in sources)
        program = f"{classes} let tests = [{functions}]\n" + \
            "for round in 0..4 { for test in tests { test() } }"
        log = self.check_equivalence(program, 150, "--jit-fail-guards", **FREQUENT_STRESS)
        self.assertGreater(len(log), len(sources))

    def test_samples(self):
        for sample in sorted((ROOT / "examples/sprig/samples").glob("*.sprig")):
            threshold = 10 if sample.stem == "shapes" else 2000
            for flags, mode in (((), "concurrent"), (("--jit-fail-guards",), "auto")):
                with self.subTest(sample=sample.name, flags=flags):
                    self.check_equivalence(sample.read_text(), threshold, *flags, **STRESS,
                                           TINE_MODE=mode)

    def test_random_programs(self):
        for seed, flags in ((1, ()), (2, ("--jit-fail-guards",))):
            with self.subTest(seed=seed):
                self.check_equivalence(generate_program(seed, 4, 30), 60, *flags, TINE_STRESS="50",
                                       TINE_VERIFY="1")

    def test_an_error_in_specialised_code_has_its_line(self):
        for operand, message in (("0", "3: division by zero"),
                                 ("nil", "3: cannot apply '/' to Int and Nil"),
                                 ("0.5", "2: the result of 'divide' must be Int, not Float")):
            source = ("fn divide(a, b): Int {\n return 1 +\n a / b }\n"
                      f"for i in 1..99 {{ divide(i, i) }}\ndivide(1, {operand})")
            result, log = run_compiled(source, 50)
            self.assertEqual(result, (1, "", f"/dev/stdin:{message}\n"))
            self.assertIn("divide", [name for _, name, _ in log])

    def test_variables_survive_an_error_in_a_compiled_loop(self):
        self.check_equivalence("""
            fn accumulate() {
              let sum = 0.0
              let count = 0
              try { while true { sum += 0.5; count += 1; 1 / (300 - count) } } catch e { print(e) }
              for i in 0..300 { try { sum *= 1.01; count += 1 / (i % 2) } catch e { sum -= 1 } }
              return [sum, count]
            }
            print(accumulate(), accumulate())""", 50)

    def test_nodes_with_more_children_than_are_inlined(self):
        for count in (17, 40):
            operands = ", ".join(f"x + {index}.5" for index in range(count))
            parameters = ", ".join(f"p{index}" for index in range(count))
            self.check_equivalence(f"""
                class Wide {{ {parameters} }}
                fn build(x) {{ {"x += 1; " * count} return Wide({operands}) }}
                for i in 0..4 {{ print(build(i)) }}""", 4)

    def test_the_recursion_limit_is_the_same(self):
        self.check_equivalence("""
            let depth = 0
            fn recurse(n) { depth = n; return 1 + recurse(n + 1) }
            for i in 0..2 { try { recurse(1) } catch e { print(e, depth) } }
            recurse(1)""", 50)

    def test_objects_move_while_compiled_code_holds_constants(self):
        result, log = run_compiled("""
            class Cell { label: String, weight: Float, next }
            let cell = nil
            let moved_before = 0
            for i in 0..3000 {
              if i == 100 { moved_before = moved_bytes() }
              cell = Cell("cell {#number} {i}", 0.5 * i, cell)
              for j in 0..3 { [j, "garbage"] }
            }
            let sum = 0.0
            print(cell.label, moved_bytes() - moved_before > 100000)
            while cell != nil { sum += cell.weight; cell = cell.next }
            print(sum)""", 50, TINE_STRESS="200", TINE_VERIFY="1")
        self.assertEqual(result, (0, "cell number 2999 true\n2249250.0\n", ""))
        self.assertTrue(log)

    def test_a_full_heap_is_an_error_in_compiled_code(self):
        result, _ = run_compiled("""
            fn fill() { let l = []; while true { l.push([0.5 * l.length()]) } }
            try { fill() } catch message { print(message.split(":")[0]) }
            for i in 0..100000 { [i, i] }
            print("still running")""", 50, TINE_MAX_HEAP="8m")
        self.assertEqual(result, (0, "out of memory\nstill running\n", ""))


class Recompilation(unittest.TestCase):
    def test_a_running_loop_is_recompiled_after_its_types_change(self):
        result, log = run_compiled("""
            fn main() {
              let sum = 0
              let step = 1
              for i in 0..2000 { if i == 100 { step = 0.5 }; sum += step }
              return sum
            }
            print(main())""", 10)
        self.assertEqual(result, (0, "1050.0\n", ""))
        self.assertEqual([count for _, name, count in log if name == "a loop in main"], ["1", "2"])

    def test_workers_share_code_that_was_compiled_before_the_fork(self):
        result, log = run_compiled("""
            fn square(x) => x * x
            fn sum_squares(n) { let sum = 0; for i in 0..n { sum += square(i) }; return sum }
            for i in 0..20 { sum_squares(3) }
            prefork()
            let workers = [1000, 2000].map(fn(n) => fork(fn() => sum_squares(n)))
            print(workers.map(fn(worker) => worker.wait()).join(" "))""", 50)
        self.assertEqual(result, (0, "332833500 2664667000\n", ""))
        # The workers execute enough calls to compile any function that they still interpret.
        self.assertEqual(len({pid for pid, _, _ in log}), 1)


class CompilerProcess(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write_compiler(self, script):
        path = self.directory / "compiler"
        path.write_text(f"#!/bin/sh\ncd {self.directory}\n{script}\n")
        path.chmod(0o700)
        return str(path)

    def test_a_broken_compiler_is_reported_once(self):
        source = """fn count() { let n = 0; for i in 0..5000 { n += 1 }; return n }
                    print([fork(count), fork(count)].map(fn(worker) => worker.wait()), count())"""
        for compiler, cause in (("/nonexistent/cc", "not found"), ("false", "status 1"),
                                ("true", "not found|denied"),
                                (self.write_compiler("echo first; echo second; exit 1"), "first")):
            with self.subTest(compiler):
                result, log = run_compiled(source, 50, CC=compiler)
                self.assertEqual((result[:2], log), ((0, '["5000", "5000"] 5000\n'), []))
                self.assertRegex(result[2], rf"\Asprig: cannot compile.*({cause}).*\n\Z")

    def test_names_and_strings_do_not_reach_the_compiler(self):
        compiler = self.write_compiler("cat >source; exit 1")
        run_compiled("""class CanaryClass { canary_field: CanaryClass?, fn canary_method() => 1 }
                        fn canary_function(canary_parameter) =>
                          ["canary */ string", #canary_symbol, canary_parameter.canary_method()]
                        for i in 0..50 { canary_function(CanaryClass(nil)) }""", 50, CC=compiler)
        source = (self.directory / "source").read_text()
        self.assertRegex(source, r"return evaluate_method_call\(&c\d+")
        self.assertNotRegex(source, "(?i)canary")

    def test_exit_stops_a_running_compiler(self):
        compiler = self.write_compiler("echo $$ >pid; exec sleep 1000")
        self.assertEqual(get_output(HOT_LOOP + "print(sum)", "--jit", CC=compiler), HOT_LOOP_SUM)
        pid = int((self.directory / "pid").read_text())
        wait_until(lambda: not is_running(pid))

    @contextlib.contextmanager
    def start_program(self, source, **environment):
        """Yields a process that may run forever. Its stdout includes its stderr."""
        program = self.directory / "program.sprig"
        program.write_text(source)
        with subprocess.Popen([BUILD / "sprig", "--jit-log", program], cwd=self.directory,
                              env={**BASE_ENVIRONMENT, **environment}, process_group=0, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            watchdog = threading.Timer(TIMEOUT_S, os.killpg, (process.pid, signal.SIGKILL))
            watchdog.start()
            try:
                yield process
            finally:
                watchdog.cancel()
                os.killpg(process.pid, signal.SIGKILL)

    def test_background_compilation_creates_no_files(self):
        temporary_directory = self.directory / "tmp"
        temporary_directory.mkdir()
        os.utime(temporary_directory, ns=(0, 0))
        with self.start_program("let n = 0\nwhile true { n = (n + 1) % 7 }",
                                TMPDIR=str(temporary_directory)) as process:
            self.assertRegex(process.stdout.readline(), "compiled a loop in the program")
        self.assertEqual(temporary_directory.stat().st_mtime_ns, 0)
        self.assertEqual(sorted(os.listdir(self.directory)), ["program.sprig", "tmp"])

    def test_a_worker_loads_a_compilation_that_was_in_progress_at_the_fork(self):
        # This compiler waits until the fork has happened, and compiles only once.
        compiler = self.write_compiler(f"""
            case "$*" in *" -c "*)
              mkdir started || exit
              while [ ! -e forked ] && [ -e started ]; do sleep 0.01; done
            esac
            exec {os.environ["SPRIG_DEFAULT_COMPILER"]} "$@" """)
        source = f"""fn run() {{ {HOT_LOOP} }}
                     run()
                     let worker = fork(fn() {{ while true {{ run() }} }})
                     print("forked")
                     fork(fn() => "flushes stdout").wait()
                     worker.wait()"""
        with self.start_program(source, CC=compiler) as process:
            self.assertEqual(process.stdout.readline(), "forked\n")
            (self.directory / "forked").touch()
            line = next(line for line in process.stdout if not LEAK_CHECKER_NOTICE.match(line))
            pid, name, _ = LOG_LINE.match(line).groups()
        self.assertEqual(name, "a loop in run")
        self.assertNotEqual(int(pid), process.pid)


if __name__ == "__main__":
    unittest.main()
