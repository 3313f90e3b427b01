"""Measure the processor time that builds of tanml take on the public tables of docs/recipe.md.

The folder has NAME.csv.gz for each table of its index.json. A row's `hidden` is the trial in which its target
is left open. The builds take each table in turn, so that a change in the machine's speed affects all alike.
"""

import argparse
import csv
import gzip
import json
import os
import shlex
import tempfile
from pathlib import Path
from typing import Any

from measure_recipe import print_header, print_row
from measure_scaling import run


def write_first_trial(source: Path, target: str) -> int:
    """Write table.csv, and return the number of trials."""
    with gzip.open(source, "rt", newline="") as file:
        rows = list(csv.DictReader(file))
    trials = sorted({row["hidden"] for row in rows} - {"-1"})
    with open("table.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows({**row, target: ""} if row["hidden"] == trials[0] else row for row in rows)
    return len(trials)


def flags_for(table: dict[str, Any], program: Path) -> str:
    order = [table["order"]] if table["order"] else []
    flags = ["--task", table["task"], "--target", table["target"]]
    flags += ["--features", ",".join(table["features"] + order)]
    flags += ["--order", *order] if order else []
    flags += ["--time-origin", "calendar"] if order and table["calendar"] else []
    flags += ["--categorical", ",".join(table["categorical"])] if table["categorical"] else []
    flags += ["--classify"] if table["kind"] == "class" else []
    if table["period"] and "--period" in run(f"{program} train --help").output:
        flags += ["--period", str(table["period"])]
    return shlex.join(flags)


def seconds_for(table: dict[str, Any], program: Path) -> float:
    commands = [f"train table.csv {flags_for(table, program)} -o model", "predict model table.csv"]
    return sum(run(f"{program} {command} --threads 1").processor_seconds for command in commands)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("programs", type=Path, nargs="+")
    options = parser.parse_args()
    folder, programs = options.tables.resolve(), [program.resolve() for program in options.programs]
    print_header(["s, as the first trial's times the trials", *map(str, options.programs)])
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for table in json.loads((folder / "index.json").read_text()):
            trials = write_first_trial(folder / f"{table['name']}.csv.gz", table["target"])
            rows.append([trials * seconds_for(table, program) for program in programs])
            print_row([table["name"], *(f"{seconds:.2f}" for seconds in rows[-1])])
    print_row(["all", *(f"{sum(column):.1f}" for column in zip(*rows, strict=True))])


if __name__ == "__main__":
    main()
