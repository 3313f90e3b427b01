"""Bayesian optimisation by ask and tell."""

from __future__ import annotations

import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from . import _checks, _core, _exit, _jobs
from ._checks import Floats
from ._space import Bound, Space

Experiment = tuple[ArrayLike, ArrayLike]


class Optimizer:
    """Suggests where to run an expensive experiment next.

    `bounds` has (low, high), ("int", low, high), ("log", low, high) or ("choice", options) for each setting:
    by name in a dict, or in a list. Points are then dicts or lists too. `auxiliary` is (x, y) of an earlier
    experiment, with a row of x for each y and its columns named or in the order of the bounds; or a dict of
    several, by name. `acquisition` is "ei", the expected improvement, or "ucb", a bound `kappa` deviations
    from the mean.
    """

    def __init__(
        self,
        bounds: Mapping[str, Bound] | Sequence[Bound],
        *,
        maximize: bool = False,
        auxiliary: Experiment | Mapping[Any, Experiment] | None = None,
        acquisition: str = "ei",
        kappa: float = 2,
        seed: int = 0,
        threads: int = 0,
    ) -> None:
        self._space = Space(bounds)
        if not isinstance(auxiliary, Mapping):
            auxiliary = {} if auxiliary is None else {"auxiliary": auxiliary}
        self._experiments = list(auxiliary)
        self._options = (
            self._space.for_core(),
            _checks.switch("maximize", maximize),
            _checks.choice("acquisition", acquisition, ["ei", "ucb"]) == "ucb",
            _checks.number("kappa", kappa),
            _checks.count("seed", seed),
            [self._arrays(str(name), experiment) for name, experiment in auxiliary.items()],
            _checks.count("threads", threads),
        )
        # In the order told. The value is None for a run that was under way then.
        self._told: list[tuple[list[float], float | None]] = []
        self._doubted: set[int] = set()
        self._start()

    def _arrays(self, name: str, experiment: Experiment) -> tuple[Floats, Floats]:
        if not (isinstance(experiment, tuple | list) and len(experiment) == 2):
            raise _checks.wrong_type(name, "a pair (x, y)", experiment)
        return self._space.rows(name, experiment[0]), _checks.floats(name, experiment[1])

    def _start(self) -> None:
        self._lock = threading.Lock()
        with _exit.working():
            self._core = _core.make_optimizer(*self._options)
        told, self._told = self._told, []
        for point, value in told:
            self._record(point, value)

    def _record(self, point: list[float], value: float | None) -> None:
        with self._lock:
            if value is None:
                self._core.tell_pending(point)
            else:
                self._core.tell(point, value)
            self._told.append((point, value))

    def ask(self, count: int | None = None) -> Any:
        """The point to try next, or a list of `count` different ones.

        They depend only on the options and on the runs told so far.
        """
        with self._lock, _exit.working():
            batch = self._core.ask(1 if count is None else _checks.count("count", count))
            outliers = self._core.outliers()
        for run in sorted(set(outliers) - self._doubted):
            self._doubted.add(run)
            _jobs.warn(
                f"Warning: runs[{run}] is out of all proportion to the other results, and is left out."
            )
        points = [self._space.point(point) for point in batch]
        return points[0] if count is None else points

    def tell(self, point: Mapping[str, Any] | ArrayLike, value: float | None) -> None:
        """Record a run. None or NaN marks one that failed, which the search then keeps away from."""
        self._record(
            self._space.numbers(point), math.nan if value is None else _checks.number("value", value)
        )

    def tell_pending(self, point: Mapping[str, Any] | ArrayLike) -> None:
        """Record a run that is under way, until `tell` gives its value."""
        self._record(self._space.numbers(point), None)

    @property
    def runs(self) -> list[tuple[Any, float]]:
        """Each point that was told, with its value."""
        return [(self._space.point(point), value) for point, value in self._told if value is not None]

    @property
    def best(self) -> tuple[Any, float] | None:
        """The best of those, unless none has succeeded. Outliers and runs beyond the bounds give way."""
        with self._lock, _exit.working():
            best = self._core.best()
        return None if best is None else self.runs[best]

    @property
    def weights(self) -> dict[Any, float]:
        """For each earlier experiment, the probability that this one follows it."""
        with self._lock, _exit.working():
            return dict(zip(self._experiments, self._core.weights(), strict=True))

    def __repr__(self) -> str:
        return f"<tanml.Optimizer after {len(self.runs)} runs, the best being {self.best}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_lock", "_core")} | {
            "_told": list(self._told),
            "_doubted": set(self._doubted),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start()
