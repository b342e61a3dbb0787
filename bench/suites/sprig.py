"""sprig's interpreter and JIT beside Lua and Python, and the effect of warm-up on a worker."""
import shutil
import sys

from harness import BUILD, ROOT, Failure, Options, Result, get_build_path
from harness.measure import Configuration, Metrics, add_ratios, expect, geometric_mean, compare

PROGRAMS = ROOT / "bench" / "sprig"
HANDLERS = 3000
PRELUDE = """
class Model {
  count, price: Float
  fn total() => self.count * self.price
}
let handlers = []
"""
HANDLER = """
handlers.push(fn(request) {{
  let model = Model(request % 7 + 1, 2.0)
  let lines = [model.count * 2, model.count + {n}]
  if model.total() > 4.0 {{ model.count -= 1 }}
  return lines[0] + lines[1] - model.count
}})
"""
SERVER = """
fn serve() {
  let sum = 0
  for handler in handlers { sum += handler(3) }
  return sum
}
if arguments[0] == "warm" { serve() }
prefork()
print(private_bytes(), fork(fn() => "{serve()} {private_bytes()}").wait())
"""
EXPECTED = {"calls": "63245986\n", "loops": "3723325\n", "objects": "900000000.0\n",
            "floats": "38061767\n", "closures": "151200538\n", "strings": "5000 2672 6171235\n"}


def parse_worker_output(output: str) -> Metrics:
    parent_bytes, answer, worker_bytes = map(int, output.split())
    if answer != sum(9 + n for n in range(HANDLERS)):
        raise Failure(f"printed the wrong sum, {answer}")
    return {"parent_private_bytes": parent_bytes, "worker_private_bytes": worker_bytes}


def run(options: Options) -> Result:
    sprig, result = get_build_path("sprig"), Result()
    lua = shutil.which("lua5.4")
    for name in filter(options.is_selected, EXPECTED):
        program = str(PROGRAMS / f"{name}.sprig")
        configurations = [Configuration("specialised", [sprig, program]),
                          Configuration("jit", [sprig, "--jit", program])]
        if not options.quick:
            configurations += [
                Configuration("generic", [sprig, "--generic", program]),
                Configuration("python", [sys.executable, f"{PROGRAMS}/python/{name}.py"])]
            if lua:
                configurations.append(Configuration("lua", [lua, f"{PROGRAMS}/lua/{name}.lua"]))
        result.rows += compare(name, configurations, options.get_run_count(3),
                               expect(EXPECTED[name]))
    add_ratios(result.rows, "specialised")
    for system in ("jit", "generic", "lua", "python"):
        if rows := [row for row in result.rows if row["system"] == system]:
            result.notes.append(f"{system}: {geometric_mean(rows, 'speed_ratio'):.2f} times the "
                                "speed of the specialising interpreter, in geometric mean")
    if not lua:
        result.notes.append("lua: skipped, because lua5.4 is not installed")
    if options.is_selected("warm-up"):
        server = BUILD / "prepared" / "server.sprig"
        server.parent.mkdir(exist_ok=True)
        server.write_text(PRELUDE + "".join(HANDLER.format(n=n) for n in range(HANDLERS)) + SERVER)
        configurations = [Configuration(state, [sprig, str(server), state])
                          for state in ("cold", "warm")]
        result.rows += compare("warm-up", configurations, options.get_run_count(3),
                               parse_worker_output)
    return result
