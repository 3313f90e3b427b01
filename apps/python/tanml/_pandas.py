"""Where a pandas column is not simply an Arrow array."""

import contextlib
from typing import Any

import pandas as pd
import pyarrow as pa

_ALIKE = ("string", "floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty")


def name_of(label: object) -> str:
    """A workbook's header may hold dates."""
    return str(label).removesuffix(" 00:00:00")


def _is_mixed(series: Any) -> bool:
    """Arrow would take a number among dates for a date, and True among numbers for 1."""
    if series.dtype != object or pd.api.types.infer_dtype(series) in _ALIKE:
        return False
    return len({(type(value), str(getattr(value, "tzinfo", None))) for value in series.dropna()}) > 1


def to_array(series: Any) -> Any:
    """What Arrow has no one type for, such as periods or numbers among text, becomes a file's text."""
    if isinstance(series.dtype, pd.PeriodDtype) and series.dtype.name.startswith("period[W"):
        series = series.dt.start_time
    with contextlib.suppress(pa.ArrowException, OverflowError, TypeError):
        if not _is_mixed(series):
            array = pa.array(series, from_pandas=True)
            plain = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
            if not isinstance(plain, pa.BaseExtensionType):
                return array
    return pa.array([str(value) for value in series], pa.string(), mask=series.isna().to_numpy())


def as_type(values: Any, dtype: Any) -> Any:
    """Periods, categories and nullable numbers again, where the values allow."""
    if isinstance(dtype, pd.api.extensions.ExtensionDtype):
        with contextlib.suppress(TypeError, ValueError):
            is_years = isinstance(dtype, pd.PeriodDtype) and values.dtype.kind == "f"
            plain = values.astype(int).astype(str) if is_years else values
            if not isinstance(dtype, pd.CategoricalDtype) or plain.dropna().isin(dtype.categories).all():
                return plain.astype(dtype)
    return values
