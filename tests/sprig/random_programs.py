"""Generates random sprig programs whose operand types change while they run."""
import random

PRELUDE = """
interface Measurable { measure }
class Point { x, y
  fn measure(k) => self.x * k }
class Scalar { y, x: Float?
  fn measure(k): Int => k + 1 }
class Callback { x, measure }
let total = 0
let items = [1, 2.5, 3, -4]
let table = {}
let receivers = [Point(2, 3), Point(1.5, 4), Scalar(1, 0.5), Point(3, 1) as Measurable,
                 Callback(7, fn(k) => k - 1), "text"]
fn identity(x) => x
"""
MAIN = """
let inputs = [[3, 4], [2.5, -0.5], [7, 0.25], [4611686018427387903, 0], ["a", "b"], [nil, items]]
for round in 0..ROUND_COUNT {
  let input = inputs[(SEED + round / 5) % inputs.length()]
  if round % 2 == 0 { input = inputs[SEED % 3] }
  for function in functions {
    try { print(function(input[0], input[1], round)) } catch message { print(message) }
  }
  print(total, items, table.length())
}
"""


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.variable_count = 0

    def create_name(self):
        self.variable_count += 1
        return f"v{self.variable_count}"

    def generate_expression(self, names, depth=2):
        choose = self.random.choice
        if depth == 0:
            return choose([*names, *names, "1", "3", "0.5", "total"])
        left, right = (self.generate_expression(names, self.random.randrange(depth)) for _ in "ab")
        return choose([
            *(f"({left} {operator} {right})" for operator in "++--**/%"),
            f"({self.generate_condition(names)} and {left} or {right})", f"-{left}",
            f"{choose(['sqrt', 'Int', 'Float', 'identity'])}({left})", "items[round % 4]",
            f"receivers[round / 4 % 6].measure({left})", f"Point({left}, {right}).y",
            "receivers[round % 3].x", f"[{left}, {right}].length()", f"(table[{left}] or 1)",
            f'"{{{left}}}".length()', f"(fn(k) => k + {choose(names)})({left})"])

    def generate_condition(self, names):
        operator = self.random.choice(["<", "<=", ">", ">=", "==", "!="])
        return f"{self.generate_expression(names, 0)} {operator} {self.random.choice(names)}"

    def generate_statement(self, names, depth, is_in_loop):
        """Appends any variable that the statement declares to `names`."""
        def generate_body(*declared, is_loop=is_in_loop):
            return self.generate_block([*names, *declared], 2, depth - 1, is_loop)

        target, name = self.random.choice(names), self.create_name()
        source, condition = self.generate_expression(names), self.generate_condition(names)
        match self.random.randrange(13 if depth else 8):
            case 0 | 1:
                names.append(name)
                annotation = self.random.choice([""] * 8 + [": Float", ": Int"])
                return f"let {name}{annotation} = {source}"
            case 2 | 3 | 4:
                return f"{target} {self.random.choice(['=', '+=', '-='])} {source}"
            case 5 | 6:
                return self.random.choice([
                    f"total = Int({source}) % 100", f"table[{target}] = {source}",
                    f"items[round % 4] = {source} % 9", f"receivers[round % 3].x = {source} % 7",
                    f"(fn() {{ {target} = {source} }})()"])
            case 7:
                jump = self.random.choice(["break", "continue"] * is_in_loop + [f"return {target}"])
                return f"if {condition} {{ {jump} }}"
            case 8:
                return f"if {condition} {{ {generate_body()} }} else {{ {generate_body()} }}"
            case 9 | 10:
                sequence = self.random.choice(["0..3", "items"])
                return f"for {name} in {sequence} {{ {generate_body(name, is_loop=True)} }}"
            case 11:
                return (f"let {name} = 0; "
                        f"while {name} < 3 {{ {name} += 1; {generate_body(is_loop=True)} }}")
            case _:
                return f"try {{ {generate_body()} }} catch {name} {{ print({name}, {target}) }}"

    def generate_block(self, names, length, depth, is_in_loop):
        return "\n".join(self.generate_statement(names, depth, is_in_loop) for _ in range(length))


def generate_program(seed, function_count, round_count):
    generator, functions = Generator(seed), []
    for _ in range(function_count):
        names = ["a", "b"]
        body = generator.generate_block(names, 4, 2, False)
        functions.append(f"fn(a, b, round) {{\n{body}\nreturn [{', '.join(names)}] }}")
    main = MAIN.replace("SEED", str(seed)).replace("ROUND_COUNT", str(round_count))
    return f"{PRELUDE}let functions = [{', '.join(functions)}]{main}"
