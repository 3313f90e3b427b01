"""Arrow's columns as the library's numbers, dates and text, and back."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import _core
from ._checks import Floats
from ._core import ColumnKind

types = pa.types
_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# Larger whole numbers, such as identifiers, would run together as doubles.
_MOST_EXACT = 2**53
_DAY = 86_400


def _is_text(kind: Any) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def decoded(column: Any) -> Any:
    """In one chunk, and with no encoding."""
    if types.is_dictionary(column.type):
        parts = [decoded(pa.chunked_array([chunk.dictionary])).take(chunk.indices) for chunk in column.chunks]
        column = pa.chunked_array(parts or [[]])
    if types.is_run_end_encoded(column.type):
        column = pc.run_end_decode(column)
    return (column.cast(pa.large_string()) if _is_text(column.type) else column).combine_chunks()


def _floats(array: Any) -> Floats:
    return np.asarray(array.to_numpy(zero_copy_only=False), np.float64)


def _seconds(array: Any) -> Floats:
    """Nanoseconds since 1970 have more digits than a double, so the whole seconds are taken apart first."""
    unit = array.type.unit
    ticks = array.view(pa.int32() if types.is_time32(array.type) else pa.int64()).fill_null(0).to_numpy()
    whole, rest = np.divmod(ticks, _TICKS[unit])
    seconds: Floats = whole + rest / _TICKS[unit]
    if array.null_count:
        seconds[array.is_null().to_numpy(zero_copy_only=False)] = np.nan
    return seconds


def _without_decimals(array: Any) -> Any:
    """Through their text, as in a file. Whole numbers may be identifiers, which keep every digit."""
    texts = array.cast(pa.string())
    try:
        return texts.cast(pa.int64() if array.type.scale == 0 else pa.float64())
    except pa.ArrowInvalid:
        return texts


def add_column(frame: _core.Frame, name: str, array: Any) -> None:
    """`array` is as `decoded` gives it."""
    if types.is_decimal(array.type):
        array = _without_decimals(array)
    kind = array.type
    texts: list[str] = []
    zones = np.zeros(0, np.int32)
    if types.is_boolean(kind):
        own, values, texts = ColumnKind.category, _floats(array.cast(pa.int8())), ["False", "True"]
    elif types.is_float32(kind) or types.is_float16(kind):
        own, values = (
            ColumnKind.number,
            _core.as_written(np.asarray(array.to_numpy(zero_copy_only=False), np.float32)),
        )
    elif types.is_float64(kind) or types.is_null(kind):
        own, values = ColumnKind.number, _floats(array.cast(pa.float64()))
    elif types.is_integer(kind) and all(
        abs(end or 0) <= _MOST_EXACT for end in pc.min_max(array).as_py().values()
    ):
        own, values = ColumnKind.number, _floats(array)
    elif types.is_integer(kind) or _is_text(kind):
        encoded = array.cast(pa.large_string()).dictionary_encode()
        own, values, texts = ColumnKind.category, _floats(encoded.indices), encoded.dictionary.to_pylist()
    elif types.is_date(kind):
        own, values = ColumnKind.date, _seconds(array.cast(pa.timestamp("ms")))
    elif types.is_timestamp(kind) or types.is_time(kind) or types.is_duration(kind):
        own, values = ColumnKind.date, _seconds(array)
        if types.is_timestamp(kind) and kind.tz not in (None, "UTC"):
            zones = np.nan_to_num(np.round(_seconds(pc.local_timestamp(array)) - values)).astype(np.int32)
    else:
        return frame.add_unreadable(name, str(kind))
    frame.add(name, own, values, texts, zones)


def _ticks(seconds: Floats) -> Any:
    """A double holds a date to the microsecond."""
    return pa.array(np.round(np.nan_to_num(seconds) * 1e6).astype(np.int64), mask=np.isnan(seconds))


def _dates(column: _core.FrameColumn, like: Any) -> Any:
    seconds, zones = column.values(), column.zones()
    if types.is_duration(like.type):
        return _ticks(seconds).cast(pa.duration("us"))
    if types.is_time(like.type) and np.all(np.nan_to_num(seconds) < _DAY):
        return _ticks(seconds).cast(pa.time64("us"))
    zone = like.type.tz if types.is_timestamp(like.type) else "UTC" if zones.any() else None
    if (
        types.is_timestamp(like.type)
        and zone
        and np.unique(_seconds(pc.local_timestamp(like).drop_null()) % _DAY).size == 1
    ):
        # The library knows each row's offset, but no rules of summer time. Days keep their clock.
        clocks = _ticks(seconds + zones if zones.size else seconds).cast(pa.timestamp("us"))
        return pc.assume_timezone(clocks, zone, ambiguous="earliest", nonexistent="latest")
    return _ticks(seconds).cast(pa.timestamp("us", zone))


def array_of(column: _core.FrameColumn, like: Any = None) -> Any:
    """Of the type of the array `like`, if that loses nothing."""
    like = pa.nulls(0) if like is None else like
    plain = like.type
    values = column.values()
    if column.kind == ColumnKind.date:
        array = _dates(column, like)
    elif column.kind == ColumnKind.number:
        array = pa.array(values, from_pandas=True)
    else:
        array = pa.array(column.texts, pa.string()).take(pa.array(values, from_pandas=True).cast(pa.int64()))
    if types.is_null(plain) or (_is_text(plain) and column.kind != ColumnKind.category):
        return array
    try:
        cast = array.cast(plain)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return array
    if types.is_date(plain) and column.kind == ColumnKind.date and not cast.cast(array.type).equals(array):
        return array
    return cast
