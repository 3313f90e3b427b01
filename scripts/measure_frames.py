"""Time the hand-over of a million rows from data frames, beside the command line's reading of them as CSV.

Run it with the Python of an environment that has tanml, pandas and Polars.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import tanml


def make_frames() -> dict[str, Any]:
    rng = np.random.default_rng(0)
    task, step = np.divmod(np.arange(1_000_000), 100)
    numbers = pd.DataFrame(
        {
            "task": task,
            "time": step,
            "x": rng.normal(size=len(task)).round(3),
            "y": rng.normal(size=len(task)).round(3),
        }
    )
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(step, "D")
    mixed = numbers.assign(
        task=[f"shop {number}" for number in task], time=days, kind=rng.choice(["a", "b", "c"], len(task))
    )
    return {
        "numbers": numbers,
        "names, dates, categories and numbers": mixed,
        "the same with a zone": mixed.assign(time=days.tz_localize("Europe/Berlin")),
    }


def hand_over(frame: Any) -> float:
    start = time.perf_counter()
    with tanml._jobs.job({}) as job:
        tanml._frames.Source(frame, job, tanml._keywords.columns_of("task", "y", "time", {}), {})
    return time.perf_counter() - start


def read_csv(path: Path) -> float:
    """Until the program says that it has read the table."""
    arguments = f"train {path} --task task --order time --target y -o {path}.model".split()
    start = time.perf_counter()
    with subprocess.Popen(
        [Path(sys.executable).with_name("tanml"), *arguments], stderr=subprocess.PIPE
    ) as program:
        assert program.stderr and program.stderr.readline().startswith(b"Read 1000000 rows")
        seconds = time.perf_counter() - start
        program.kill()
    return seconds


if __name__ == "__main__":
    warnings.simplefilter("ignore", tanml.Note)
    print("| columns | pandas | Polars | CSV |\n| --- | ---: | ---: | ---: |")
    for name, frame in make_frames().items():
        with tempfile.TemporaryDirectory() as folder:
            frame.to_csv(path := Path(folder, "table.csv"), index=False)
            ways = [(hand_over, frame), (hand_over, pl.from_pandas(frame)), (read_csv, path)]
            print(
                f"| {name} |",
                *(f"{1000 * min(way(source) for _ in range(7)):.0f} ms |" for way, source in ways),
            )
