"""Seeded, simulated time series of memory whose true shape is known.

A series is a trend, plus correlated noise, plus up to two of: a daily cycle, another cycle, a
collector's sawtooth, a one-off jump, spikes, a burst, gaps in the sampling, and restarts.
SCENARIOS are the shapes of a service that one such series does not cover.
"""
import json
import math
import random
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from harness import get_build_path

HOUR = 3600
DAY = 24 * HOUR
MIB = 1 << 20
START_S = 1.73e9
TRUTHS = ("flat", "warm-up", "leak", "window")
EXTRAS = ("daily", "cycle", "sawtooth", "jump", "spikes", "burst", "gaps", "restarts")

Shape = Callable[[float], float]  # From seconds to a fraction of the starting size.
Points = list[tuple[float, float]]


@dataclass
class SimulatedSeries:
    truth: str  # A "window" is at most two hours from within a warm-up.
    recipe: str
    points_by_process: dict[str, Points]
    leak_bytes_per_hour: float = 0

    def is_right(self, verdict: str) -> bool:
        return verdict in (("too-short", "warm-up") if self.truth == "window" else (self.truth,))

    def format_csv(self) -> str:
        return "time,pod,rss_bytes\n" + "".join(
            f"{START_S + time_s:.1f},{name},{size:.0f}\n"
            for name, points in self.points_by_process.items() for time_s, size in points)


class Noise:
    """An AR(1) process."""

    def __init__(self, rng: random.Random, deviation: float, coefficient: float,
                 has_heavy_tails: bool = False) -> None:
        self.rng, self.deviation, self.coefficient = rng, deviation, coefficient
        self.has_heavy_tails = has_heavy_tails
        self.value = rng.gauss(0, deviation)

    def draw(self) -> float:
        shock = self.rng.gauss(0, self.deviation)
        if self.has_heavy_tails:
            shock /= math.sqrt(self.rng.gammavariate(1.5, 2))
        self.value = self.coefficient * self.value + math.sqrt(1 - self.coefficient ** 2) * shock
        return self.value


def draw_log_uniform(rng: random.Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def draw_warm_up(rng: random.Random, lifetime: float) -> tuple[str, Shape]:
    """Growth of 20% to 200% within `lifetime`, which is long enough to show it slowing."""
    scale = draw_log_uniform(rng, lifetime / 100, min(lifetime / 3, 8 * HOUR))
    shapes: dict[str, Shape] = {
        "log": math.log1p,
        "exponential": lambda x: -math.expm1(-x),
        "hyperbola": lambda x: x / (1 + x),
        "tanh": math.tanh,
        "cache": lambda x: min(x / 2, 1),
        "sigmoid": lambda x: 1 / (1 + math.exp(3 - 3 * x)) - 1 / (1 + math.exp(3)),
        "power": lambda x: math.pow(x, 0.4),
        "two-stage": lambda x: -math.expm1(-20 * x) + 0.5 * math.log1p(x),
        "log-then-flat": lambda x: math.log1p(min(x, 0.6 * lifetime / scale)),
    }
    name = rng.choice([*shapes, "log", "log", "exponential"])
    factor = draw_log_uniform(rng, 0.2, 2) / shapes[name](lifetime / scale)
    return name, lambda age: factor * shapes[name](age / scale)


def draw_leak(rng: random.Random, lifetime: float) -> tuple[str, Shape, float]:
    """A leak of 20% to 300% within `lifetime`, and its fraction a second."""
    rate = draw_log_uniform(rng, 0.2, 3) / lifetime
    name = rng.choice(["line"] * 4 + ["after"] * 4 + ["stairs", "late"])
    if name == "after":
        early_name, early = draw_warm_up(rng, lifetime)
        fraction = min(1, 1.5 * rate * lifetime / early(lifetime))
        return f"after {early_name}", lambda age: fraction * early(age) + rate * age, rate
    step_s = lifetime / rng.uniform(6, 40) if name == "stairs" else 1
    onset = rng.uniform(0.1, 0.5) * lifetime if name == "late" else 0
    return name, lambda age: rate * step_s * (max(0, age - onset) // step_s), rate


def draw_disturbance(rng: random.Random, name: str, span: float, step: float) -> Shape:
    size, start = draw_log_uniform(rng, 0.03, 0.15), rng.uniform(0.15, 0.85) * span
    period = {"cycle": span / rng.uniform(4, 40),
              "sawtooth": max(4 * step, draw_log_uniform(rng, 60, HOUR))}.get(name, DAY)
    phase, sharpness = rng.random(), rng.choice([0.1, 2])
    if name in ("daily", "cycle"):
        return lambda t: size * math.tanh(
            sharpness * math.sin(math.tau * (t / period + phase))) / math.tanh(sharpness)
    shapes: dict[str, Shape] = {
        "sawtooth": lambda t: 2 * size * ((t / period + phase) % 1),
        "jump": lambda t: 3 * size * (t > start),
        "spikes": lambda t: rng.expovariate(1 / 0.3) if rng.random() < 0.01 else 0,
        "burst": lambda t: 4 * size * (start < t < start + span / 25),
    }
    return shapes.get(name, lambda t: 0)


def draw_sample_times(rng: random.Random, span: float, count: int, gaps: bool) -> list[float]:
    times = [span * (index + rng.random() * gaps) / count for index in range(count)]
    for _ in range(3 * gaps):
        start = rng.uniform(0.1, 0.9) * span
        times = [time for time in times if not start < time < start + span / 12]
    return times


def simulate(seed: int) -> SimulatedSeries:
    rng = random.Random(seed)
    truth = TRUTHS[0 if seed % 7 < 2 else 1 if seed % 7 < 4 else 2 if seed % 7 < 6 else 3]
    extras = rng.sample(EXTRAS, rng.choice([0, 1, 1, 2]))
    span = lifetime = draw_log_uniform(rng, 2 * DAY if "daily" in extras else 18 * HOUR, 14 * DAY)
    if truth == "window":
        extras = [name for name in extras if name in ("sawtooth", "spikes", "gaps")]
        span, lifetime = draw_log_uniform(rng, 600, 2 * HOUR), DAY
    elif "restarts" in extras:
        lifetime = max(6 * HOUR, span / rng.uniform(2, 8))
    count = int(draw_log_uniform(rng, *((15, 600) if truth == "window" else (150, 3000))))

    name, trend = draw_warm_up(rng, lifetime) if truth != "flat" else ("constant", lambda age: 0.0)
    rate, age = 0.0, 0.0
    if truth == "leak":
        name, trend, rate = draw_leak(rng, lifetime)
    elif truth == "window":
        factor, scale = draw_log_uniform(rng, 0.1, 0.6), draw_log_uniform(rng, 600, 3 * HOUR)
        name, trend = "log", lambda age: factor * math.log1p(age / scale)
        age = rng.choice([0, rng.uniform(0, 6 * HOUR)])
    others = [draw_disturbance(rng, name, span, span / count) for name in extras]
    deviation = draw_log_uniform(rng, 0.001, 0.03)
    coefficient = rng.choice([0, 0.5, 0.8, 0.9, 0.95, 0.98])
    has_heavy_tails, base = rng.random() < 0.3, draw_log_uniform(rng, 50 * MIB, 4000 * MIB)

    noise = Noise(rng, deviation, coefficient, has_heavy_tails)
    points, born, run = [], -age, lifetime
    for time in draw_sample_times(rng, span, count, "gaps" in extras):
        if "restarts" in extras and time - born > run:
            born, run = time, lifetime * rng.uniform(0.7, 1.3)
        fraction = 1 + trend(time - born) + noise.draw() + sum(other(time) for other in others)
        points.append((time, base * fraction))
    recipe = (f"seed {seed}: {name} {'+'.join(extras)}, {span / HOUR:.1f} h, {count} points, "
              f"noise {deviation:.1%} with AR(1) coefficient {coefficient}")
    return SimulatedSeries(truth, recipe, {"web": points}, rate * base * HOUR)


def sample_shape(rng: random.Random, shape: Shape, base: float, start_s: float, end_s: float,
                 step_s: float) -> Points:
    """One process, whose age is 0 at `start_s`, with up to 1% of AR(1) noise."""
    noise = Noise(rng, draw_log_uniform(rng, 0.001, 0.01), rng.choice([0, 0.5, 0.8, 0.9]))
    return [(index * step_s, base * (1 + shape(index * step_s - start_s) + noise.draw()))
            for index in range(math.ceil(start_s / step_s), math.ceil(end_s / step_s))]


def simulate_fall_then_leak(rng: random.Random, base: float) -> SimulatedSeries:
    span = draw_log_uniform(rng, 18 * HOUR, 7 * DAY)
    fall, fall_s = rng.uniform(0.15, 0.6), rng.uniform(0.03, 0.3) * span
    rate = draw_log_uniform(rng, 0.2, 1) / span
    points = sample_shape(rng, lambda age: rate * age - fall * min(1, age / fall_s), base, 0, span,
                          span / 500)
    return SimulatedSeries("leak", "", {"web": points}, rate * base * HOUR)


def simulate_idle_master(rng: random.Random, base: float) -> SimulatedSeries:
    span = draw_log_uniform(rng, 18 * HOUR, 7 * DAY)
    truth = rng.choice(["warm-up", "leak"])
    shape = draw_leak(rng, span)[1] if truth == "leak" else draw_warm_up(rng, span)[1]
    shapes = {"master": lambda _: 0.0, **{f"worker-{index}": shape for index in range(3)}}
    return SimulatedSeries(truth, "", {name: sample_shape(rng, one, base, 0, span, span / 300)
                                       for name, one in shapes.items()})


def simulate_replaced_pod(rng: random.Random, base: float) -> SimulatedSeries:
    """A deployment replaces one pod with two, and either adds or removes a leak."""
    span = draw_log_uniform(rng, 2 * DAY, 7 * DAY)
    end_s, step_s = rng.uniform(0.3, 0.5) * span, span / 600
    truth = rng.choice(["warm-up", "leak"])
    old_shape, new_shape = ((draw_warm_up(rng, end_s)[1], draw_leak(rng, span - end_s)[1])
                            if truth == "leak" else
                            (draw_leak(rng, end_s)[1], draw_warm_up(rng, span - end_s)[1]))
    return SimulatedSeries(truth, "", {
        "web-6d4f8-x2k9p": sample_shape(rng, old_shape, base, 0, end_s, step_s),
        **{name: sample_shape(rng, new_shape, base, end_s, span, step_s)
           for name in ("web-7c9b5-q8w4z", "web-7c9b5-m3n7v")}})


def simulate_short_lived_workers(rng: random.Random, base: float) -> SimulatedSeries:
    """Each worker warms up, leaks, and is replaced within the hour."""
    lifetime, startup = draw_log_uniform(rng, 120, 0.8 * HOUR), rng.uniform(0, 0.5)
    rate = draw_log_uniform(rng, 0.3, 2) / lifetime
    return SimulatedSeries("leak", "", {f"worker-{index}": sample_shape(
        rng, lambda age: rate * age - startup * math.expm1(-30 * age / lifetime), base,
        index * lifetime, (index + 1) * lifetime, lifetime / 80) for index in range(6)})


def simulate_filling_caches(rng: random.Random, base: float) -> SimulatedSeries:
    """Minutes in which several bounded caches with random keys fill."""
    span = draw_log_uniform(rng, 180, 1800)
    caches = [(draw_log_uniform(rng, 0.2, 1.5), draw_log_uniform(rng, 0.05, 2) * span)
              for _ in range(3)]
    return SimulatedSeries("window", "", {"web": sample_shape(
        rng, lambda age: -sum(size * math.expm1(-age / scale) for size, scale in caches), base,
        0, span, span / 400)})


SCENARIOS = {"fall, then leak": simulate_fall_then_leak, "idle master": simulate_idle_master,
             "replaced pod": simulate_replaced_pod, "filling caches": simulate_filling_caches,
             "short-lived workers": simulate_short_lived_workers}


def simulate_scenario(name: str, seed: int) -> SimulatedSeries:
    rng = random.Random(seed)
    series = SCENARIOS[name](rng, draw_log_uniform(rng, 50 * MIB, 4000 * MIB))
    series.recipe = f"seed {seed}: {name}"
    return series


def classify(series: SimulatedSeries) -> Any:
    return json.loads(subprocess.run([get_build_path("tine"), "trend", "--json", "-"],
                                     input=series.format_csv(),
                                     stdout=subprocess.PIPE, text=True, check=True).stdout)
