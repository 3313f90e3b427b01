"""Run tanml-bench and its peers in turn on the same inputs, and print the ratios as a Markdown table."""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from peer_bench import ALGORITHMS, MAIN_SHAPES

Row = dict[str, Any]

SGEMM = """
import timeit, numpy
a = numpy.ones((2048, 2048), "f4")
b = a.copy()
print(2 * 2048**3 / min(timeit.repeat(lambda: a @ b, number=1, repeat=8)))
"""


def run(command: list[str]) -> Row:
    """One workload in a process of its own, so that the peak memory is the workload's. A peer may hang."""
    row: Row = json.loads(subprocess.check_output(command, timeout=300))
    return row


def measure(bench: str, workload: str, peers: list[str], rounds: int) -> tuple[Row, list[Row]]:
    """Each side's quickest of so many rounds, taken in turn, since a shared machine has slow spells."""
    script = str(Path(__file__).with_name("peer_bench.py"))
    with tempfile.TemporaryDirectory() as folder:
        run([bench, workload, "--json", "--export", folder])
        commands = [[bench, workload, "--json"]]
        commands += [[sys.executable, script, peer, workload, "--inputs", folder] for peer in peers]
        runs = [[run(command) for command in commands] for _ in range(rounds)]
    ours, *theirs = (min(side, key=lambda row: row["us_per_iteration"]) for side in zip(*runs, strict=True))
    for row in theirs:
        for own, other in zip(ours["objectives"], row["objectives"], strict=True):
            if not math.isclose(own, other, rel_tol=1e-4):
                sys.exit(f"{workload}: the objective is {own} here, but {other} in {row['peer']}")
    return ours, theirs


def main() -> None:
    parser = argparse.ArgumentParser(prog="compare-peers", description=__doc__)
    parser.add_argument("workloads", nargs="*", default=MAIN_SHAPES, metavar="SHAPE[:ALGORITHM]")
    parser.add_argument("--bench", required=True, help="the path of tanml-bench")
    parser.add_argument("--peers", default="jax,torch", help="which to run (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=3, help="of each side (default: %(default)s)")
    options = parser.parse_args()
    peers = options.peers.split(",")

    sgemm = float(subprocess.check_output([sys.executable, "-c", SGEMM]))
    print(f"NumPy's SGEMM runs at {sgemm / 1e9:.0f} GFLOP/s. Times are microseconds an iteration.\n")
    columns = [
        "workload",
        "tanml",
        *peers,
        "speed-up",
        "of SGEMM",
        "compile ms",
        "tanml MB",
        f"{peers[0]} MB",
    ]
    print("| " + " | ".join(columns) + " |\n| --- |" + " ---: |" * (len(columns) - 1))
    ratios = []
    for name in options.workloads:
        for workload in [name] if ":" in name else [f"{name}:{algorithm}" for algorithm in ALGORITHMS]:
            ours, theirs = measure(options.bench, workload, peers, options.rounds)
            time = ours["us_per_iteration"]
            ratios.append(min(row["us_per_iteration"] for row in theirs) / time)
            cells = [
                workload,
                f"{time:,.1f}",
                *(f"{row['us_per_iteration']:,.1f}" for row in theirs),
                f"{ratios[-1]:.1f}x",
                f"{100 * ours['flop'] / (time / 1e6) / sgemm:.0f} %",
                f"{ours['compile_s'] * 1e3:.0f}",
                f"{ours['peak_mb']:.0f}",
                f"{theirs[0]['peak_mb']:.0f}",
            ]
            print("| " + " | ".join(cells) + " |", flush=True)
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x.")
    print("The objectives of the first and fifth iterations agree to 1e-4 in every workload.")


if __name__ == "__main__":
    main()
