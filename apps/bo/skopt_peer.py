"""Runs scikit-optimize on the benchmark's problems, and compares the plain covariance with it, seed by seed.

    tanml-bo benchmark --methods random,plain --scenarios standard --json | python skopt_peer.py

It gets the same shifts and starting points, uses expected improvement, and is otherwise as it comes.
It cannot use auxiliary data.
"""

import json
import statistics
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable
from math import cos, e, exp, hypot, pi, sin, sqrt
from typing import Any

from scipy.stats import sem, t
from skopt import gp_minimize

FUNCTIONS: dict[str, Callable[[float, float], float]] = {
    "ackley": lambda x, y: (
        20 + e - 20 * exp(-0.2 * hypot(x, y) / sqrt(2)) - exp((cos(2 * pi * x) + cos(2 * pi * y)) / 2)
    ),
    "rastrigin": lambda x, y: 20 + x * x + y * y - 10 * (cos(2 * pi * x) + cos(2 * pi * y)),
    "styblinski-tang": lambda x, y: sum(v**4 - 16 * v * v + 5 * v for v in (x, y)) / 2,
    "himmelblau": lambda x, y: (x * x + y - 11) ** 2 + (x + y * y - 7) ** 2,
    "holder-table": lambda x, y: -abs(sin(x) * cos(y) * exp(abs(1 - hypot(x, y) / pi))),
    "eggholder": lambda x, y: -(y + 47) * sin(sqrt(abs(x / 2 + y + 47))) - x * sin(sqrt(abs(x - y - 47))),
    "levi": lambda x, y: (
        sin(3 * pi * x) ** 2
        + (x - 1) ** 2 * (1 + sin(3 * pi * y) ** 2)
        + (y - 1) ** 2 * (1 + sin(2 * pi * y) ** 2)
    ),
    "easom": lambda x, y: -cos(x) * cos(y) * exp(-((x - pi) ** 2) - (y - pi) ** 2),
    "well": lambda x, y: 1 + x + y - 2.5 * exp(-((x - 0.12) ** 2 + (y + 0.15) ** 2) / 0.0128),
}


def regrets(trial: dict[str, Any], steps: int) -> list[float]:
    """The regret after each step."""

    def scaled(point: list[float]) -> float:
        value = FUNCTIONS[trial["function"]](point[0] - trial["shift"][0], point[1] - trial["shift"][1])
        return float((value - trial["least"]) / (trial["most"] - trial["least"]))

    starts = trial["starts"]
    if abs(min(map(scaled, starts)) - next(iter(trial["regret"].values()))[0]) > 1e-5:
        sys.exit(f"{trial['function']} is not the same function here and in tanml-bo")
    half_width = float(trial["half_width"])
    values = gp_minimize(
        scaled,
        [(-half_width, half_width)] * 2,
        x0=starts,
        n_initial_points=0,
        n_calls=len(starts) + steps,
        acq_func="EI",
        random_state=trial["seed"],
    ).func_vals
    return [min(values[: len(starts) + step + 1]) for step in range(steps)]


def difference(ours: list[float], theirs: list[float]) -> str:
    """The mean, with its 95 % interval."""
    pairs = [a - b for a, b in zip(ours, theirs, strict=True)]
    return f"{statistics.fmean(pairs):+.4f} ± {t.ppf(0.975, len(pairs) - 1) * sem(pairs):.4f}"


def main() -> None:
    warnings.simplefilter("ignore")  # It warns each time that it would repeat a point.
    benchmark = json.load(sys.stdin)
    steps = benchmark["steps"]
    problems = defaultdict(list)
    for trial in benchmark["trials"]:
        problems[trial["scenario"], trial["function"]].append(trial)

    print("scenario,function,step,scikit-optimize,plain less scikit-optimize,plain less random")
    for (scenario, function), trials in problems.items():
        runs = [regrets(trial, steps) for trial in trials]
        for step in sorted({min(steps, 10), steps}):
            peer = [run[step - 1] for run in runs]
            plain, random = (
                [trial["regret"][name][step] for trial in trials] for name in ("plain", "random")
            )
            figures = f"{statistics.fmean(peer):.4f},{difference(plain, peer)},{difference(plain, random)}"
            print(f"{scenario},{function},{step},{figures}", flush=True)


if __name__ == "__main__":
    main()
