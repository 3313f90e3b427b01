"""Bayesian optimisation by ask and tell."""

from __future__ import annotations

import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _core, _exit
from ._checks import Floats

Bound = tuple[float, float]


class Optimizer:
    """Suggests where to run an expensive experiment next.

    `bounds` has (low, high) for each setting: by name in a dict, or in a list. Points are then dicts or lists
    too. `auxiliary` is (x, y) of a related experiment, with a row of x for each y and its columns in the
    order of the bounds. `acquisition` is "ei", the expected improvement, or "ucb", a bound `kappa` deviations
    from the mean.
    """

    def __init__(
        self,
        bounds: Mapping[str, Bound] | Sequence[Bound],
        *,
        maximize: bool = False,
        auxiliary: tuple[ArrayLike, ArrayLike] | None = None,
        acquisition: str = "ei",
        kappa: float = 2,
        seed: int = 0,
    ) -> None:
        self._names = list(bounds) if isinstance(bounds, Mapping) else None
        limits = _checks.floats("bounds", list(bounds.values()) if isinstance(bounds, Mapping) else bounds)
        if limits.shape[1:] != (2,):
            raise _core.Error("bounds needs (low, high) for each of one or more settings")
        if auxiliary is not None and not (isinstance(auxiliary, tuple | list) and len(auxiliary) == 2):
            raise _checks.wrong_type("auxiliary", "a pair (x, y)", auxiliary)
        self._maximize = _checks.switch("maximize", maximize)
        self._options = (
            [(low, high) for low, high in limits.tolist()],
            self._maximize,
            _checks.choice("acquisition", acquisition, ["ei", "ucb"]) == "ucb",
            _checks.number("kappa", kappa),
            _checks.count("seed", seed),
            None
            if auxiliary is None
            else (self._in_order("auxiliary", auxiliary[0]), _checks.floats("auxiliary", auxiliary[1])),
        )
        self._runs: list[tuple[list[float], float]] = []
        self._start()

    def _start(self) -> None:
        self._lock = threading.Lock()
        with _exit.working():
            self._core = _core.make_optimizer(*self._options)
        for point, value in self._runs:
            self._core.tell(point, value)

    def _in_order(self, name: str, values: Any) -> Floats:
        """A point or a frame whose settings have names is put in the order of the bounds."""
        labels = values.keys() if hasattr(values, "keys") else getattr(values, "columns", None)
        if labels is None or (self._names is None and not isinstance(values, Mapping)):
            return _checks.floats(name, values)
        if self._names is None or set(labels) != set(self._names):
            raise _core.Error(f"{name} has {list(labels)}, but the bounds have {self._names or 'no names'}")
        return np.ascontiguousarray(_checks.floats(name, [values[own] for own in self._names]).T)

    def _shown(self, point: list[float]) -> Any:
        return list(point) if self._names is None else dict(zip(self._names, point, strict=True))

    def ask(self) -> Any:
        """The point to try next. It depends only on the options and on the runs told so far."""
        with self._lock, _exit.working():
            return self._shown(self._core.ask())

    def tell(self, point: Mapping[str, float] | ArrayLike, value: float | None) -> None:
        """Record a run. None or NaN marks one that failed, which the search then keeps away from."""
        run = (
            self._in_order("point", point).ravel().tolist(),
            math.nan if value is None else _checks.number("value", value),
        )
        with self._lock:
            self._core.tell(*run)
            self._runs.append(run)

    @property
    def runs(self) -> list[tuple[Any, float]]:
        """Each point that was told, with its value."""
        return [(self._shown(point), value) for point, value in self._runs]

    @property
    def best(self) -> tuple[Any, float] | None:
        """The best of those, unless none has succeeded."""
        done = [run for run in self.runs if math.isfinite(run[1])]
        return min(done, key=lambda run: -run[1] if self._maximize else run[1], default=None)

    def __repr__(self) -> str:
        return f"<tanml.Optimizer after {len(self._runs)} runs, the best being {self.best}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_lock", "_core")} | {
            "_runs": list(self._runs)
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start()
