"""Measure training on many tasks, and print the tables of docs/many-tasks.md."""

import argparse
import itertools
import json
import math
import os
import random
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from measure_recipe import print_header, print_row

SINE = "--task task --target y"


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float
    processor_seconds: float


def run(command: str) -> Run:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as notes:
        process = subprocess.Popen(shlex.split(command), stdout=output, stderr=notes)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        notes.seek(0)
        if status != 0:
            sys.exit(f"{command}\n{notes.read()}")
        # A child starts with the peak memory of this process, which a long output would raise.
        start_of_output = output.read(2**20)
        return Run(start_of_output, seconds, usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime)


def nmse(model: str, table: str) -> float:
    return float(json.loads(run(f"tanml evaluate {model} {table} --json").output)["model"]["nmse"])


def with_error(values: list[float]) -> str:
    """The mean and its standard error."""
    return f"{statistics.fmean(values):.3g} ± {statistics.stdev(values) / len(values) ** 0.5:.1g}"


def leave_open(table: str, output: str) -> None:
    """Copy a table whose last column is the target, with every second target left empty."""
    with open(table) as lines, open(output, "w") as copy:
        copy.writelines(line.rpartition(",")[0] + ",\n" if i % 2 else line for i, line in enumerate(lines))


def measure_growth(seeds: range) -> None:
    print_header(["tasks", "`train`, s", "MB", "an iteration, ms", "NMSE"])
    run("tanml data sine --tasks 20000 --seed 1000 -o test.csv")
    for tasks in (512, 10_000, 100_000, 1_000_000):
        errors, runs = [], []
        for seed in seeds:
            run(f"tanml data sine --tasks {tasks} --seed {seed} -o train.csv")
            runs.append(run(f"tanml train train.csv {SINE} --seed {seed} -o model"))
            errors.append(nmse("model", "test.csv"))
        seconds = statistics.median(own.seconds for own in runs)
        short, long = (run(f"tanml train train.csv {SINE} --iterations {n} -o other") for n in (1, 10_001))
        print_row(
            [
                f"{tasks:,}",
                f"{seconds:.1f}",
                f"{max(own.megabytes for own in runs):.0f}",
                f"{(long.seconds - short.seconds) / 10:.1f}",
                with_error(errors),
            ]
        )


def measure_million(repeats: range) -> None:
    run("tanml data sine --tasks 1000000 -o train.csv")
    run(f"tanml train train.csv {SINE} -o model")
    leave_open("train.csv", "open.csv")
    best = min((run("tanml predict model open.csv") for _ in repeats), key=lambda own: own.seconds)
    print_header(["`predict`, s", "of the processor, s", "MB"])
    print_row([f"{best.seconds:.1f}", f"{best.processor_seconds:.1f}", f"{best.megabytes:.0f}"])


class Size(NamedTuple):
    tasks: int = 64
    rows: int = 40
    features: int = 2
    ordered: bool = False
    known: int | None = None  # Rows to train on and predict from. By default all, and the first half.


def write_panel(size: Size) -> None:
    """Tasks with their own level, slope and drift: in all.csv, and with later rows open in open.csv."""
    rng = random.Random(1)
    header = ",".join(["task", "t", *(f"x{i}" for i in range(size.features)), "y"]) + "\n"
    with open("all.csv", "w") as whole, open("open.csv", "w") as opened:
        whole.write(header)
        opened.write(header)
        for task in range(size.tasks):
            level, slope, drift = rng.gauss(20, 2), rng.gauss(1, 0.5), 0.0
            for row in range(size.rows):
                x = [rng.uniform(-2, 2) for _ in range(size.features)]
                drift = 0.9 * drift + rng.gauss(0, 0.2)
                y = f"{level + slope * x[0] + math.sin(2 * x[1]) + drift + rng.gauss(0, 0.3):.3f}"
                cells = ",".join([f"t{task}", str(row), *(f"{value:.3f}" for value in x)])
                whole.write(f"{cells},{y}\n")
                opened.write(f"{cells},{y if row < (size.known or size.rows // 2) else ''}\n")


def costs_at(size: Size, repeats: range) -> list[Run]:
    """Of train, predict and evaluate."""
    write_panel(size)
    columns = "--order t" if size.ordered else "--features " + ",".join(f"x{i}" for i in range(size.features))
    commands = [
        f"train {'open' if size.known else 'all'}.csv {SINE} {columns} -o model",
        "predict model open.csv",
        "evaluate model all.csv",
    ]
    return [
        min((run(f"tanml {command} --threads 1") for _ in repeats), key=lambda own: own.processor_seconds)
        for command in commands
    ]


def measure_tenfold(repeats: range) -> None:
    lengths = (200, 2000, 20_000)
    ladders = {
        "tasks": {n: Size(tasks=n, rows=8) for n in (1000, 10_000, 100_000)},
        "rows of a task": {n: Size(rows=n) for n in lengths},
        "the same with `--order`": {n: Size(rows=n, ordered=True) for n in lengths},
        "features": {n: Size(features=n) for n in (4, 40, 400)},
        "a task's rows to predict": {n: Size(rows=n + 20, ordered=True, known=20) for n in lengths},
    }
    print_header(["ten times the", "from", "`train`", "`predict`", "`evaluate`"])
    for name, sizes in ladders.items():
        costs = {count: costs_at(size, repeats) for count, size in sizes.items()}
        for small, large in itertools.pairwise(costs):
            ratios = [
                f"{b.processor_seconds / a.processor_seconds:.1f}, {b.megabytes / a.megabytes:.1f}"
                f" ({b.processor_seconds:.2g} s)"
                for a, b in zip(costs[small], costs[large], strict=True)
            ]
            print_row([name, f"{small:,}", *ratios])


def measure_landmarks(seeds: range) -> None:
    settings = f"{SINE} --recipe paper --kernel gaussian --iterations 1000"
    fewer = "--landmarks 256 --batch 256"
    methods = {
        "exact": "--landmarks 0 --batch 3000",
        "landmarks": fewer,
        "landmarks, at T/M times the rate": f"{fewer} --adaptation-rate 4e-4",
    }
    print_header(["method", "NMSE", "s"])
    for method, flags in methods.items():
        errors, seconds = [], []
        for seed in seeds:
            sizes = "--tasks 2048 --test-tasks 20000"
            run(f"tanml data sine {sizes} --seed {seed} -o train.csv --test-output test.csv")
            seconds.append(run(f"tanml train train.csv {settings} {flags} --seed {seed} -o model").seconds)
            errors.append(nmse("model", "test.csv"))
        print_row([method, with_error(errors), f"{statistics.fmean(seconds):.3g}"])


def linear_rows(name: str, centres: list[list[float]], tasks: int, rng: random.Random) -> str:
    lines = []
    for task in range(tasks):
        slopes = [rng.gauss(centre, 1) for centre in centres[task % len(centres)]]
        for _ in range(8):
            x = [rng.gauss(0, 1) for _ in slopes]
            y = rng.gauss(sum(a * b for a, b in zip(slopes, x, strict=True)), 1)
            lines.append(",".join([f"{name}{task}", *(f"{value:.4f}" for value in (*x, y))]) + "\n")
    return "".join(lines)


def measure_updates(seeds: range) -> None:
    header = ",".join(["task", *(f"x{i}" for i in range(16)), "y"]) + "\n"
    errors: dict[str, list[list[float]]] = {"before": [], "updated": [], "afresh": []}
    for seed in seeds:
        rng = random.Random(seed)
        *known, novel = ([rng.choice([-4.0, 4.0]) for _ in range(16)] for _ in range(3))
        old, new = linear_rows("old", known, 128, rng), linear_rows("new", [novel], 64, rng)
        tests = {
            "test-old": linear_rows("a", known, 500, rng),
            "test-new": linear_rows("b", [novel], 500, rng),
        }
        for name, rows in {"old": old, "new": new, "all": old + new, **tests}.items():
            Path(f"{name}.csv").write_text(header + rows)
        run(f"tanml train old.csv {SINE} -o before")
        run("tanml update before new.csv -o updated")
        run(f"tanml train all.csv {SINE} -o afresh")
        for model, own in errors.items():
            own.append([nmse(model, f"{name}.csv") for name in tests])
    print_header(["NMSE", "the old clusters", "the new one"])
    for model, own in errors.items():
        print_row([model, *(f"{statistics.fmean(column):#.3g}" for column in zip(*own, strict=True))])


def measure_ranks(seeds: range) -> None:
    run("tanml data sine --tasks 20000 -o train.csv")
    train = f"tanml train train.csv {SINE} --batch 4096 --iterations 2000 --threads 1 -o model"
    print_header(["ranks", "s"])
    for ranks in (1, 2):
        print_row([str(ranks), f"{min(run(f'mpirun -n {ranks} {train}').seconds for _ in seeds):.1f}"])


def largest_process(command: str, ranks: int) -> float:
    """Its peak memory in MB. What mpirun reports of itself is that of its largest child."""
    return run(command if ranks == 1 else f"mpirun --oversubscribe -n {ranks} {command}").megabytes


def measure_memory(_seeds: range) -> None:
    tasks = 1_000_000
    run(f"tanml data sine --tasks {tasks} -o train.csv")
    run(f"tanml data sine --tasks {tasks // 10} -o tenth.csv")
    leave_open("train.csv", "open.csv")
    leave_open("tenth.csv", "open-tenth.csv")
    # A task's first four rows, and all the others at the end.
    with open("mixed.csv", "w") as mixed:
        for half in (0, 1):
            with open("open.csv") as lines:
                header = next(lines)
                mixed.write("" if half else header)
                mixed.writelines(line for i, line in enumerate(lines) if i // 4 % 2 == half)
    commands = {
        "`train`": f"train train.csv {SINE} --iterations 10 -o model",
        "`predict`": "predict model open.csv",
        "`predict`, a tenth of the tasks": "predict model open-tenth.csv",
        "`predict`, interleaved": "predict model mixed.csv",
        "`evaluate`": "evaluate model open.csv",
        "`evaluate`, interleaved": "evaluate model mixed.csv",
    }
    print_header(["MB", "one rank", "the largest of 4", "share"])
    for name, command in commands.items():
        one, four = (largest_process(f"tanml {command} --threads 1", ranks) for ranks in (1, 4))
        print_row([name, f"{one:.0f}", f"{four:.0f}", f"{100 * four / one:.0f} %"])


PARTS = {
    "growth": measure_growth,
    "million": measure_million,
    "tenfold": measure_tenfold,
    "landmarks": measure_landmarks,
    "updates": measure_updates,
    "ranks": measure_ranks,
    "memory": measure_memory,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--programs", type=Path, default="build/bin", help="(default: %(default)s)")
    parser.add_argument("--seeds", type=int, default=2, help="(default: %(default)s)")
    options = parser.parse_args()
    os.environ["PATH"] = f"{options.programs.resolve()}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        PARTS[options.part](range(1, options.seeds + 1))
