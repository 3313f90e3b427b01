"""The settings of an optimiser, between the user's values and the core's numbers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _checks
from ._checks import Floats
from ._core import Error

Bound = Sequence[Any]

# In the order of the core's kinds.
_KINDS = ["number", "int", "log", "choice"]


@dataclass
class _Setting:
    kind: str
    low: float
    high: float
    options: list[Any]

    @staticmethod
    def of(bound: Bound) -> _Setting:
        kind, *rest = bound if isinstance(bound, tuple | list) and bound else (None,)
        if not isinstance(kind, str):
            kind, rest = "number", bound  # type: ignore[assignment]
        if _checks.choice("the kind of a bound", kind, _KINDS) == "choice":
            listed = len(rest) == 1 and isinstance(rest[0], Iterable) and not isinstance(rest[0], str)
            options = list(rest[0]) if listed else []
            if len(options) < 2 or any(options.count(option) > 1 for option in options):
                raise Error(f'{bound} is not ("choice", [...]) with two or more different options')
            return _Setting(kind, 0, len(options) - 1, options)
        ends = _checks.floats("bounds", rest)
        if ends.shape != (2,):
            raise Error(
                f'bounds needs (low, high), ("int", low, high) or ("log", low, high), but has {bound}'
            )
        return _Setting(kind, float(ends[0]), float(ends[1]), [])

    def numbers(self, name: str, values: Any) -> Floats:
        if self.kind != "choice":
            return _checks.floats(name, values)
        for value in values:
            if value not in self.options:
                raise Error(f"{name} has {value!r}, which is not among the options {self.options}")
        return np.array([self.options.index(value) for value in values], float)

    def value(self, number: float) -> Any:
        if self.kind == "choice":
            return self.options[int(number)]
        return int(number) if self.kind == "int" and number.is_integer() else number


class Space:
    def __init__(self, bounds: Mapping[str, Bound] | Sequence[Bound]) -> None:
        self._names = list(bounds) if isinstance(bounds, Mapping) else None
        self._settings = [
            _Setting.of(own) for own in (bounds.values() if isinstance(bounds, Mapping) else bounds)
        ]

    def for_core(self) -> list[tuple[int, float, float]]:
        return [(_KINDS.index(own.kind), own.low, own.high) for own in self._settings]

    def _by_name(self, name: str, values: Any) -> list[Any] | None:
        """If the settings of a point or a frame have names, their values in the order of the bounds."""
        labels = values.keys() if hasattr(values, "keys") else getattr(values, "columns", None)
        if labels is None or (self._names is None and not isinstance(values, Mapping)):
            return None
        if self._names is None or set(labels) != set(self._names):
            raise Error(f"{name} has {list(labels)}, but the bounds have {self._names or 'no names'}")
        return [values[own] for own in self._names]

    def _matrix(self, name: str, columns: list[Any]) -> Floats:
        if len(columns) != len(self._settings):
            raise Error(f"{name} has {len(columns)} settings, but there are {len(self._settings)} bounds")
        numbers = [own.numbers(name, column) for own, column in zip(self._settings, columns, strict=True)]
        return np.ascontiguousarray(_checks.floats(name, numbers).T)

    def rows(self, name: str, x: Any) -> Floats:
        columns = self._by_name(name, x)
        if columns is None:
            table = np.asarray(x, object)
            if table.ndim != 2:
                raise Error(f"{name} needs a row of settings for each run")
            columns = table.T.tolist()
        return self._matrix(name, columns)

    def numbers(self, point: Any) -> list[float]:
        values = self._by_name("point", point)
        if values is None:
            values = list(point) if isinstance(point, list | tuple) else np.ravel(point).tolist()
        return [float(number) for number in self._matrix("point", [[value] for value in values]).ravel()]

    def point(self, numbers: list[float]) -> Any:
        values = [own.value(number) for own, number in zip(self._settings, numbers, strict=True)]
        return values if self._names is None else dict(zip(self._names, values, strict=True))
