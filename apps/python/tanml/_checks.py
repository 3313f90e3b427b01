"""Checking an argument, with an error that names it."""

import numbers
import os
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core import Error

T = TypeVar("T")
Floats = NDArray[np.float64]


def wrong_type(name: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {wanted}, but is of type {type(value).__name__}")


def count(name: str, value: object, least: int = 0, most: int = 2**64 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise wrong_type(name, "a whole number", value)
    whole = int(value)
    if not least <= whole <= most:
        raise Error(
            f"{name} is {whole}, but must be {f'at least {least}' if whole < least else f'at most {most}'}"
        )
    return whole


def number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise wrong_type(name, "a number", value)
    return float(value)


def share(name: str, value: object) -> float:
    """Rounded, since it names a column: 0.1 + 0.2 is 0.3."""
    return float(f"{number(name, value):.14g}")


def switch(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise wrong_type(name, "True or False", value)
    return bool(value)


def column(name: str, value: object) -> str:
    """pandas numbers the columns that have no names."""
    if isinstance(value, bool) or not isinstance(value, str | numbers.Integral):
        raise wrong_type(name, "a column's name", value)
    return str(value)


def choice(name: str, value: object, choices: Iterable[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise Error(f"{name} is {value!r}, but must be one of {', '.join(map(repr, choices))}")
    return value


def each(check: Callable[[str, object], T], name: str, values: object) -> list[T]:
    """One value stands for a list of it, and None for an empty one."""
    if values is None:
        return []
    is_list = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    return [check(name, value) for value in (values if is_list else [values])]  # type: ignore[attr-defined]


def path(value: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise Error(f"the path {value!r} has a null character")
    return encoded


def floats(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise Error(f"{name} is no array: {error}") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, but holds {array.dtype}")
    if np.ma.is_masked(values):
        raise Error(f"{name} has masked values: leave those points out")
    return np.asarray(array, np.float64, order="C")
