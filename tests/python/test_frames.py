"""A frame means what the same cells do in a file. The command line, on a CSV, is the oracle."""

import datetime
import decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tanml
from conftest import FLAGS, ROLES, assert_same_numbers, read_csv


def in_chunks(frame):
    """Each chunk has a dictionary of its own, and most start at an offset."""
    whole = pa.Table.from_pandas(frame, preserve_index=False)
    parts = [whole.slice(first, 47) for first in range(0, len(frame), 47)]
    return pa.concat_tables(part.set_column(0, "shop", part["shop"].dictionary_encode()) for part in parts)


def through_workbook(frame):
    frame.to_excel("shops.xlsx", index=False)
    return pd.read_excel("shops.xlsx")


def through_parquet(frame):
    frame.to_parquet("shops.parquet", row_group_size=50)
    return pd.read_parquet("shops.parquet")


class Stream:
    def __init__(self, frame):
        self.table = pa.Table.from_pandas(frame, preserve_index=False)

    def __arrow_c_stream__(self, requested_schema=None):
        return self.table.__arrow_c_stream__(requested_schema)


CARRIERS = {
    "pandas": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "Arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda frame: frame.astype(object),
    "categories": lambda frame: frame.astype({"shop": "category", "weather": "category"}),
    "float32": lambda frame: frame.astype({"price": "float32", "sales": "float32"}),
    "index": lambda frame: frame.set_index(["shop", "day"]),
    "decimals": lambda frame: frame.assign(price=[decimal.Decimal(str(price)) for price in frame.price]),
    "polars": pl.from_pandas,
    "polars categories": lambda frame: pl.from_pandas(frame).cast(
        {"shop": pl.Categorical, "weather": pl.Enum(["rain", "dry", "snow"]), "day": pl.Date}
    ),
    "polars chunks": lambda frame: pl.concat(
        [pl.from_pandas(frame[:100]), pl.from_pandas(frame[100:])], rechunk=False
    ),
    "chunks": in_chunks,
    "string views": lambda frame: pa.table(pl.from_pandas(frame)),
    "stream": Stream,
    "workbook": through_workbook,
    "Parquet": through_parquet,
}


@pytest.mark.parametrize("carrier", CARRIERS)
def test_any_kind_of_frame_gives_the_command_lines_model_and_predictions(carrier, shops, command):
    shops.loc[5, "weather"] = None
    shops.to_csv("shops.csv", index=False)
    command(f"train shops.csv {FLAGS} -o expected")
    frame = CARRIERS[carrier](shops)
    model = tanml.train(frame, **ROLES)
    model.save("actual")
    assert Path("actual").read_bytes() == Path("expected").read_bytes()
    for options, flags in [({}, ""), ({"horizon": 3}, "--horizon 3"), ({"fitted": True}, "--fitted")]:
        result = model.predict(frame, quantiles=[0.1], **options)
        assert type(result) is (pa.Table if carrier == "stream" else type(frame))
        assert_same_numbers(result, read_csv(command(f"predict expected shops.csv --quantiles 0.1 {flags}")))


def steps(frame):
    return (frame.day - frame.day.min()).dt.days


def with_total(frame):
    known = frame.dropna()
    return pd.concat(
        [known[:50], pd.DataFrame(index=[0]), known[50:], pd.DataFrame({"shop": ["Total"], "sales": [1e5]})]
    )


# The changed frame, and the keywords that it needs.
CELLS = {
    "a zone that changes to summer time": (lambda f: f.assign(day=f.day.dt.tz_localize("Europe/Berlin")), {}),
    "hours in a zone": (
        lambda f: f.assign(day=(f.day[0] + steps(f) * pd.Timedelta("1h")).dt.tz_localize("Asia/Kolkata")),
        {},
    ),
    "UTC": (lambda f: f.assign(day=f.day.dt.tz_localize("UTC")), {}),
    "parts of a second": (lambda f: f.assign(day=f.day[0] + steps(f) * pd.Timedelta("250ms")), {}),
    "dates without times": (lambda f: f.assign(day=f.day.dt.date), {}),
    "times without dates": (lambda f: f.assign(day=[datetime.time(8, step) for step in steps(f)]), {}),
    "dates as text": (lambda f: f.assign(day=f.day.dt.strftime("%d.%m.%Y")), {}),
    "quarters": (lambda f: f.assign(day=[pd.Period("2010Q1") + step for step in steps(f)]), {}),
    "months as numbers": (lambda f: f.assign(day=201001 + steps(f) // 12 * 100 + steps(f) % 12), {}),
    "a counter": (lambda f: f.assign(day=steps(f)), {}),
    "identifiers past 2^53": (lambda f: f.assign(shop=2**62 + f.index // 30), {}),
    "identifiers as long decimals": (
        lambda f: f.assign(shop=[decimal.Decimal(10**18 + row // 30) for row in f.index]),
        {},
    ),
    "years": (lambda f: f.assign(day=[pd.Period("1990") + step for step in steps(f)]), {}),
    "intervals": (lambda f: f.assign(price=pd.cut(f.price, 3)), {}),
    "dates among times": (
        lambda f: f.assign(day=[day.date() if day.day % 2 else day + pd.Timedelta("7h") for day in f.day]),
        {},
    ),
    "two task columns": (
        lambda f: f.assign(shop=f.index // 60, till=f.index // 30 % 2),
        {"task": ["shop", "till"]},
    ),
    "numbers as categories": (lambda f: f.assign(weather=f.index % 3), {"categorical": ["weather"]}),
    "truth values": (
        lambda f: f.assign(weather=(f.weather == "rain").astype("boolean").mask(f.index == 7)),
        {},
    ),
    "numbers among text": (
        lambda f: f.assign(price=f.price.astype(object).mask(f.index % 9 == 0, "n/a")),
        {},
    ),
    "decimal commas": (lambda f: f.assign(price=[f" {price}".replace(".", ",") for price in f.price]), {}),
    "a code for missing": (
        lambda f: f.assign(price=f.price.mask(f.index % 9 == 0, -999)),
        {"missing": [-999]},
    ),
    "an empty column and an identifier": (
        lambda f: f.assign(notes=None, receipt=[f"r{row}" for row in f.index]),
        {},
    ),
    "a blank row and a total": (with_total, {}),
    "shuffled rows": (lambda f: f.sample(frac=1, random_state=0), {}),
    "classes": (lambda f: f.assign(sales=(f.sales % 3 // 1).map({0: "low", 1: "mid", 2: "high"})), {}),
    "two targets": (lambda f: f.assign(returns=f.sales / 7), {"target": ["sales", "returns"]}),
    "a column for each day": (
        lambda f: f.pivot(index="shop", columns="day", values="sales").reset_index(),
        {"wide": True},
    ),
}


@pytest.mark.parametrize("case", CELLS)
def test_cells_mean_what_they_do_in_a_file(case, shops, command):
    change, keywords = CELLS[case]
    frame = change(shops)
    frame.to_csv("shops.csv", index=False)
    flags = [
        f"--{name}" + ("" if value is True else "=" + ",".join(map(str, np.atleast_1d(value))))
        for name, value in (ROLES | keywords).items()
    ]
    command(f"train shops.csv {' '.join(flags)} -o model")
    expected = read_csv(command("predict model shops.csv --horizon 3"))
    assert_same_numbers(tanml.load("model").predict(frame, horizon=3), expected)
    result = tanml.train(frame, **(ROLES | keywords)).predict(frame, horizon=3)
    assert_same_numbers(result, expected)
    assert list(result["shop"]) == list(expected["shop"])
    if "day" in frame and case != "dates among times":
        assert result["day"].dtype == frame["day"].dtype


def test_a_pandas_result_keeps_the_index_and_the_columns_of_its_rows(model, shops):
    shops = shops.assign(tags=[[row] for row in shops.index]).set_axis(
        [f"row {row % 100}" for row in shops.index]
    )
    before = shops.copy()
    result = model.predict(shops)
    pd.testing.assert_frame_equal(result[shops.columns], shops[shops.sales.isna()])
    pd.testing.assert_index_equal(model.predict(shops, fitted=True).index, shops.dropna().index)
    pd.testing.assert_frame_equal(shops, before)


@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_the_rows_to_come_follow_each_task_in_its_own_types(zone, model, shops):
    shops = (
        shops.dropna().astype({"shop": "category"}).assign(day=lambda frame: frame.day.dt.tz_localize(zone))
    )
    result = model.predict(shops, horizon=2)
    assert list(result.columns) == [*shops.columns, "prediction", "lower", "upper"]
    assert list(result.day[:2]) == [pd.Timestamp("2024-04-07", tz=zone), pd.Timestamp("2024-04-08", tz=zone)]
    assert result.shop.dtype == shops.shop.dtype
    assert result.sales.isna().all()


def test_a_predicted_class_has_the_type_of_its_target(shops):
    frame = pl.from_pandas(shops).with_columns(
        sales=pl.col("price") > 1.5 * pl.col("sales") / pl.col("sales")
    )
    result = tanml.train(frame, **ROLES | {"iterations": 100}).predict(frame)
    assert result["prediction"].dtype == pl.Boolean
    assert (result["prediction"] == (result["price"] > 1.5)).mean() > 0.8


def test_a_frame_with_nothing_to_predict_gives_no_rows_and_a_warning(model, shops):
    with pytest.warns(tanml.DataWarning, match="nothing to predict"):
        result = model.predict(shops.dropna())
    assert result.shape == (0, 8)


def with_cell(frame, column, value):
    return frame.assign(
        **{
            column: frame[column]
            .astype(object if isinstance(value, str | int) else frame[column].dtype)
            .mask(frame.index == 40, value)
        }
    )


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("price", "12 mg"),
        ("price", np.inf),
        ("price", True),
        ("day", 45297),
        ("sales", 1e200),
        ("day", pd.NaT),
        ("shop", None),
    ],
)
def test_a_bad_cell_has_the_command_lines_message(column, value, shops, command):
    frame = with_cell(shops, column, value)
    frame.to_csv("frame", index=False)
    with pytest.raises(tanml.Error) as raised:
        tanml.train(frame, **ROLES)
    # The file's line counts its header.
    assert command(f"train frame {FLAGS} -o model", 1).strip() == "tanml: " + str(raised.value).replace(
        "frame:41", "frame:42"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.drop(columns="day"), 'no column "day"'),
        (lambda f: f[:0], "no rows"),
        (lambda f: pd.DataFrame(), 'no column "shop"'),
        (lambda f: pd.concat([f, f.price], axis=1), '2 columns are called "price"'),
        (lambda f: f.assign(tags=[[1]] * len(f)), 'column "tags" is of type list'),
        (lambda f: pl.from_pandas(f).with_columns(price=pl.lit(b"x")), 'column "price" is of type binary'),
        (
            lambda f: pl.from_pandas(f).with_columns(day=pl.lit(2**62).cast(pl.Datetime("ms"))),
            "not within the years",
        ),
        (lambda f: f.assign(price=1j), 'column "price"'),
    ],
)
def test_a_frame_that_will_not_do_is_refused(change, message, shops):
    with pytest.raises(tanml.Error, match=message):
        tanml.train(change(shops), **ROLES)


@pytest.mark.parametrize(
    "thing",
    [
        None,
        "shops.csv",
        {"shop": [1]},
        np.zeros((3, 3)),
        pd.Series([1]),
        pl.Series([1]),
        pl.LazyFrame({"shop": [1]}),
    ],
)
def test_what_is_no_frame_is_a_type_error(thing, model):
    with pytest.raises(TypeError, match="a data frame"):
        model.predict(thing)


def test_days_keep_their_clock_as_summer_time_ends(model, shops):
    shops = shops.dropna().assign(
        day=lambda f: (f.day + pd.Timedelta(days=202)).dt.tz_localize("Europe/Berlin")
    )
    days = model.predict(shops, horizon=4).day[:4]
    assert list(days) == list(pd.date_range("2024-10-26", periods=4, tz="Europe/Berlin"))


def test_weeks_and_numbered_columns_come_back_as_they_came(shops):
    frame = (
        shops.dropna()
        .assign(day=lambda f: [pd.Period("2024-01-01", "W") + step for step in steps(f)])
        .set_axis(range(5), axis=1)
    )
    result = tanml.train(frame, task=0, order=1, target=4, iterations=2).predict(frame, horizon=1)
    assert list(result.columns[:5]) == list(frame.columns)
    assert set(result[1]) == {frame[1].max() + 1}


@pytest.mark.parametrize("spelling", [str.upper, str.lower])
def test_truth_values_match_a_file_that_spelt_them_otherwise(spelling, shops, command):
    shops.assign(weather=[spelling(str(own == "rain")) for own in shops.weather]).to_csv(
        "shops.csv", index=False
    )
    command(f"train shops.csv {FLAGS} -o model")
    frame = pd.read_csv("shops.csv")
    assert frame.weather.dtype == bool
    expected = read_csv(command("predict model shops.csv"))
    for own in (frame, frame.astype({"weather": int})):
        assert_same_numbers(tanml.load("model").predict(own), expected)


def test_the_index_that_pandas_leaves_in_an_arrow_table_is_no_feature(shops):
    table = pa.Table.from_pandas(shops.sample(frac=1, random_state=0))
    assert table.num_columns == 6
    assert tanml.train(table, **ROLES).columns["features"] == ["day", "price", "weather"]


def test_columns_that_are_not_used_may_hold_anything(model, shops):
    expected = model.predict(shops)
    frame = pl.from_pandas(shops).with_columns(tags=pl.concat_list("shop"), raw=pl.lit(b"x"))
    for own in (frame, pa.table(frame), shops.assign(notes=pd.Series(["\ud800"] * len(shops), dtype=object))):
        assert_same_numbers(model.predict(own), expected)
    assert model.predict(pa.table(frame))["tags"].to_pylist() == [[shop] for shop in expected.shop]
