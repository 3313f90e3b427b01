import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
import pytest
import tanml

ROLES = {"task": "shop", "order": "day", "target": "sales", "iterations": 20}
FLAGS = "--task shop --order day --target sales --iterations 20"


def make_shops(count=12, days=30, open_days=2):
    """A level for each shop, a weekly cycle, and the effects of a price and of the weather."""
    rng = np.random.default_rng(0)
    shop, day = np.divmod(np.arange(count * days), days)
    price = rng.uniform(1, 2, len(day)).round(2)
    rain = rng.random(len(day)) < 0.3
    sales = 50 + 10 * shop + 8 * (day % 7 == 5) - 10 * price - 5 * rain + rng.normal(size=len(day))
    return pd.DataFrame(
        {
            "shop": [f"shop {number}" for number in shop],
            "day": pd.Timestamp("2024-03-10") + pd.to_timedelta(day, "D"),
            "price": price,
            "weather": np.where(rain, "rain", "dry"),
            "sales": np.where(day < days - open_days, sales.round(1), np.nan),
        }
    )


@pytest.fixture
def shops():
    return make_shops()


@pytest.fixture(scope="session")
def model():
    return tanml.train(make_shops(), **ROLES)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the program that the package installs, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(arguments, status=0):
        done = subprocess.run(
            [Path(sys.executable).with_name("tanml"), *arguments.split()], capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done.stdout if status == 0 else done.stderr

    return run


def read_csv(text):
    """Arrow reads numbers exactly."""
    return pyarrow.csv.read_csv(io.BytesIO(text.encode())).to_pandas()


def assert_same_numbers(frame, expected):
    names = [
        name
        for name in expected
        if name.startswith(("prediction", "lower", "upper", "quantile", "residual", "prob"))
    ]
    assert names and len(expected) > 0
    for name in names:
        np.testing.assert_array_equal(np.asarray(frame[name]), expected[name], err_msg=name)
