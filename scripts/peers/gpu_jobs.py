"""Run whole jobs on the GPU and on the CPU, on data made in the current folder: gpu_jobs.py [JOB ...]

The programs must be on the PATH, and $TANML_CACHE_DIR must name an empty folder.
Fails if the two devices disagree, or if a second run compiles anything. Speed is only reported.
"""

import csv
import io
import json
import math
import random
import shlex
import struct
import subprocess
import sys
import time
import zlib
from pathlib import Path
from typing import NamedTuple

DEVICES = ("cuda", "cpu")
COLUMNS = "--task task --target y"


class Run(NamedTuple):
    output: str
    seconds: float
    compiled: bool


def run(command: str) -> Run:
    start = time.perf_counter()
    done = subprocess.run(shlex.split(command), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command} gave status {done.returncode}:\n{done.stderr}")
    return Run(done.stdout, time.perf_counter() - start, "Compiling kernels" in done.stderr)


def require(condition: bool, fault: str) -> None:
    if not condition:
        sys.exit(fault)


def write_table(path: str, tasks: int, most_rows: int, open_rows: int = 0) -> None:
    """Sine waves with noise, in tasks of 4 rows or more."""
    rng = random.Random(path)
    with open(path, "w") as file:
        file.write("task,x,y\n")
        for task in range(tasks):
            amplitude, shift = rng.uniform(0.5, 3), rng.uniform(0, math.pi)
            for row in range(rng.randint(4, most_rows) + open_rows):
                x = rng.uniform(-3, 3)
                y = f"{amplitude * math.sin(x + shift) + rng.gauss(0, 0.3):.4f}" if row >= open_rows else ""
                file.write(f"{path}{task},{x:.4f},{y}\n")


def write_images(folder: str, classes: int, side: int = 28) -> None:
    """Each class is a pattern of 4 x 4 shades, under heavy noise."""
    rng = random.Random(folder)

    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    start = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    for label in range(classes):
        shades = [[rng.randrange(56) for _ in range(4)] for _ in range(4)]
        Path(folder, f"{folder}{label}").mkdir(parents=True, exist_ok=True)
        for image in range(6):
            rows = [
                bytes([0, *(shades[4 * y // side][4 * x // side] + rng.randrange(200) for x in range(side))])
                for y in range(side)
            ]
            rest = chunk(b"IDAT", zlib.compress(b"".join(rows))) + chunk(b"IEND", b"")
            Path(folder, f"{folder}{label}", f"{image}.png").write_bytes(start + rest)


def train_on_both(title: str, arguments: str) -> None:
    """Leaves a model named after each device."""
    gpu, cpu = (run(f"tanml train {arguments} -o {on}.safetensors --device {on}").seconds for on in DEVICES)
    print(f"Training on {title}: {gpu:.1f} s on the GPU, {cpu:.1f} s on the CPU.")


def compare_predictions(arguments: str, column: str) -> None:
    """One model must predict alike on both devices."""
    outputs = [run(f"tanml predict cuda.safetensors {arguments} --device {on}").output for on in DEVICES]
    gpu, cpu = ([float(row[column]) for row in csv.DictReader(io.StringIO(text))] for text in outputs)
    gaps = [abs(a - b) for a, b in zip(gpu, cpu, strict=True)]
    print(f"  Its {len(gaps)} predictions differ between the devices by at most {max(gaps):.1g}.")
    require(all(gap <= 1e-3 for gap in gaps), "That is more than rounding.")


def compare_errors() -> None:
    """Rounding sends two runs of training apart, but they must end as good as each other."""
    write_table("other.csv", 300, 60, open_rows=2)
    outputs = [
        run(f"tanml evaluate {on}.safetensors other.csv --json --device {on}").output for on in DEVICES
    ]
    gpu, cpu = (json.loads(text)["model"]["rmse"] for text in outputs)
    print(f"  The RMSE on other tasks is {gpu:.4f} and {cpu:.4f}.")
    require(math.isclose(gpu, cpu, rel_tol=0.05), "Those differ by more than 5 %.")
    compare_predictions("other.csv", "prediction")


def unequal_tasks() -> None:
    write_table("table.csv", 300, 60)
    command = f"tanml train table.csv {COLUMNS} -o cuda.safetensors --device cuda"
    first, second = run(command), run(command)
    print(f"A first run of training takes {first.seconds:.1f} s, and a second {second.seconds:.1f} s.")
    require(first.compiled and not second.compiled, "The first must compile, and the second must not.")
    train_on_both("300 tasks of 4 to 60 rows", f"table.csv {COLUMNS}")
    compare_errors()


def images() -> None:
    write_images("training", 80)
    write_images("other", 5)
    train_on_both("80 classes of images", "training --ways 5 --shots 1 --iterations 100")
    outputs = [
        run(f"tanml evaluate {on}.safetensors other --episodes 200 --json --device {on}").output
        for on in DEVICES
    ]
    gpu, cpu = (json.loads(text)["model"]["accuracy"] for text in outputs)
    print(f"  The accuracy on other classes is {gpu:.3f} and {cpu:.3f}.")
    require(abs(gpu - cpu) <= 0.1, "Those differ by more than 0.1.")
    files = " ".join(map(str, sorted(Path("training").glob("*/0.png"))))
    compare_predictions(f"--support other {files}", "probability")


def many_tasks() -> None:
    write_table("table.csv", 16384, 60)
    train_on_both(
        "16,384 tasks of 4 to 60 rows, all in each batch",
        f"table.csv {COLUMNS} --batch 16384 --iterations 100",
    )
    compare_errors()


def large_batches() -> None:
    write_table("table.csv", 131072, 12)
    train_on_both(
        "131,072 tasks of 4 to 12 rows in batches of 65,536",
        f"table.csv {COLUMNS} --batch 65536 --iterations 100",
    )
    compare_errors()


def crossover() -> None:
    sizes = (16, 64, 256, 1024, 4096, 16384, 65536)
    workloads = " ".join(f"tasks-{size}:maml" for size in sizes)
    gpu, cpu = (
        [
            json.loads(line)["us_per_iteration"]
            for line in run(f"tanml-bench {workloads} --json --device {on}").output.splitlines()
        ]
        for on in DEVICES
    )
    print("Microseconds for an iteration of MAML:\n\n| tasks | GPU | CPU |\n| ---: | ---: | ---: |")
    for size, on_gpu, on_cpu in zip(sizes, gpu, cpu, strict=True):
        print(f"| {size:,} | {on_gpu:,.1f} | {on_cpu:,.1f} |")
    ahead = [
        size for i, size in enumerate(sizes) if all(a < b for a, b in zip(gpu[i:], cpu[i:], strict=True))
    ]
    print(
        f"\nThe GPU overtakes the CPU at {ahead[0]:,} tasks."
        if ahead
        else "\nThe GPU does not overtake the CPU."
    )


JOBS = {job.__name__: job for job in (unequal_tasks, images, many_tasks, large_batches, crossover)}

if __name__ == "__main__":
    require(set(sys.argv[1:]) <= set(JOBS), f"The jobs are {', '.join(JOBS)}.")
    for name in sys.argv[1:] or JOBS:
        print(f"-- {name}", flush=True)
        JOBS[name]()
