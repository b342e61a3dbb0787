from dataclasses import dataclass


@dataclass(slots=True)
class Vector:
    x: float
    y: float

    def plus(self, other: "Vector") -> "Vector":
        return Vector(self.x + other.x, self.y + other.y)

    def dot(self, other: "Vector") -> float:
        return self.x * other.x + self.y * other.y


def walk(steps: int) -> float:
    step = Vector(3.0, 3.0)
    position = Vector(0.0, 0.0)
    for _ in range(steps):
        position = position.plus(step)
    return position.dot(step)


print(walk(50000000))
