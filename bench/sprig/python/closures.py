from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol


class Expression(Protocol):
    def evaluate(self, x: int) -> int: ...


@dataclass(slots=True)
class Literal:
    number: int

    def evaluate(self, x: int) -> int:
        return self.number


class Variable:
    def evaluate(self, x: int) -> int:
        return x


@dataclass(slots=True)
class Sum:
    left: Expression
    right: Expression

    def evaluate(self, x: int) -> int:
        return self.left.evaluate(x) + self.right.evaluate(x)


@dataclass(slots=True)
class Application:
    callee: Callable[[int], int]
    argument: Expression

    def evaluate(self, x: int) -> int:
        return self.callee(self.argument.evaluate(x))


def make_scaler(factor: int) -> Callable[[int], int]:
    return lambda x: x * factor % 1009


def build_tree(depth: int) -> Expression:
    if depth == 0:
        return Sum(Variable(), Literal(7))
    return Application(make_scaler(depth + 1), Sum(build_tree(depth - 1), build_tree(depth - 1)))


tree = build_tree(6)
print(sum(tree.evaluate(x) for x in range(300000)))
