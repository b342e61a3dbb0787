SIZE = 1000


def count_iterations(real: float, imaginary: float) -> int:
    x = y = 0.0
    for i in range(200):
        if x * x + y * y > 4.0:
            return i
        x, y = x * x - y * y + real, 2.0 * x * y + imaginary
    return 200


print(sum(count_iterations(3.0 * column / SIZE - 2.0, 3.0 * row / SIZE - 1.5)
          for row in range(SIZE) for column in range(SIZE)))
