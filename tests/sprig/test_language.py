"""The semantics of sprig programs, and their error messages."""
import json
import operator
import random
import re
import unittest

from support import ROOT, get_output, run_program

PROGRAMS = {
    'print(1 + 2 * 3, -7 / 2, -7 % 2, 7 % -2, 1 / 2.0, 2.0 * 3)': "7 -4 1 -1 0.5 6.0",
    'print(0.1 + 0.2, 1e100, 1.0 / 0, 0.0 / 0)': "0.30000000000000004 1e+100 inf nan",
    'print(1 == 1.0, "a" == "a", [] == [], #a == Symbol("a"), "a" < "ab")':
        "true true false true true",
    'print(nil or 0, 0 and false, not nil, true or error("no"))': "0 false true true",
    r'print("{1 + 1} \{x\} {"in {[#a, "b"]}"}")': '2 {x} in [#a, "b"]',
    'let m = {1: #a, 2.5: #b}; m[1.0] = #c; m.remove(2.5); m["k"] = nil; print(m, m[9])':
        '{1: #c, "k": nil} nil',
    'let m = {}; let x = 0.0 / 0; m[x] = 1; m[-x] = 2; print(m[x], m.length(), x == x)':
        "2 1 false",
    'let l = [1]; l.push(l); print(l)': "[1, ...]",
    'print("a,,b".split(","), "abc"[1], Int("-4") + Int(2.9), type(1.0))':
        '["a", "", "b"] b -2 Float',
    'print([3, 1, 2]\n  .sorted(fn(a, b) => a < b)\n  .join("<"))': "1<2<3",
    'let n = 0; fn next() { n += 1; return 0 }; let l = [5]; l[next()] += 1; print(l, n)': "[6] 1",
    'fn counter() { let n = 0; return fn() { n += 1; return n } }\n'
    'let a = counter(); a(); print(a(), counter()())': "2 1",
    'let x = 1; if true { let x = x + 1; x += 1 }; print(x)': "1",
    'let l = []; for i in 0..9 { if i == 1 { continue }; if i == 3 { break }; l.push(i) }\n'
    'print(l)': "[0, 2]",
    'fn f() { while true { try { return 1 } catch e { } } }\n'
    'try { f(); error("x") } catch e { print(e) }': "x",
    'class A { f }; print(A(fn(x) => x * 2).f(4), A(nil))': "8 A(nil)",
    'interface Sized { length }; print(("abc" as Sized as Sized).length(), 1 is Sized)': "3 false",
    'let x: Int? = nil; x = 1; print(x)': "1",
    'fn f() => type(1); fn type(x) => #mine; print(f())': "mine",
    '\ufeff#!/usr/bin/env sprig\r\nlet a = 1 // one\r\n\r\nprint(a +\r\n 1)\r\n': "2",
    'let w = fork(fn() => [1, 2]); print(w.wait(), w.wait())': "[1, 2] [1, 2]",
    # Each node below observes one type first, and then others.
    'fn add(a, b) => a + b; print(add(1, 2), add(0.5, 1.0), add("a", "b"), add(1, 2))':
        "3 1.5 ab 3",
    'fn at(c) => c[0]; print(at([1]), at([2]), at({0: 3}), at("4"))': "1 2 3 4",
    'fn use(f) => f(4); print(use(fn(x) => x), use(fn(x) => -x), use(sqrt), use(String))':
        "4 -4 2.0 4",
    "".join(f"class C{i} {{ {''.join(f'p{j}, ' for j in range(i))}x }}\n" for i in range(6)) +
    "let l = [" + "".join(f"C{i}({'0, ' * i}{i}), " for i in range(6)) + "]\n"
    "fn x(o) => o.x; print(l.map(x).join(\"\"), l.map(x).join(\"\"))": "012345 012345",
}

ERRORS = {
    'let x =': "1: expected an expression, but the file ends",
    'print(1)\nprint(1 2)': "2: expected ')', but found '2'",
    'let a = 1 let b = 2': "1: expected the end of the statement, but found 'let'",
    '\n\nprint("a\n")': "3: the string has no closing quote",
    'print("{1 1}")': "1: expected '}' in the string, but found '1'",
    '1 @ 2': "1: unexpected character '@'",
    '1\0': "1: unexpected byte 0x00",
    '}': "1: expected a statement, but found '}'",
    '4611686018427387904': "1: the integer is too large",
    'fn f() {\n  nope\n}\n1': "2: 'nope' is not defined",
    'print(x)\nlet x = 1': "1: 'x' is used before it is defined",
    'let x = 1\nlet x = 2\n1': "2: 'x' is already defined",
    'while true { fn f() { break } }': "1: 'break' is outside a loop",
    'f() = 1': "1: can assign only to a variable, a field or an index",
    'A = 1\nclass A { }': "1: cannot assign to 'A'",
    'if true { class A { } }': "1: a class or an interface must be at the top level",
    'class A { x\n x }': "2: A already has a member 'x'",
    'let x: Int = 1\nx = "a"': "2: variable 'x' must be Int, not String",
    'fn f(n: Int) {\n}\nf(1)\nf(nil)': "4: parameter 'n' must be Int, not Nil",
    'fn f(): Int {\n  1\n}\nf()': "3: the result of 'f' must be Int, not Nil",
    'class A { x: Int }\nA(1).x = 2.0': "2: field 'x' must be Int, not Float",
    'let T = Int\nfn f(x: T) => x\nf(1)\nT = Nil\nf(1)': "5: parameter 'x' must be Nil, not Int",
    '1 as Int': "1: 'as' needs an interface, and Int is a class",
    'fn f() {\n  1\n}\n[0,\n f() + 1]': "5: cannot apply '+' to Nil and Int",
    'fn f(a) => a\nf()': "2: f takes 1 argument, not 0",
    '[].push(1, 2)': "1: push takes 1 argument, not 2",
    '[].length': "1: 'length' is a method of List, not a field",
    'nil.x': "1: Nil has no member 'x'",
    '1()': "1: cannot call a value of type Int",
    '[1][-1]': "1: index -1 is outside a List of length 1",
    '1 % 0': "1: division by zero",
    '4611686018427387903 + 1': "1: integer overflow",
    'WeakMap()["k"] = 1': "1: a WeakMap's key must have an identity, and String has none",
    'fn f() => f()\nf()': "1: recursion is too deep",
    'let l = []; for i in 0..200000 { l = [l] }; print(l)': "1: recursion is too deep",
    "(" * 200_000: "1: recursion is too deep",
    "1" + " + 1" * 100_000: "1: the code is nested more than 2000 deep",
}

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv,
             "%": operator.mod, "<": operator.lt, "<=": operator.le, ">": operator.gt,
             ">=": operator.ge, "==": operator.eq, "!=": operator.ne}


class Language(unittest.TestCase):
    def test_programs(self):
        for source, expected in PROGRAMS.items():
            with self.subTest(source):
                self.assertEqual(get_output(source, TINE_STRESS="7", TINE_VERIFY="1"),
                                 expected + "\n")
                self.assertEqual(get_output(source, "--generic"), expected + "\n")

    def test_errors(self):
        for source, message in ERRORS.items():
            with self.subTest(source[:80]):
                process = run_program(source)
                self.assertEqual((process.returncode, process.stderr),
                                 (1, f"/dev/stdin:{message}\n"))

    def test_a_failing_worker_does_not_return_into_its_parents_try(self):
        process = run_program('try {\n fork(fn() => error("oops")).wait()\n} catch e { print(e) }')
        self.assertEqual((process.returncode, process.stdout, process.stderr),
                         (0, "the worker failed\n", "/dev/stdin:2: oops\n"))

    def test_the_example_in_the_reference(self):
        page = (ROOT / "examples/sprig/README.md").read_text()
        example = re.search("```sprig\n(.*?)```", page, re.S)[1]
        self.assertEqual(get_output(example), "the area is 13\n")

    def test_specialised_operators_agree_with_python(self):
        generator = random.Random(1)
        lines, expected = [], []
        for site in range(200):
            name, apply = generator.choice(list(OPERATORS.items()))
            constant = generator.choice([None, generator.randint(1, 9)])
            lines.append(f"fn f{site}(a, b) => a {name} {constant or 'b'}")
            scale = generator.choice([1, 0.25])
            for _ in range(6):
                a, b = (generator.choice([-9, -4, -1, 1, 3, 8]) * scale for _ in "ab")
                lines.append(f"print(f{site}({a}, {b}))")
                b = constant or b
                divides_floats = name == "/" and scale != 1
                expected.append(a / b if divides_floats else apply(a, b))
                scale = generator.choice([scale, scale, 1, 0.25])
        self.assertEqual(list(map(json.loads, get_output("\n".join(lines)).split())), expected)

    def test_maps_agree_with_python_while_their_keys_move(self):
        generator = random.Random(2)
        lines = ['let m = {}; let keys = []',
                 'for i in 0..20 { for key in [i, "{i}", Symbol(i), [i]] { keys.push(key) } }']
        model = {}
        for step in range(2000):
            key = generator.randrange(80)
            if generator.random() < 0.6:
                lines.append(f"m[keys[{key}]] = [{step}]")
                model[key] = [step]
            else:
                lines.append(f"m.remove(keys[{key}])")
                model.pop(key, None)
        lines.append("print(m.keys().map(fn(key) => m[key]))")
        self.assertEqual(get_output("\n".join(lines), TINE_STRESS="300", TINE_VERIFY="1"),
                         f"{list(model.values())}\n")


if __name__ == "__main__":
    unittest.main()
